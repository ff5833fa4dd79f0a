// Every tool that writes to the checkout changes what was asked and nothing else. The checkout has work of every kind
// under way, and is read whole, with its remote, before and after each call.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { surprises } from '../support/effects.js';
import { base64, createRepository, createUser, git, writeFiles } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { rows } from '../support/rows.js';

/** [tool, arguments, the paths that must change]. A case without paths must be refused, and change nothing. */
const CASES = [
  ['git_add', { paths: ['[a].txt'] }, ['index.[a].txt']],
  ['git_add', { paths: ['folder'] }, ['index.folder/new.txt', 'index.folder/gone.txt']],
  ['git_add', { paths: ['a.txt', 'missing.txt'] }],
  ['git_add', { paths: ['ignored.log'] }],
  ['git_branch', { operation: 'create', name: 'spare' }, ['refs/heads/spare']],
  ['git_branch', { operation: 'create', name: 'spare', start_point: 'unmerged' }],
  ['git_branch', { operation: 'create', name: 'topic', checkout: true }, ['refs/heads/topic', 'HEAD']],
  [
    'git_commit',
    { message: 'Commit what is staged' },
    [
      'refs/heads/topic',
      'message',
      'parents',
      ...['[a].txt', 'staged.txt', 'folder/new.txt', 'folder/gone.txt'].map((name) => `tree.${name}`),
    ],
  ],
  ['git_commit', { message: 'Nothing is staged' }],
  ['git_commit', { message: 'Say it better', amend: true }, ['refs/heads/topic', 'message']],
  ['git_push', {}, ['remote.refs/heads/topic', 'refs/remotes/origin/topic', 'config.branch.topic']],
  ['git_fetch', {}, ['refs/remotes/origin/main']],
  // The switch would overwrite the edit to staged.txt that is not staged.
  ['git_branch', { operation: 'switch', name: 'main' }],
  ['git_branch', { operation: 'create', name: 'twin' }, ['refs/heads/twin']],
  ['git_branch', { operation: 'switch', name: 'twin' }, ['HEAD']],
  ['git_branch', { operation: 'delete', name: 'unmerged' }],
  ['git_branch', { operation: 'delete', name: 'spare' }, ['refs/heads/spare']],
];

/** {"a.b": value} for all that a write could change. */
function stateOf(folder) {
  const state = {};
  const add = (prefix, pattern, ...args) => {
    for (const { groups } of git(folder, ...args).matchAll(pattern)) state[prefix + groups.key] = groups.value;
  };
  const tabbed = /^(?<value>.*)\t(?<key>.*)$/gm;
  add('', tabbed, 'for-each-ref', '--format=%(objectname)%09%(refname)');
  add('remote.', tabbed, 'ls-remote', 'origin');
  add('index.', tabbed, 'ls-files', '--stage');
  add('tree.', tabbed, 'ls-tree', '-r', 'HEAD');
  add('config.', /^(?<key>.*?)=(?<value>.*)$/gm, 'config', '--local', '--list');
  add('', tabbed, 'log', '-1', '--format=%s%x09message%n%P%x09parents');
  state.HEAD = git(folder, 'symbolic-ref', 'HEAD');
  for (const name of fs.readdirSync(folder, { recursive: true })) {
    const file = path.join(folder, name);
    if (!name.startsWith('.git/') && fs.statSync(file).isFile())
      state[`files.${name}`] = `${fs.statSync(file).mode} ${fs.readFileSync(file)}`;
  }
  return state;
}

/** A stash, an unmerged branch, an unpushed tag, changes in every state, and a remote that has moved on. */
async function busyRepository(owner) {
  const tracked = ['a.txt', '[a].txt', 'staged.txt', 'folder/gone.txt'].map((name) => [name, 'first\n']);
  const repository = await createRepository(owner, {
    files: { ...Object.fromEntries(tracked), '.gitignore': '*.log\n' },
  });
  const { clone } = repository;
  repository.commit({ 'unmerged.txt': 'unmerged\n' }, { branch: 'unmerged' });
  git(clone, 'switch', '-q', 'main');
  git(clone, 'tag', '-a', '-m', 'Local', 'local');
  git(clone, 'config', 'http.extraHeader', `Authorization: token ${owner.token}`);
  git(clone, 'config', 'push.followTags', 'true');
  git(clone, 'config', 'user.name', 'Local');
  git(clone, 'config', 'user.email', 'local@example.test');
  // Recent versions of git would set this in the first fetch.
  git(clone, 'config', 'remote.origin.followRemoteHEAD', 'never');
  writeFiles(clone, { 'a.txt': 'stashed\n' });
  git(clone, 'stash', '-q');
  writeFiles(clone, { 'staged.txt': 'staged\n' });
  git(clone, 'add', 'staged.txt');
  writeFiles(clone, {
    'a.txt': 'edited\n',
    '[a].txt': 'edited\n',
    'staged.txt': 'staged, and then edited\n',
    'folder/gone.txt': null,
    'folder/new.txt': 'new\n',
    'untracked.txt': 'untracked\n',
    'ignored.log': 'ignored\n',
  });
  await repository.api('POST', '/contents/remote.txt', { content: base64('remote\n') });
  return repository;
}

test('every tool that writes to the checkout has a case', () => {
  const writers = rows.filter(({ tier, toolset }) => tier !== 'read' && toolset === 'git');
  assert.deepEqual(writers.map(({ name }) => name).sort(), [...new Set(CASES.map(([tool]) => tool))].sort());
});

test('a write to the checkout changes only what was asked', async (t) => {
  const owner = await createUser();
  const { clone } = await busyRepository(owner);
  const mcp = await connect({ t, cwd: clone, env: { ...owner.env, FORGEJO_MCP_PUSH: '1' } });
  let state = stateOf(clone);
  for (const [tool, args, expected] of CASES)
    await t.test(`${tool} ${JSON.stringify(args)}`, async () => {
      const was = state;
      await (expected ? mcp.call : mcp.fail)(tool, args);
      state = stateOf(clone);
      assert.deepEqual(surprises(was, state, expected ?? []), []);
    });
});
