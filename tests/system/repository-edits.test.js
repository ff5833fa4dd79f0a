// Edits of a repository, its releases and its wiki change only what was asked, also side by side and after a move.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { createRepository, createUser, git, unique, writeFiles } from '../support/forge.js';
import { proxyTo, replyJson } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { eventually, scratch } from '../support/programs.js';
import { serveFor, startAgainst } from '../support/rpc.js';

const ROUNDS = 20;
let owner, repository, mcp;

const pageText = async (address) => atob((await repository.api('GET', `/wiki/page/${address}`)).content_base64);

before(async () => {
  owner = await createUser();
  repository = await createRepository(owner, { auto_init: true });
  const env = { ...owner.env, FORGEJO_MCP_ELEVATED: '1', FORGEJO_MCP_ELEVATED_TOKEN: await owner.newToken() };
  mcp = await connect({ env, defaults: { repo: repository.fullName } });
});
after(() => mcp.close());

async function assertChangesOnly(read, tool, args, changes) {
  const original = await read();
  await mcp.call(tool, args);
  const { updated_at, published_at, created_at } = original;
  const times = JSON.parse(JSON.stringify({ updated_at, published_at, created_at }));
  assert.deepEqual({ ...(await read()), ...times }, { ...original, ...changes });
}

test('update_repo keeps the settings of trackers, wikis and pull requests', async () => {
  const external = {
    external_tracker: {
      external_tracker_url: 'https://bugs.example.test/',
      external_tracker_format: 'https://bugs.example.test/{index}',
      external_tracker_style: 'numeric',
    },
    external_wiki: { external_wiki_url: 'https://wiki.example.test/' },
  };
  const internal = { internal_tracker: { enable_time_tracker: false }, globally_editable_wiki: true };
  for (const settings of [external, internal]) {
    const { api, fullName: repo } = await createRepository(owner, { description: 'Before' });
    const pulls = { has_pull_requests: true, allow_rebase: false, default_merge_style: 'squash' };
    await api('PATCH', '', {
      has_issues: true,
      has_wiki: true,
      website: 'https://example.test/',
      ...pulls,
      ...settings,
    });
    const args = { repo, description: 'After', has_issues: true, has_wiki: true, archived: false };
    await assertChangesOnly(() => api('GET', ''), 'update_repo', args, { description: 'After' });
    await mcp.call('update_repo', { repo, has_issues: false, has_wiki: false });
    const off = await api('GET', '');
    assert.deepEqual([off.has_issues, off.has_wiki], [false, false]);
    await mcp.call('update_repo', { repo, has_issues: true });
    assert.ok((await api('GET', '')).internal_tracker);
  }
});

test('an external tracker is switched off on a stand-in that ignores that, as Forgejo does', async (t) => {
  const state = {
    full_name: 'acme/app',
    has_issues: true,
    external_tracker: { external_tracker_url: 'https://bugs.example.test/' },
  };
  const forge = await serveFor(t, ({ path, json }, response) => {
    if (json?.has_issues) delete state.external_tracker;
    if (json && !state.external_tracker) state.has_issues = json.has_issues;
    replyJson(response, path.endsWith('/version') ? { version: '15.0.3+gitea-1.22.0' } : state);
  });
  const server = startAgainst(
    t,
    forge.url,
    { elevatedToken: 'the-elevated-token' },
    { env: { FORGEJO_MCP_ELEVATED: '1' } },
  );
  await server.call('update_repo', { repo: 'acme/app', has_issues: false });
  assert.equal(state.has_issues, false);
});

test('edit_release changes part of the notes and nothing else, and edits side by side are all kept', async () => {
  const boxes = (mark) => Array.from({ length: 2 * ROUNDS }, (_, i) => `- [${mark}] ${i}.`).join('\r\n');
  const { id } = await repository.api('POST', '/releases', {
    tag_name: 'v1',
    name: 'One',
    body: `Notes\r\n${boxes(' ')}`,
    prerelease: true,
    hide_archive_links: true,
  });
  const read = () => repository.api('GET', `/releases/${id}`);
  const edit = (old_text, new_text) => ({ id, edits: [{ old_text, new_text }] });
  await assertChangesOnly(read, 'edit_release', edit('Notes', 'News'), { body: `News\r\n${boxes(' ')}` });
  await assertChangesOnly(read, 'edit_release', { id, name: 'First' }, { name: 'First' });
  const tick = (i) => mcp.call('edit_release', edit(`[ ] ${i}.`, `[x] ${i}.`));
  for (let round = 0; round < ROUNDS; round++) await Promise.all([tick(2 * round), tick(2 * round + 1)]);
  assert.equal((await read()).body, `News\r\n${boxes('x')}`);
  assert.match(await mcp.fail('edit_release', { ...edit('News', 'Old'), body: 'Whole' }), /not both/);
});

