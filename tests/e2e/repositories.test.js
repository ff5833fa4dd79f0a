// Repositories, and what hangs on them beside issues: releases, tags, the wiki, people and notifications.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { createRepository, createUser, unique } from '../support/forge.js';
import { send } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';

const organization = unique('org');
const description = unique('purpose');
let owner, visitor, repository, head, mcp;

const onForge = (tool, args) => mcp.call(tool, { repo: undefined, ...args });
const column = ({ items }, key) => items.map((row) => row[key]);

before(async () => {
  [owner, visitor] = await Promise.all([createUser(), createUser()]);
  await owner.api('POST', '/orgs', { username: organization, description: 'A team' });
  repository = await createRepository(owner, { auto_init: true, description });
  head = (await repository.api('GET', '/branches/main')).commit.id;
  mcp = await connect({ env: owner.env, defaults: { repo: repository.fullName } });
});
after(() => mcp.close());

test('repositories are listed, found, read and forked', async () => {
  assert.deepEqual(column(await onForge('list_repositories'), 'full_name'), [repository.fullName]);
  assert.deepEqual(column(await onForge('search_repositories', { q: description }), 'full_name'), [
    repository.fullName,
  ]);
  const read = await mcp.call('get_repository');
  assert.deepEqual(
    [read.default_branch, read.permissions.push, read.clone_url],
    ['main', true, (await repository.api('GET', '')).clone_url],
  );
  const fork = await mcp.call('fork_repository', { organization, name: 'copy' });
  assert.equal((await owner.api('GET', `/repos/${fork.full_name}`)).parent.full_name, repository.fullName);
  assert.deepEqual(column(await onForge('list_repositories', { username: organization }), 'full_name'), [
    `${organization}/copy`,
  ]);
});

test('topics, forks, collaborators, protections and packages are read', async () => {
  await repository.api('PUT', '/topics', { topics: ['mcp'] });
  assert.deepEqual((await mcp.call('get_repository')).topics, ['mcp']);
  assert.deepEqual(column(await mcp.call('list_forks'), 'full_name'), [`${organization}/copy`]);
  await repository.api('PUT', `/collaborators/${visitor.name}`, { permission: 'read' });
  assert.deepEqual(column(await mcp.call('list_collaborators'), 'login'), [visitor.name]);
  await repository.api('POST', '/branch_protections', { rule_name: 'stable/*', required_approvals: 2 });
  const [rule] = await mcp.all('list_branch_protections');
  assert.deepEqual([rule.rule_name, rule.required_approvals, rule.enable_push], ['stable/*', 2, false]);
  const headers = { authorization: `token ${owner.token}` };
  await send(`${owner.instance.url}/api/packages/${owner.name}/generic/tool/1.0/a.txt`, {
    method: 'PUT',
    headers,
    body: 'a',
  });
  const [found] = (await onForge('list_packages', { owner: owner.name, type: 'generic' })).items;
  assert.deepEqual([found.name, found.version], ['tool', '1.0']);
});

test('a webhook shows its host and events, and none of its secrets', async () => {
  const config = {
    url: 'https://name:hidden@hooks.example.test/hidden?key=hidden',
    content_type: 'json',
    secret: 'hidden',
  };
  const { id } = await repository.api('POST', '/hooks', {
    type: 'gitea',
    config,
    events: ['push'],
    active: false,
    authorization_header: 'Bearer hidden',
  });
  assert.deepEqual(await mcp.all('list_webhooks'), [
    { id, type: 'gitea', host: 'hooks.example.test', events: ['push'], active: false },
  ]);
});

