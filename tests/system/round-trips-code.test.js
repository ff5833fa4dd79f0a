// How many round trips in series each tool for code takes, on a server that knows its forge's version.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { createRepository, createUser } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { countRoundTrips } from '../support/round-trips.js';

const DEEP = 'a/b/c/d/e/f/g/h';
const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 123456\n`;
const edit = (old_text) => [{ path: `${DEEP}/file`, edits: [{ old_text, new_text: 'changed' }] }];
let proxy, mcp, topic;

before(async () => {
  const user = await createUser();
  const repo = await createRepository(user);
  repo.commit({ [`${DEEP}/file`]: 'one\ntwo\nthree\n', 'lfs/video': pointer, 'lfs/text': 'x'.repeat(pointer.length) });
  topic = repo.commit({ other: 'new\n' }, { branch: 'topic' });
  repo.push('--all');
  await repo.api('POST', '/tags', { tag_name: 'v1', target: 'main' });
  proxy = await countRoundTrips(user.instance);
  mcp = await connect({ env: { ...user.env, FORGEJO_BASE_URL: proxy.url }, defaults: { repo: repo.fullName } });
  await mcp.call('list_commits', { since: '2020-01-01' });
});
after(() => mcp.close());

for (const [expected, tool, args, outcome = 'call'] of [
  [1, 'get_file_content', { path: `${DEEP}/file` }],
  [1, 'get_file_content', { path: `${DEEP}/file`, ref: 'topic' }],
  [1, 'get_file_content', { path: `${DEEP}/file`, ref: 'v1' }],
  [2, 'get_file_content', { path: `${DEEP}/nosuch` }, 'fail'],
  [1, 'list_directory', { path: DEEP }],
  [1, 'list_directory', { path: DEEP, ref: 'topic', recursive: true }],
  [2, 'search_code', { query: 'one' }],
  [1, 'list_branches', {}],
  [1, 'get_branch', { branch: 'topic' }],
  [1, 'list_commits', { sha: 'topic', path: DEEP, since: '2020-01-01' }],
  [1, 'get_commit', { sha: 'topic' }],
  [2, 'get_commit', { sha: 'topic', diff: true }],
  [2, 'compare_refs', { base: 'main', head: 'topic' }],
  [4, 'compare_refs', { base: 'main', head: 'topic', diff: true }],
  [3, 'get_blame', { path: `${DEEP}/file` }],
  [2, 'create_branch', { new_branch_name: 'new', old_ref_name: 'topic' }],
  [3, 'commit_changes', { message: 'Edit', files: edit('one'), new_branch: 'edit', pr_title: 'Edit' }],
  [2, 'commit_changes', { message: 'Edit', files: edit('two'), branch: 'edit' }],
  [2, 'create_file', { path: `${DEEP}/i/j/new`, content: 'new\n' }],
  [6, 'cherry_pick', { sha: 'topic', branch: 'main', pr_title: 'Pick' }],
]) {
  test(`${tool} ${JSON.stringify(args)} takes ${expected}`, async () => {
    const { inSeries, trace } = await proxy.count(() => mcp[outcome](tool, args));
    assert.equal(inSeries, expected, trace);
  });
}

test('a commit by its SHA comes with its diff in one', async () => {
  const { inSeries, trace } = await proxy.count(() => mcp.call('get_commit', { sha: topic, diff: true }));
  assert.equal(inSeries, 1, trace);
});

test('a directory shows the real size of a file in Git LFS, for one more', async () => {
  const { result, inSeries, trace } = await proxy.count(() => mcp.call('list_directory', { path: 'lfs' }));
  assert.deepEqual(result.items, [
    { path: 'lfs/text', type: 'file', size: pointer.length },
    { path: 'lfs/video', type: 'file', size: 123456, lfs: true },
  ]);
  assert.equal(inSeries, 2, trace);
});
