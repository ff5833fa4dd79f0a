// Answers that the forge's routes get wrong unless they are asked in another way.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, before, test } from 'node:test';
import { createRepository, createUser, git } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';

const heads = {};
let user, repo, mcp;

before(async () => {
  user = await createUser();
  repo = await createRepository(user);
  heads.first = repo.commit({
    'a.txt': 'first\n',
    'docs/a.txt': 'docs\n',
    'main/a.txt': 'in a folder\n',
    'n.txt': 'plain\n',
    'n.txt ': 'spaced\n',
    'pages/[id].tsx': 'id\n',
    [`${'d'.repeat(35)}/a.txt`]: 'long\n',
  });
  heads.main = repo.commit({ 'a.txt': 'main\n', 'pages/i.tsx': 'i\n' });
  for (const branch of ['fix', 'fix.patch', 'old/fix.diff', 'v1', 'same', 'v2/docs'])
    heads[branch] = repo.commit({ 'a.txt': `${branch}\n` }, { branch });
  git(repo.clone, 'tag', '-a', '-m', 'One', 'v1', heads.first);
  git(repo.clone, 'tag', '-a', '-m', 'Same', 'same', heads.same);
  git(repo.clone, 'tag', 'v2', heads.first);
  repo.push('refs/*:refs/*');
  await eventually(async () => (await repo.api('GET', '/branches'))?.length === 7, 'the push to be seen');
  mcp = await connect({ env: user.env, defaults: { repo: repo.fullName } });
});
after(() => mcp.close());

test('a branch named like a patch or a diff is a ref like any other', async () => {
  for (const ref of ['fix.patch', 'old/fix.diff']) {
    assert.equal((await mcp.read('get_file_content', { path: 'a.txt', ref })).text, `${ref}\n`);
    assert.equal((await mcp.call('get_commit', { sha: ref })).sha, heads[ref]);
    assert.ok((await mcp.read('get_commit', { sha: ref, diff: true })).text.includes(`+${ref}\n`));
    assert.equal((await mcp.call('build_status', { ref })).sha, heads[ref]);
  }
  assert.match(await mcp.fail('get_file_content', { path: 'a.txt', ref: 'main.patch' }), /"main\.patch"/);
});

const contentOf = async (path, ref) => (await mcp.read('get_file_content', { path, ref })).text;

test('a name that is a branch and a tag at different commits is refused by every tool, with the way to choose', async () => {
  for (const [tool, args] of [
    ['get_file_content', { path: 'a.txt', ref: 'v1' }],
    ['get_blame', { path: 'a.txt', ref: 'v1' }],
    ['list_directory', { ref: 'v1' }],
    ['search_code', { query: 'a', ref: 'v1' }],
    ['list_commits', { sha: 'v1' }],
    ['get_commit', { sha: 'v1' }],
    ['get_commit', { sha: 'v1', diff: true }],
    ['compare_refs', { base: 'main', head: 'v1' }],
    ['create_branch', { new_branch_name: 'new', old_ref_name: 'v1' }],
    ['cherry_pick', { sha: 'v1', branch: 'main' }],
    ['build_status', { ref: 'v1' }],
  ])
    assert.match(await mcp.fail(tool, args), /both a branch and a tag.*"refs\/heads\/v1".*"refs\/tags\/v1"/, tool);
  assert.deepEqual(await Promise.all(['refs/heads/v1', 'refs/tags/v1', 'same'].map((ref) => contentOf('a.txt', ref))), [
    'v1\n',
    'first\n',
    'same\n',
  ]);
});

test('a commit to a branch builds on the branch, whatever a tag of its name holds', async () => {
  const files = [{ path: 'a.txt', edits: [{ old_text: '\n', new_text: '!\n' }] }];
  const { commit } = await mcp.call('commit_changes', { message: 'Change', branch: 'v1', files });
  assert.equal(await contentOf('a.txt', commit), 'v1!\n');
});

test('a file comes from the ref that was named, although the raw route may guess another', async () => {
  assert.equal(await contentOf('a.txt', heads.first.slice(0, 7)), 'first\n');
  assert.equal(await contentOf('docs/a.txt', 'v2'), 'docs\n');
  assert.equal(await contentOf('main/a.txt'), 'in a folder\n');
  assert.match(await mcp.fail('get_file_content', { path: 'a.txt', ref: 'nosuch' }), /"nosuch"/);
});

test('an ancestor is named as in git', async () => {
  assert.equal((await mcp.call('get_commit', { sha: 'main~1' })).sha, heads.first);
  assert.equal((await mcp.read('get_commit', { sha: 'fix^', diff: true })).header.sha, heads.main);
  assert.equal(await contentOf('a.txt', 'HEAD~1'), 'first\n');
  assert.match(await mcp.fail('get_commit', { sha: 'main~9' }), /"main~9"/);
});

test('a directory is found although ref and path together are as long as a SHA', async () => {
  assert.equal((await mcp.call('list_directory', { path: 'd'.repeat(35) })).count, 1);
});

test('a range, or half of "owner:branch", is refused with what to give', async () => {
  assert.match(await mcp.fail('list_commits', { sha: 'main..fix' }), /compare_refs.*base and head/);
  for (const head of [':fix', `${user.name}:`])
    assert.match(await mcp.fail('compare_refs', { base: 'main', head }), /"head" must be .*owner:branch/);
});

