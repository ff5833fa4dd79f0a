// Opening and editing pull requests, with names as people write them, and edits that the forge refuses halfway.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { createRepository, createUser, git, isForgejo } from '../support/forge.js';
import { proxyTo, replyJson } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';

let author, reviewer, repo, mcp;

before(async () => {
  [author, reviewer] = await Promise.all([createUser(), createUser()]);
  repo = await createRepository(author, { files: { 'a.txt': 'a\n' } });
  for (const branch of ['one', 'two', 'next']) repo.commit({ [branch]: 'x\n' }, { branch });
  repo.push();
  await repo.api('PUT', `/collaborators/${reviewer.name}`, { permission: 'write' });
  for (const base of ['main', 'next']) await repo.api('POST', '/pulls', { title: 'One', head: 'one', base });
  const connections = { author: author.connection, reviewer: reviewer.connection };
  mcp = await connect({ config: { connections }, defaults: { repo: repo.fullName } });
});
after(() => mcp.close());

test('an edit that is refused halfway says what it has changed', async () => {
  const edit = (changes) => mcp.fail('edit_pull_request', { index: 1, ...changes });
  assert.match(await edit({ base: 'next' }), /Pull request 2 is already open for these branches\.$/);
  assert.match(
    await edit({ base: 'next', title: 'First', body: 'New' }),
    /now has \{"title":"First","base":"main","has_new_body":true\}/,
  );
  assert.match(await edit({ base: 'two', state: 'closed' }), /now has \{"state":"closed","base":"main"\}/);
  await mcp.call('edit_pull_request', { index: 1, state: 'open' });
});

test('a pull request cannot be given its own head as its base', async () => {
  assert.match(await mcp.fail('edit_pull_request', { index: 1, base: 'one' }), /is this pull request's head/);
  assert.equal((await repo.api('GET', '/pulls/1')).base.ref, 'main');
});

test('a branch may be given as its full ref', async () => {
  const opened = await mcp.call('create_pull_request', {
    title: 'Two',
    head: 'refs/heads/two',
    base: 'refs/heads/main',
  });
  const edited = await mcp.call('edit_pull_request', { index: opened.number, base: 'refs/heads/next' });
  const { head, base } = await repo.api('GET', `/pulls/${opened.number}`);
  assert.deepEqual([opened.not_applied, edited.not_applied, head.ref, base.ref], [undefined, undefined, 'two', 'next']);
});

test('a reviewer may be "me"', async () => {
  const args = { connection: 'reviewer', index: 2, reviewers: 'me' };
  const { requested_reviewers, not_applied } = await mcp.call('request_pull_request_reviewers', args);
  assert.deepEqual([requested_reviewers, not_applied], [[reviewer.name], undefined]);
  assert.equal((await mcp.call('remove_pull_request_reviewers', args)).requested_reviewers, undefined);
});

test('an empty list says so if its base is no branch', async () => {
  assert.match((await mcp.call('list_pull_requests', { base: 'master' })).note, /no branch/);
  assert.equal((await mcp.call('list_pull_requests', { base: 'one' })).note, undefined);
});

test('unrelated histories are named when the forge answers with a blank 500, as Forgejo 15 does', async (t) => {
  git(repo.clone, 'checkout', '-q', '--orphan', 'lone');
  git(repo.clone, 'commit', '-qm', 'Start again');
  repo.push();
  await eventually(async () => (await repo.api.raw('GET', '/branches/lone')).status === 200, 'the branch');
  const proxy = await proxyTo(author.instance);
  t.after(() => proxy.close());
  proxy.intercept = (request, response, forward) =>
    request.method === 'POST' ? replyJson(response, { message: '' }, 500) : forward();
  const session = await connect({ t, env: { ...author.env, FORGEJO_BASE_URL: proxy.url } });
  const open = (client, head) => client.fail('create_pull_request', { repo: repo.fullName, title: 'New', head });
  assert.match(await open(session, 'lone'), /"lone" and "main" have no commit in common/);
  assert.match(await open(session, 'next'), /outcome is unknown/);
  if (isForgejo(15)) assert.match(await open(mcp, 'lone'), /no commit in common/);
});
