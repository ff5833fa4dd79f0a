import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { createRepository, createUser, plainForge, secureForge, unique } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';

const heads = {};
let user, secureUser, repo, mcp;

const elevated = async (owner) => ({ ...owner.connection, elevatedToken: await owner.newToken() });
const statusOf = async (route) => (await repo.api.raw('GET', route)).status;
const open = async (head, title = head) => (await repo.api('POST', '/pulls', { title, head, base: 'main' })).number;

before(async () => {
  [user, secureUser] = await Promise.all([createUser(plainForge), createUser(secureForge)]);
  repo = await createRepository(user);
  heads.main = repo.commit({ 'a.txt': 'a\n' });
  for (const branch of ['one', 'two']) heads[branch] = repo.commit({ [branch]: 'x\n' }, { branch });
  repo.push();
  await eventually(async () => !(await repo.api('GET', '')).empty, 'the push to be seen');
  const usual = await elevated(user);
  const connections = {
    usual,
    secure: await elevated(secureUser),
    confined: { ...usual, repositories: [`${user.name}/allowed`] },
  };
  mcp = await connect({
    env: { FORGEJO_MCP_ELEVATED: '1' },
    config: { connections },
    defaults: { repo: repo.fullName },
  });
});
after(() => mcp.close());

test('merge_pull_request merges only the pinned head', async () => {
  const index = await open('one');
  assert.match(await mcp.fail('merge_pull_request', { index, head_commit_id: heads.main }), /Not merged: the head/);
  assert.match(
    await mcp.fail('merge_pull_request', { index, head_commit_id: heads.one.slice(0, 10) }),
    /full commit SHA/,
  );
  const args = {
    index,
    head_commit_id: heads.one,
    style: 'squash',
    title: 'Squashed',
    message: 'Because.',
    delete_branch_after_merge: true,
  };
  const reply = await mcp.call('merge_pull_request', args);
  const { commit } = await repo.api('GET', '/branches/main');
  assert.deepEqual(reply, { merged: true, merge_commit_sha: commit.id, branch_deleted: true });
  assert.match(commit.message, /^Squashed\n\nBecause\./);
  assert.equal(await statusOf('/branches/one'), 404);
  assert.match(await mcp.fail('merge_pull_request', args), /already merged/);
});

test('a merge that the forge refuses is an error with the reason', async () => {
  const args = { index: await open('two', 'WIP: two'), head_commit_id: heads.two };
  assert.match(await mcp.fail('merge_pull_request', args), /Not merged.*work in progress/i);
  await repo.api('PATCH', `/pulls/${args.index}`, { title: 'Two' });
  assert.match(await mcp.fail('merge_pull_request', { ...args, style: 'fast-forward-only' }), /Not merged.*diverged/);
  assert.equal((await repo.api('PATCH', `/pulls/${args.index}`, { state: 'closed' })).merged, false);
  const merged = await mcp.all('list_pull_requests', { state: 'merged' });
  assert.deepEqual(
    merged.map((pull) => [pull.head, pull.merged]),
    [['one', true]],
  );
});

test('dismiss_review takes back a verdict', async () => {
  const reviewer = await createUser(plainForge);
  const { number } = await repo.api('PATCH', '/pulls/2', { state: 'open' });
  const route = `/pulls/${number}/reviews`;
  const { id } = await reviewer.api('POST', `/repos/${repo.fullName}${route}`, {
    event: 'REQUEST_CHANGES',
    body: 'No',
  });
  assert.equal((await mcp.call('dismiss_review', { index: number, review_id: id, message: 'Done' })).dismissed, true);
  assert.equal((await repo.api('GET', `${route}/${id}`)).dismissed, true);
});

test('delete_branch says where the branch was', async () => {
  assert.deepEqual(await mcp.call('delete_branch', { branch: 'two' }), { deleted: true, name: 'two', sha: heads.two });
  assert.equal(await statusOf('/branches/two'), 404);
  assert.match(await mcp.fail('delete_branch', { branch: 'main' }), /default branch/);
});

test('a release, and then its tag, are deleted', async () => {
  const { id } = await repo.api('POST', '/releases', { tag_name: 'v/1', target_commitish: heads.main });
  assert.match(await mcp.fail('delete_tag', { tag: 'v/1' }), /release/);
  await mcp.call('delete_release', { id });
  assert.equal(await statusOf(`/releases/${id}`), 404);
  assert.equal((await mcp.call('delete_tag', { tag: 'v/1' })).sha, heads.main);
  assert.equal(await statusOf('/tags/v%2F1'), 404);
});

test('delete_label fails for a label that is not there', async () => {
  const { id } = await repo.api('POST', '/labels', { name: 'bug', color: '#ff0000' });
  assert.equal((await mcp.call('delete_label', { id })).name, 'bug');
  assert.deepEqual(await repo.api('GET', '/labels'), []);
  assert.match(await mcp.fail('delete_label', { id }), new RegExp(`label "?${id}`));
});

test('a repository is created private, changed and deleted', async () => {
  const name = unique('repo');
  const target = { connection: 'secure', repo: `${secureUser.name}/${name}` };
  const read = () => secureUser.api('GET', `/repos/${target.repo}`);
  await mcp.call('create_repo', {
    ...target,
    repo: undefined,
    name,
    description: 'First',
    auto_init: true,
    default_branch: 'trunk',
  });
  let found = await read();
  assert.deepEqual(
    [found.private, found.description, found.default_branch, found.empty],
    [true, 'First', 'trunk', false],
  );

  assert.match(await mcp.fail('update_repo', { ...target, default_branch: 'nosuch' }), /branch "nosuch"/);
  await mcp.call('update_repo', { ...target, website: 'https://example.test', description: '' });
  found = await read();
  assert.deepEqual([found.private, found.description, found.website], [true, 'First', 'https://example.test']);
  const reply = await mcp.call('update_repo', {
    ...target,
    private: false,
    has_wiki: false,
    archived: true,
    clear: ['website'],
  });
  found = await read();
  assert.deepEqual(
    [reply.not_applied, found.private, found.has_wiki, found.has_issues, found.archived, found.website],
    [undefined, false, false, true, true, ''],
  );

  assert.match(await mcp.fail('delete_repo', { ...target, confirm: name }), /not exactly/);
  await read();
  await mcp.call('delete_repo', { ...target, confirm: target.repo });
  await assert.rejects(read(), /404/);
});

test("create_repo keeps to the connection's repositories", async () => {
  const organization = unique('org');
  await user.api('POST', '/orgs', { username: organization });
  const confined = { connection: 'confined', repo: undefined };
  assert.match(await mcp.fail('create_repo', { ...confined, name: 'other' }), /outside/);
  assert.match(await mcp.fail('create_repo', { ...confined, name: 'allowed', organization }), /outside/);
  assert.equal((await mcp.call('create_repo', { ...confined, name: 'allowed' })).full_name, `${user.name}/allowed`);
  await mcp.call('create_repo', { repo: undefined, name: 'other', organization });
  assert.deepEqual(
    (await user.api('GET', `/orgs/${organization}/repos`)).map(({ name }) => name),
    ['other'],
  );
  assert.equal((await user.api.raw('GET', `/repos/${user.name}/other`)).status, 404);
});
