import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, before, test } from 'node:test';
import { createRepository, createUser, git } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';

const lines = (text) => text.trim().split('\n');
const shas = (rows) => rows.map((row) => row.sha);
let user, repo, mcp, first;

before(async () => {
  user = await createUser();
  repo = await createRepository(user);
  fs.symlinkSync('README.md', `${repo.clone}/link`);
  const many = Object.fromEntries(Array.from({ length: 1005 }, (_, i) => [`many/${i}`, '']));
  first = repo.commit({ 'README.md': 'Hello\n', 'src/a #1/é.c': 'int a;\n', 'src/b.c': '', ...many });
  repo.commit({ 'side.txt': 'side\n' }, { branch: 'fix/a#b', message: 'Step aside\n\nWith a body.' });
  for (let i = 0; i < 53; i++) {
    fs.writeFileSync(`${repo.clone}/src/b.c`, `${i}\n`);
    if (i === 0) git(repo.clone, 'switch', '-q', 'main');
    git(repo.clone, 'commit', '-qam', `Count ${i}`);
  }
  repo.commit({ 'README.md': 'Hello again\n' });
  repo.push();
  await eventually(async () => !(await repo.api('GET', '')).empty, 'the push to be seen');
  mcp = await connect({ env: user.env, defaults: { repo: repo.fullName } });
});
after(() => mcp.close());

test('list_directory gives paths from the root, and tells kinds apart', async () => {
  assert.deepEqual((await mcp.call('list_directory', { path: '/' })).items, [
    { path: 'README.md', type: 'file', size: 12 },
    { path: 'link', type: 'symlink', size: 9 },
    { path: 'many', type: 'dir' },
    { path: 'src', type: 'dir' },
  ]);
  const below = await mcp.all('list_directory', { path: './src/', recursive: true, limit: 2 });
  assert.deepEqual(
    below.map((entry) => entry.path),
    ['src/a #1', 'src/a #1/é.c', 'src/b.c'],
  );
  const old = await mcp.call('list_directory', { path: 'src/a #1', ref: first.slice(0, 7), fields: ['sha'] });
  assert.deepEqual(
    [old.commit, old.items],
    [first, [{ path: 'src/a #1/é.c', sha: git(repo.clone, 'rev-parse', 'main:src/a #1/é.c').trim() }]],
  );
});

test('list_directory pages a directory that is larger than a page of the forge and than the budget', async () => {
  const listed = await mcp.all('list_directory', { path: 'many', limit: 1000 });
  assert.deepEqual(
    listed.map((entry) => entry.path),
    lines(git(repo.clone, 'ls-files', 'many')),
  );
});

test('list_directory refuses a file, and names a missing directory or ref', async () => {
  assert.match(await mcp.fail('list_directory', { path: 'src/b.c' }), /is a file.*get_file_content/);
  assert.match(await mcp.fail('list_directory', { path: 'src/nosuch' }), /no directory "src\/nosuch"/);
  assert.match(await mcp.fail('list_directory', { ref: 'nosuch' }), /"nosuch"/);
  assert.match(await mcp.fail('list_directory', { path: '../../x' }), /"path" must be/);
});

test('list_commits yields every commit once, also for a path, where the forge ignores limit', async () => {
  assert.deepEqual(shas(await mcp.all('list_commits', { limit: 40 })), lines(git(repo.clone, 'rev-list', 'main')));
  assert.deepEqual(
    shas(await mcp.all('list_commits', { path: 'src/b.c', limit: 27 })),
    lines(git(repo.clone, 'rev-list', 'main', '--', 'src/b.c')),
  );
  const [newest] = (await mcp.call('list_commits', { sha: 'fix/a#b' })).items;
  assert.deepEqual([newest.message, newest.author], ['Step aside', 'Test']);
  assert.equal((await mcp.call('list_commits', { path: 'nosuch' })).count, 0);
  assert.match(await mcp.fail('list_commits', { sha: 'nosuch', path: 'src' }), /"nosuch"/);
});

test('compare_refs counts both ways', async () => {
  const reply = await mcp.call('compare_refs', { base: 'main', head: 'fix/a#b' });
  assert.deepEqual([reply.total_count, reply.behind_by, shas(reply.items)], [1, 54, [reply.head_sha]]);
  assert.deepEqual(
    shas(await mcp.all('compare_refs', { base: 'fix/a#b', head: 'main' })),
    lines(git(repo.clone, 'rev-list', 'fix/a#b..main')),
  );
  assert.equal((await mcp.call('compare_refs', { base: 'main', head: first })).total_count, 0);
  assert.match(await mcp.fail('compare_refs', { base: 'nosuch', head: 'main' }), /"nosuch"/);
});

test('branches are created, read and listed', async () => {
  assert.deepEqual(
    await mcp.call('create_branch', { new_branch_name: 'from/first', old_ref_name: first.slice(0, 8) }),
    { name: 'from/first', sha: first },
  );
  assert.equal((await repo.api('GET', '/branches/from%2Ffirst')).commit.id, first);
  assert.match(await mcp.fail('create_branch', { new_branch_name: 'x', old_ref_name: 'nosuch' }), /"nosuch"/);
  assert.match(await mcp.fail('create_branch', { new_branch_name: 'main' }), /already exists/);
  assert.match(await mcp.fail('create_branch', { new_branch_name: 'two words' }), /branch name that git allows/);
  const branch = await mcp.call('get_branch', { branch: 'fix/a#b' });
  assert.deepEqual(
    [branch.sha, branch.message, branch.user_can_push],
    [git(repo.clone, 'rev-parse', 'fix/a#b').trim(), 'Step aside', true],
  );
  assert.deepEqual((await mcp.all('list_branches', { limit: 2 })).map(({ name }) => name).sort(), [
    'fix/a#b',
    'from/first',
    'main',
  ]);
});

test('an empty repository has empty lists', async () => {
  const empty = await createRepository(user);
  for (const tool of ['list_directory', 'list_commits', 'list_branches'])
    assert.equal((await mcp.call(tool, { repo: empty.fullName })).count, 0);
});