test('a path is no pattern', async () => {
  const shas = async (path) => (await mcp.all('list_commits', { path })).map((row) => row.sha);
  assert.deepEqual([await shas('pages/[id].tsx'), await shas('pages/*')], [[heads.first], []]);
  assert.deepEqual(await shas('pages'), [heads.main, heads.first]);
  assert.match((await mcp.call('list_commits', { path: '*.txt' })).note, /is no pattern/);
  assert.equal((await mcp.call('list_commits', { path: 'pages', page: 9 })).note, undefined);
});

test('a path that starts with a colon is read and traced, although the forge takes it for magic', async () => {
  const odd = await createRepository(user);
  const long = Array.from({ length: 20000 }, (_, i) => `line ${i + 1}\n`).join('');
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 5\n`;
  fs.symlinkSync('target', `${odd.clone}/:link`);
  const first = odd.commit({ ':id/a': 'one\n', ':(glob)long': long, ':empty': '', ':lfs': pointer });
  const second = odd.commit({ ':id/a': 'one\ntwo\n' });
  odd.push();
  const at = (path, more) => ({ repo: odd.fullName, path, ...more });

  const { header, text } = await mcp.read('get_file_content', at(':id/a'));
  assert.deepEqual(
    [header.sha, header.size, text],
    [git(odd.clone, 'rev-parse', 'main::id/a').trim(), 8, 'one\ntwo\n'],
  );
  assert.equal((await mcp.read('get_file_content', at(':id/a', { ref: 'main~1' }))).text, 'one\n');
  assert.equal((await mcp.read('get_file_content', at(':(glob)long', { start_line: 20000 }))).text, 'line 20000\n');
  assert.equal((await mcp.call('get_file_content', at(':empty'))).size, 0);
  assert.equal((await mcp.call('get_file_content', at(':link'))).target, 'target');
  assert.match(await mcp.fail('get_file_content', at(':id')), /is a directory/);
  assert.match(await mcp.fail('get_file_content', at(':none')), /has no file ":none"/);
  assert.match(await mcp.fail('get_file_content', at(':lfs')), /Git LFS.*starts with ":"/);
  const { runs } = await mcp.call('get_blame', at(':id/a'));
  assert.deepEqual(
    runs.map((run) => run.commit),
    [first, second],
  );
});

test('a file whose path starts with a colon or a dash is edited, moved and deleted', async () => {
  const odd = await createRepository(user, {
    files: { ':id/a': 'one\n', ':b': 'b\n', ':c': 'c\n', '-d': 'one\n', c: 'kept\n' },
  });
  const edits = [{ old_text: 'one', new_text: 'two' }];
  const sha = git(odd.clone, 'rev-parse', 'main::c').trim();
  for (const file of [
    { path: ':id/a', edits },
    { path: '-d', edits },
    { path: '-b', from_path: ':b' },
    { path: ':c', operation: 'delete', sha },
    { path: '-e', content: 'e\n' },
  ])
    await mcp.call('commit_changes', { repo: odd.fullName, message: 'Change', files: [file] });
  odd.commit({ ':id/a': 'two\n', '-d': 'two\n', ':b': null, '-b': 'b\n', ':c': null, '-e': 'e\n' });
  const { tree } = await odd.api('GET', '/git/trees/main');
  assert.equal(
    tree.map((row) => `${row.sha} ${row.path}\n`).join(''),
    git(odd.clone, 'ls-tree', '--format=%(objectname) %(path)', 'main'),
  );
});

test('a path with a space at its end is that file, and never its neighbour', async () => {
  const { header, text } = await mcp.read('get_file_content', { path: 'n.txt ' });
  assert.equal(text, 'spaced\n');
  const { commit } = await mcp.call('delete_file', { path: 'n.txt ', sha: header.sha, new_branch: 'deleted' });
  assert.equal(await contentOf('n.txt', commit), 'plain\n');
  assert.match(await mcp.fail('get_file_content', { path: 'n.txt ', ref: commit }), /no file "n.txt ".*Spaces/);
  assert.match(await mcp.fail('get_file_content', { path: 'n.txt\n' }), /control characters/);
  assert.match(await mcp.fail('create_file', { path: 'new.txt ', content: '' }), /begin or end with a space/);
});

test('a closed pull request keeps its head when its branch moves on', async () => {
  const { number: index } = await repo.api('POST', '/pulls', { title: 'Fix', head: 'fix', base: 'main' });
  await repo.api('PATCH', `/pulls/${index}`, { state: 'closed' });
  const read = () =>
    mcp.call('get_pull_request', { index }).then((pull) => [pull.state, pull.head_sha, pull.changed_files]);
  assert.deepEqual(await read(), ['closed', heads.fix, 1]);
  const later = repo.commit({ 'b.txt': 'later\n' }, { branch: 'fix' });
  repo.push('fix');
  await eventually(
    async () => (await repo.api('GET', `/pulls/${index}`)).head.sha === later,
    'the forge to follow the branch',
  );
  assert.deepEqual(await read(), ['closed', heads.fix, undefined]);
});
