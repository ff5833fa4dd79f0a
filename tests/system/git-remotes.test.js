// The rules of git_push and git_fetch.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { after, before, test } from 'node:test';
import { createRepository, createUser, git } from '../support/forge.js';
import { connect } from '../support/mcp.js';

let owner, repository, other, mcp;

const local = (...args) => git(repository.clone, ...args).trim();
const refsOf = ({ fullName }) => local('ls-remote', `${owner.instance.url}/${fullName}.git`);
const session = (t, connection, env) =>
  connect({
    t,
    config: { connections: { forge: { ...owner.connection, ...connection } } },
    env: { FORGEJO_MCP_PUSH: '1', ...env },
    cwd: repository.clone,
  });

async function assertRefused(expected, args = {}, server = mcp) {
  const refs = [repository, other].map(refsOf);
  assert.match(await server.fail('git_push', args), expected);
  assert.deepEqual([repository, other].map(refsOf), refs);
}

before(async () => {
  owner = await createUser();
  repository = await createRepository(owner, { private: true, files: { 'a.txt': 'a\n' } });
  other = await createRepository(owner, { auto_init: true });
  local('config', 'http.extraHeader', `Authorization: token ${owner.token}`);
  local('remote', 'add', 'public', `${owner.instance.url}/${other.fullName}.git`);
  mcp = await session();
});
after(() => mcp.close());

test('the default branch and a detached HEAD are not pushed', async () => {
  repository.commit({ 'a.txt': 'b\n' });
  await assertRefused(/default branch is never pushed/);
  local('switch', '-q', '--detach');
  await assertRefused(/not on a branch/);
  local('switch', '-q', 'main');
});

test('a push needs its switch, and a connection that may write there', async (t) => {
  repository.commit({}, { branch: 'policy' });
  await assertRefused(/FORGEJO_MCP_PUSH is not 1/, {}, await session(t, {}, { FORGEJO_MCP_PUSH: '0' }));
  await assertRefused(/connection is read-only/, {}, await session(t, { readOnly: true }));
  const confined = await session(t, { repositories: [other.fullName] });
  await assertRefused(/outside those/, {}, confined);
  assert.match(await confined.fail('git_fetch'), /outside those/);
  const reader = await session(t, {}, { FORGEJO_MCP_FORGE_READ_ONLY: '1' });
  await assertRefused(/may only read from forges/, {}, reader);
  await reader.call('git_fetch');
  await assertRefused(/has no remote "nowhere"/, { remote: 'nowhere' });
  await assertRefused(/private content/, { remote: 'public' });
});

test('configuration cannot send a push elsewhere, force it, or add tags to it', async () => {
  const sha = repository.commit({}, { branch: 'settings' });
  local('config', 'remote.origin.pushurl', `${owner.instance.url}/${other.fullName}.git`);
  await assertRefused(/push elsewhere/);
  local('config', '--unset', 'remote.origin.pushurl');

  local('config', 'remote.origin.push', '+refs/heads/settings:refs/heads/main');
  local('config', 'push.followTags', 'true');
  local('tag', '-a', '-m', 'A tag', 'v1');
  const refs = refsOf(repository);
  await mcp.call('git_push');
  assert.equal(refsOf(repository), `${refs}\n${sha}\trefs/heads/settings`);
  assert.equal(local('rev-parse', '--abbrev-ref', '@{upstream}'), 'origin/settings');
  assert.equal((await mcp.call('git_push')).up_to_date, true);
  local('commit', '-q', '--amend', '--allow-empty', '-m', 'Rewritten');
  await assertRefused(/never forced/);
});

test('secrets are found in every commit that would go out, and in no other', async () => {
  const key = `ghp_${randomBytes(18).toString('hex')}`;
  repository.commit({ 'b.txt': `one\n${key}\n` }, { branch: 'removed' });
  repository.commit({ 'b.txt': null }, { branch: 'removed' });
  await assertRefused(/Line 2 of the file "b.txt" looks like a GitHub token/);
  repository.push('removed:removed');
  repository.commit({ 'c.txt': 'c\n' }, { branch: 'removed' });
  await mcp.call('git_push');

  repository.commit({ 'c.bin': `\0\n${owner.token}` }, { branch: 'binary' });
  await assertRefused(/"c.bin" holds one of this server's tokens/);
  repository.commit({}, { branch: 'message', message: `Use ${owner.token}` });
  await assertRefused(/messages holds one of this server's tokens/);
  const replaced = repository.commit({ 'e.txt': `${key}\n` }, { branch: 'replaced' });
  local('replace', replaced, repository.commit({ 'e.txt': 'e\n' }, { branch: 'harmless' }));
  local('switch', '-q', 'replaced');
  await assertRefused(/"e.txt" looks like a GitHub token/);
  repository.commit({ 'd.txt': 'd\n' }, { branch: 'merged' });
  local('merge', '-q', '--no-commit', '--no-ff', 'policy');
  repository.commit({ 'd.txt': `${key}\n` }, { branch: 'merged' });
  await assertRefused(/merge commits' own changes looks like a GitHub token/);
});

test('a fetch changes no local branch, whatever the configured refspec', async () => {
  local('config', 'remote.origin.fetch', '+refs/heads/*:refs/heads/*');
  const branches = local('for-each-ref', 'refs/heads');
  const was = local('rev-parse', 'origin/main');
  const { commit } = await repository.api('POST', '/contents/new.txt', { content: btoa('new\n') });
  assert.deepEqual((await mcp.call('git_fetch')).items, [{ ref: 'origin/main', sha: commit.sha, was }]);
  assert.equal(local('for-each-ref', 'refs/heads'), branches);
});

test('without credentials git fails rather than asks', async () => {
  repository.commit({}, { branch: 'unsigned' });
  local('config', '--unset', 'http.extraHeader');
  assert.match(await mcp.fail('git_push'), /terminal prompts disabled[^]*credential helper/);
});
