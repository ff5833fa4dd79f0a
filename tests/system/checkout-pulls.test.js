// The ways from a checkout to its pull request.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { checkout, commit } from '../support/checkout.js';
import { base64, createRepository, createUser, git, plainForge, unique } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';

let owner, user, parent, fork, index;
const urlOf = (fullName) => `${plainForge.url}/${fullName}.git`;
const pushAs = (folder, ...args) =>
  git(folder, '-c', `http.extraHeader=Authorization: token ${user.token}`, 'push', '-q', ...args);
const addBranch = (who, repo, branch) =>
  who.api('POST', `/repos/${repo}/contents/${branch}.txt`, { content: base64(repo), new_branch: branch });

before(async () => {
  [owner, user] = await Promise.all([createUser(), createUser()]);
  parent = await createRepository(owner, { auto_init: true });
  fork = (await user.api('POST', `/repos/${parent.fullName}/forks`, { name: unique('fork') })).full_name;
  await addBranch(user, fork, 'topic');
  const body = { title: 'Up', head: `${user.name}:topic`, base: 'main' };
  ({ number: index } = await user.api('POST', `/repos/${parent.fullName}/pulls`, body));
});

/** A session in a new checkout with these remotes, on a branch that `prepare` may set up. */
async function inCheckout(t, remotes, prepare = (folder) => git(folder, 'switch', '-q', '-c', 'topic'), connection) {
  const folder = checkout({
    remotes: Object.fromEntries(Object.entries(remotes).map(([name, repo]) => [name, urlOf(repo)])),
  });
  git(folder, 'pull', '-q', 'origin', 'main');
  prepare(folder);
  const config = { connections: { forge: { ...user.connection, ...connection } } };
  const mcp = await connect({ t, config, cwd: folder });
  const found = async () => {
    const { repo, number } = await mcp.call('get_pull_request_context', { diff: false });
    return [repo, number];
  };
  return { folder, mcp, found };
}

test("a fork's branch has its pull request on the parent, with or without a remote for that", async (t) => {
  for (const remotes of [{ origin: fork, upstream: parent.fullName }, { origin: fork }]) {
    const { mcp, found } = await inCheckout(t, remotes);
    assert.deepEqual(await found(), [parent.fullName, index]);
    const { watching } = await mcp.call('pr_watch', { wait_secs: 0 });
    assert.deepEqual([watching[0].repo, watching[0].index], [parent.fullName, index]);
  }
  const confined = await inCheckout(t, { origin: fork, upstream: parent.fullName }, undefined, {
    repositories: [fork],
  });
  assert.match(await confined.mcp.fail('get_pull_request_context'), /No pull request was found/);
});

test('a branch is sought where it is pushed to', async (t) => {
  const { folder, mcp, found } = await inCheckout(t, { origin: parent.fullName, mine: fork });
  assert.match(await mcp.fail('get_pull_request_context'), /No pull request was found/);
  for (const remote of ['mine', urlOf(fork)]) {
    git(folder, 'config', 'branch.topic.pushRemote', remote);
    assert.deepEqual(await found(), [undefined, index]);
  }
  const status = await mcp.call('build_status');
  assert.deepEqual([status.repo, status.sha], [fork, (await parent.api('GET', `/pulls/${index}`)).head.sha]);
});

test("a pull request's ref is followed, whether it is tracked, fetched into a branch, or checked out", async (t) => {
  const { folder, mcp, found } = await inCheckout(t, { origin: parent.fullName }, (clone) => {
    git(clone, 'switch', '-q', '-c', 'tracking');
    git(clone, 'config', 'branch.tracking.remote', 'origin');
    git(clone, 'config', 'branch.tracking.merge', `refs/pull/${index}/head`);
  });
  assert.deepEqual(await found(), [undefined, index]);
  git(folder, 'fetch', '-q', 'origin', `pull/${index}/head:fetched`);
  for (const target of ['fetched', '--detach']) {
    git(folder, 'switch', '-q', target);
    assert.deepEqual(await found(), [undefined, index]);
  }
  git(folder, 'switch', '-q', '-c', 'started-from-it');
  assert.match(await mcp.fail('get_pull_request_context'), /No pull request was found/);
});

test('an AGit pull request is found by its commits, also after more local work', async (t) => {
  const { folder, mcp, found } = await inCheckout(t, { origin: parent.fullName }, (clone) =>
    git(clone, 'switch', '-q', '-c', 'local'),
  );
  const head = commit(folder, { 'agit.txt': 'a\n' });
  pushAs(folder, 'origin', 'HEAD:refs/for/main', '-o', 'topic=t');
  const { number } = (await parent.api('GET', '/pulls')).find((pull) => pull.head.sha === head);
  assert.deepEqual(await found(), [undefined, number]);
  git(folder, 'commit', '-q', '--amend', '-m', 'Reworded');
  assert.deepEqual(await found(), [undefined, number]);
  const shown = await mcp.call('get_pull_request', { index: number });
  assert.deepEqual([shown.agit, shown.head], [true, `refs/pull/${number}/head`]);
  assert.match(await mcp.fail('update_pull_request_branch', { index: number }), /AGit/);
});

test('a remote with the name from before a transfer still leads to the pull request', async (t) => {
  const moved = await createRepository(user, { auto_init: true });
  await addBranch(user, moved.fullName, 'topic');
  await moved.api('POST', '/pulls', { title: 'T', head: 'topic', base: 'main' });
  const { mcp } = await inCheckout(t, { origin: moved.fullName });
  const { username } = await user.api('POST', '/orgs', { username: unique('org') });
  await moved.api('POST', '/transfer', { new_owner: username });
  const { number, head_repo } = await mcp.call('get_pull_request_context', { diff: false });
  assert.deepEqual([number, head_repo], [1, undefined]);
});

test("create_pull_request in a fork's checkout goes to the parent, unless a repository is named", async (t) => {
  const { mcp } = await inCheckout(t, { origin: fork });
  assert.match(await mcp.fail('create_pull_request', { repo: fork, title: 'T', head: 'unpushed' }), /push it first/);
  await addBranch(user, fork, 'second');
  const args = { title: 'Second', head: 'second' };
  assert.ok((await mcp.call('create_pull_request', args)).html_url.includes(`/${parent.fullName}/pulls/`));
  assert.ok((await mcp.call('create_pull_request', { ...args, repo: fork })).html_url.includes(`/${fork}/pulls/`));
  assert.match(await mcp.fail('create_pull_request', { title: 'T', head: 'unpushed' }), /push it first/);
});

test('a list is empty in an empty repository, and gives a closed pull request its own head', async (t) => {
  const mcp = await connect({ t, env: owner.env, defaults: { repo: parent.fullName } });
  assert.deepEqual(await mcp.all('list_pull_requests', { repo: (await createRepository(owner)).fullName }), []);
  const { commit: own } = await addBranch(owner, parent.fullName, 'closing');
  const { number } = await parent.api('POST', '/pulls', { title: 'T', head: 'closing', base: 'main' });
  await parent.api('PATCH', `/pulls/${number}`, { state: 'closed' });
  await parent.api('POST', '/contents/more.txt', { content: base64('More'), branch: 'closing' });
  await eventually(async () => (await parent.api('GET', `/pulls/${number}`)).head.sha !== own.sha);
  assert.deepEqual(await mcp.all('list_pull_requests', { state: 'closed', fields: ['head_sha'] }), [
    { number, head_sha: own.sha },
  ]);
});