test('an edit beside a rename of its page is kept, or refused', async () => {
  await mcp.call('create_wiki_page', { title: 'Page0', content: 'Start' });
  let expected = 'Start';
  for (let round = 0; round < ROUNDS; round++) {
    const title = `Page${round}`;
    const calls = [
      { title, new_title: `Page${round + 1}` },
      { title, content: `Edit ${round}` },
    ];
    const results = await Promise.all(
      (round % 2 ? calls : calls.toReversed()).map((args) => mcp.raw('edit_wiki_page', args)),
    );
    if (!results[round % 2].isError) expected = `Edit ${round}`;
    assert.equal(await pageText(`Page${round + 1}`), expected);
  }
  assert.equal((await repository.api('GET', '/wiki/pages')).length, 1);
});

test("somebody else's save between an edit's read and its write is reported", async (t) => {
  const proxy = await proxyTo(owner.instance);
  t.after(proxy.close);
  const delayed = await connect({
    t,
    env: { ...owner.env, FORGEJO_BASE_URL: proxy.url },
    defaults: { repo: repository.fullName, title: 'Shared' },
  });
  await delayed.call('create_wiki_page', { content: 'One' });
  assert.equal((await delayed.call('edit_wiki_page', { content: 'Two' })).warning, undefined);
  proxy.intercept = async ({ method }, response, forward) => {
    if (method === 'PATCH')
      await repository.api('PATCH', '/wiki/page/Shared', { title: 'Shared', content_base64: btoa('Theirs') });
    return forward();
  };
  assert.match((await delayed.call('edit_wiki_page', { content: 'Three' })).warning, /Somebody else saved/);
});

test("a wiki page's token is not overwritten by its redaction", async () => {
  await repository.api('POST', '/wiki/new', { title: 'Keys', content_base64: btoa(`Old ${owner.token}\n`) });
  const { text } = await mcp.read('get_wiki_page', { title: 'Keys' });
  assert.match(await mcp.fail('edit_wiki_page', { title: 'Keys', content: text }), /would overwrite the token/);
  await mcp.call('edit_wiki_page', { title: 'Keys', edits: [{ old_text: 'Old', new_text: 'New' }] });
  assert.equal(await pageText('Keys'), `New ${owner.token}\n`);
});

test('wiki pages in folders are read, and never moved or doubled unasked', async () => {
  const folder = scratch();
  const authorized = ['-c', `http.extraHeader=Authorization: token ${owner.token}`];
  git(folder, ...authorized, 'clone', '-q', `${owner.instance.url}/${repository.fullName}.wiki.git`, '.');
  writeFiles(folder, { 'Guides/Install.md': 'Install', 'Guides/More/First-steps.md': 'Steps' });
  git(folder, 'add', '-A');
  git(folder, 'commit', '-q', '-m', 'Add guides');
  git(folder, ...authorized, 'push', '-q');
  for (const [title, text] of [
    ['Guides/Install', 'Install'],
    ['Guides/Install.md', 'Install'],
    ['Guides/More/First steps', 'Steps'],
  ])
    assert.equal((await mcp.read('get_wiki_page', { title })).text, text);
  assert.match((await mcp.call('list_wiki_pages')).unlisted, /folders/);
  assert.match(await mcp.fail('get_wiki_page', { title: 'Install' }), /no page "Install" outside folders/);
  const page = { title: 'Guides/Install', content: 'New' };
  assert.match(await mcp.fail('create_wiki_page', page), /already has a page/);
  assert.match(await mcp.fail('edit_wiki_page', page), /is in a folder/);
  assert.equal((await mcp.all('list_wiki_revisions', { title: page.title }))[0].message, 'Add guides');
  await mcp.call('delete_wiki_page', { title: page.title });
  git(folder, ...authorized, 'pull', '-q');
  assert.equal(git(folder, 'ls-files', 'Guides'), 'Guides/More/First-steps.md\n');
});