test('tags and releases are created, read and edited', async () => {
  assert.deepEqual(await mcp.call('create_tag', { tag_name: 'v/1', target: head.slice(0, 7), message: 'First' }), {
    name: 'v/1',
    sha: head,
  });
  assert.equal((await repository.api('GET', '/tags/v%2F1')).commit.sha, head);
  assert.equal((await mcp.call('get_tag', { tag: 'v/1' })).message.trim(), 'First');
  assert.deepEqual(column(await mcp.call('list_tags'), 'sha'), [head]);
  assert.match(await mcp.fail('get_release_by_tag', { tag: 'v/1' }), /a release for the tag "v\/1"/);

  const { id, draft } = await mcp.call('create_release', {
    tag_name: 'v/1',
    target_commitish: 'main',
    name: 'One',
    body: 'Notes',
    draft: true,
  });
  const release = () =>
    repository.api('GET', `/releases/${id}`).then((each) => [each.name, each.body.trim(), each.draft]);
  assert.deepEqual([draft, await release()], [true, ['One', 'Notes', true]]);
  assert.match(await mcp.fail('get_latest_release'), /a published release/);
  await mcp.call('edit_release', { id, draft: false, body: '' });
  assert.deepEqual(await release(), ['One', 'Notes', false]);
  for (const [tool, args] of [
    ['get_release', { id }],
    ['get_release_by_tag', { tag: 'v/1' }],
    ['get_latest_release', {}],
  ]) {
    assert.equal((await mcp.call(tool, args)).body, 'Notes');
  }
  assert.deepEqual(
    (await mcp.all('list_releases')).map((row) => [row.id, row.body]),
    [[id, undefined]],
  );
  await mcp.call('edit_release', { id, clear: 'body' });
  assert.deepEqual(await release(), ['One', '', false]);
});

test('a wiki page keeps its title in an edit, and its text in a rename', async () => {
  const stored = (address) =>
    repository
      .api('GET', `/wiki/page/${address}`)
      .then((page) => [page.title, Buffer.from(page.content_base64, 'base64').toString()]);
  assert.deepEqual(await mcp.all('list_wiki_pages'), []);
  await mcp.call('create_wiki_page', { title: 'A b-c', content: 'One\n' });
  assert.deepEqual(await stored('A+b-c.-'), ['A b-c', 'One\n']);
  const content = 'One\r\n"é"\nthree';
  await mcp.call('edit_wiki_page', { title: 'A b-c', content });
  assert.deepEqual(await stored('A+b-c.-'), ['A b-c', content]);
  assert.equal((await mcp.call('edit_wiki_page', { title: 'A b-c', new_title: 'New name' })).title, 'New name');
  assert.deepEqual(await stored('New-name'), ['New name', content]);
  assert.deepEqual(column(await mcp.call('list_wiki_pages'), 'title'), ['New name']);
  assert.equal((await mcp.read('get_wiki_page', { title: 'New name' })).text, content);
  assert.equal((await mcp.read('get_wiki_page', { title: 'New name', start_line: 2, end_line: 2 })).text, '"é"\n');
});

test('users and organisations are read', async () => {
  assert.equal((await onForge('get_user')).id, (await owner.api('GET', '/user')).id);
  assert.equal((await onForge('get_user', { username: visitor.name })).login, visitor.name);
  assert.deepEqual(column(await onForge('search_users', { q: visitor.name }), 'login'), [visitor.name]);
  assert.deepEqual(column(await onForge('list_orgs'), 'name'), [organization]);
  assert.equal((await onForge('get_org', { org: organization })).description, 'A team');
  assert.deepEqual(column(await onForge('list_org_members', { org: organization }), 'login'), [owner.name]);
});

test('notifications are listed and marked read', async () => {
  const unread = async () => (await owner.api('GET', '/notifications')).length;
  for (const title of ['One', 'Two']) await visitor.api('POST', `/repos/${repository.fullName}/issues`, { title });
  await eventually(async () => (await unread()) === 2, 'two notifications');
  const listed = await onForge('list_notifications');
  assert.deepEqual(column(listed, 'title').sort(), ['One', 'Two']);
  assert.match(await mcp.fail('mark_notifications_read', { repo: undefined }), /either "id" or "all"/);
  await onForge('mark_notifications_read', { id: listed.items[0].id });
  assert.equal(await unread(), 1);
  await onForge('mark_notifications_read', { all: true });
  assert.equal(await unread(), 0);
  assert.equal((await onForge('list_notifications', { all: true })).count, 2);
});