test('a transferred and renamed repository is worked on under its new name', async (t) => {
  const moved = await createRepository(owner, { files: { 'a.txt': 'a\n' } });
  moved.commit({ 'a.txt': 'b\n' }, { branch: 'topic' });
  moved.push();
  await eventually(
    async () => (await moved.api.raw('POST', '/pulls', { title: 'Topic', head: 'topic', base: 'main' })).status === 201,
    'the push to be noticed',
  );
  const { username } = await owner.api('POST', '/orgs', { username: unique('org') });
  await moved.api('POST', '/transfer', { new_owner: username });
  const { full_name: name } = await owner.api('PATCH', `/repos/${username}/${moved.name}`, { name: 'renamed' });
  const stale = await connect({ t, env: owner.env, cwd: moved.clone });

  const context = await stale.read('get_pull_request_context');
  assert.deepEqual([JSON.stringify(context.header).includes('"title":"Topic"'), context.header.moved_to], [true, name]);
  for (const title of ['Two', 'Three']) assert.equal((await stale.call('create_issue', { title })).moved_to, name);
  assert.equal((await owner.api('GET', `/repos/${name}/issues?type=issues`)).length, 2);
  await stale.call('add_issue_dependency', { index: 2, depends_on: 3 });
  assert.equal((await owner.api('GET', `/repos/${name}/issues/2/dependencies`))[0].number, 3);
  assert.match(await stale.fail('get_issue', { index: 9 }), new RegExp(`Not found in ${name}`));

  const { id } = await owner.api('POST', `/repos/${name}/releases`, { tag_name: 'v1', body: 'a b' });
  const edit = (repo, letter) =>
    stale.call('edit_release', { repo, id, edits: [{ old_text: letter, new_text: letter.toUpperCase() }] });
  await Promise.all([edit(moved.fullName, 'a'), edit(name, 'b')]);
  assert.equal((await owner.api('GET', `/repos/${name}/releases/${id}`)).body, 'A B');
});

test('a release keeps its commit when its tag is renamed, and is not moved to a tag that exists', async () => {
  const { api, fullName: repo } = await createRepository(owner, { auto_init: true });
  const { commit } = await api('POST', '/tags', { tag_name: 'v1', message: 'Annotated' });
  const { id } = await api('POST', '/releases', { tag_name: 'v1', target_commitish: 'main' });
  await api('POST', '/contents/later.txt', { content: btoa('Unreleased') });
  await api('POST', '/tags', { tag_name: 'taken' });
  await mcp.call('edit_release', { repo, id, tag_name: 'v1.0' });
  assert.equal((await api('GET', '/tags/v1.0')).commit.sha, commit.sha);
  await mcp.call('edit_release', { repo, id, tag_name: 'v1.0', name: 'The same tag' });
  assert.match(await mcp.fail('edit_release', { repo, id, tag_name: 'taken' }), /"taken" exists.*Nothing was changed/);
  assert.match((await mcp.call('get_release_changes', { repo, to: 'v1.0' })).note, /the one before it as "from"/);
  assert.equal((await mcp.call('delete_tag', { repo, tag: 'refs/tags/taken' })).name, 'taken');
});

test('a pushed wiki page is read and edited, also where one name makes the forge fail its list', async () => {
  const { api, fullName: repo } = await createRepository(owner);
  await api('POST', '/wiki/new', { title: 'Home', content_base64: btoa('Welcome') });
  const folder = scratch();
  const wiki = (...args) => git(folder, '-c', `http.extraHeader=Authorization: token ${owner.token}`, ...args);
  wiki('clone', '-q', `${owner.instance.url}/${repo}.wiki.git`, '.');
  writeFiles(folder, { 'My Page.md': 'Old\n', 'Café.md': 'Old\n', '100%.md': 'Stray\n' });
  wiki('add', '-A');
  wiki('commit', '-qm', 'Add pages');
  wiki('push', '-q');
  for (const title of ['My Page', 'Café']) {
    await mcp.call('edit_wiki_page', { repo, title, edits: [{ old_text: 'Old', new_text: 'New' }] });
    assert.equal((await mcp.read('get_wiki_page', { repo, title })).text, 'New\n');
  }
  wiki('pull', '-q');
  assert.equal(wiki('grep', '-h', '-e', 'Old', '-e', 'New'), 'New\nNew\n');
});

test('a release is not put on a tag that differs from its own only in letter case', async () => {
  const { api, fullName: repo } = await createRepository(owner, { auto_init: true });
  const { id } = await mcp.call('create_release', { repo, tag_name: 'v1' });
  await api('POST', '/tags', { tag_name: 'v2' });
  assert.match(await mcp.fail('create_release', { repo, tag_name: 'V2' }), /would take "V2" for the tag "v2"/);
  assert.match(await mcp.fail('edit_release', { repo, id, tag_name: 'V2' }), /would take "V2" for the tag "v2"/);
  assert.equal((await api('GET', '/releases')).length, 1);
  assert.equal((await mcp.call('create_release', { repo, tag_name: 'v2' })).tag_name, 'v2');
});
