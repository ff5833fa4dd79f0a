// How many requests the tools for pull requests make one after another, on a server that knows its forge.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { base64, createRepository, createUser, git, isForgejo, plainForge } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { proxyTo } from '../support/http.js';
import { eventually } from '../support/programs.js';
import { countRoundTrips } from '../support/round-trips.js';

test('round trips in series', async (t) => {
  const [user, other] = await Promise.all([createUser(), createUser()]);
  const repo = await createRepository(user, { files: { 'a.txt': 'a\n' } });
  const heads = ['one', 'two'].map((branch) => repo.commit({ [branch]: 'x\ny\n' }, { branch }));
  repo.push();
  await repo.api('PUT', `/collaborators/${other.name}`, { permission: 'write' });
  const proxy = await countRoundTrips(plainForge);
  t.after(() => proxy.close());
  const forge = { baseUrl: proxy.url, token: user.token, elevatedToken: await user.newToken() };
  const options = { env: { FORGEJO_MCP_ELEVATED: '1' }, config: { connections: { forge } } };
  const mcp = await connect({ t, ...options, defaults: { repo: repo.fullName } });
  await mcp.call('get_server_info', { repo: undefined });
  await mcp.call('list_pull_requests', { poster: user.name });
  const within = async (most, tool, args) => {
    const { result, inSeries, trace } = await proxy.count(() => mcp.call(tool, args));
    assert.ok(inSeries <= most, `${tool} ${JSON.stringify(args)} took ${inSeries}:\n${trace}`);
    return result;
  };
  const index = 1;
  await within(2, 'create_pull_request', { title: 'One', head: 'one' });
  await within(1, 'create_pull_request', { title: 'Two', head: 'two', base: 'main' });
  await within(1, 'list_pull_requests', { base: 'main', since: '2020-01-01' });
  // A head that was pushed moments ago may be newer than a diff that is read beside it, until it has been seen once.
  await within(2, 'get_pull_request_diff', { index });
  await within(1, 'get_pull_request_diff', { index });
  await within(1, 'get_pull_request_files', { index });
  await within(1, 'list_pull_request_commits', { index });
  await within(2, 'get_pull_request', { index });
  await within(2, 'edit_pull_request', { index, title: 'First' });
  await within(2, 'edit_pull_request', { index, allow_maintainer_edit: true });
  await within(2, 'request_pull_request_reviewers', { index, reviewers: [other.name] });
  await within(2, 'remove_pull_request_reviewers', { index, reviewers: [other.name] });
  await within(2, 'create_pull_request_review', { index, event: 'COMMENT', body: 'Fine' });
  // The head is read before and after the diff in which the lines are found.
  const comments = [1, 2].map((line) => ({ path: 'one', new_position: line, body: 'Hm' }));
  await within(isForgejo(15) ? 5 : 4, 'create_pull_request_review', { index, event: 'COMMENT', comments });
  await within(1, 'list_pull_request_reviews', { index });
  await within(1, 'discard_pending_review', { index });
  // A third is for reading a file, where a comment may be older than the head.
  const { items } = await within(3, 'list_review_comments', { index });
  await within(3, 'get_pull_request_context', { index });
  // The search finds the pull requests, which lead to their checks and reviews.
  const { items: inbox } = await within(4, 'get_inbox', { repo: undefined });
  assert.ok(inbox.length > 0);
  await within(3, 'pr_watch', { index, wait_secs: 0 });
  await within(3, 'reply_to_review_threads', { index, replies: items.map(({ id }) => ({ thread: id, body: 'Yes' })) });
  await eventually(async () => (await repo.api('GET', '/pulls/2')).mergeable);
  await within(3, 'merge_pull_request', { index: 2, head_commit_id: heads[1] });
  await repo.api('POST', '/contents/b.txt', { content: base64('b') });
  // The head is read before and after, since the forge answers 500 both for a fault and for nothing to do.
  await within(3, 'update_pull_request_branch', { index });
});

/** A session through a counting proxy. With `aheadMs`, the forge's replies seem to come that much later. */
async function countedSession(t, user, repo, aheadMs = 0) {
  const clock = await proxyTo(plainForge);
  clock.intercept = (request, response, forward) => {
    const writeHead = response.writeHead.bind(response);
    response.writeHead = (status, headers) =>
      writeHead(status, { ...headers, date: new Date(Date.now() + aheadMs).toUTCString() });
    return forward();
  };
  const proxy = await countRoundTrips(aheadMs ? clock : plainForge);
  t.after(() => [proxy, clock].forEach((server) => server.close()));
  const env = { ...user.env, FORGEJO_BASE_URL: proxy.url };
  return { proxy, mcp: await connect({ t, env, defaults: { repo: repo.fullName, index: 1 } }) };
}

test('a first diff takes one round trip once its push is a while ago, however the head got there', async (t) => {
  const user = await createUser();
  const repo = await createRepository(user, { files: { 'a.txt': 'a\n' } });
  const { proxy, mcp } = await countedSession(t, user, repo, 60_000);
  const readsAtOnce = async (head, line) => {
    await eventually(async () => (await repo.api('GET', '/issues/1/timeline')).some(({ body }) => body.includes(head)));
    const { result, inSeries, trace } = await proxy.count(() => mcp.read('get_pull_request_diff'));
    assert.deepEqual([inSeries, result.header.head_sha, result.text.includes(line)], [1, head, true], trace);
  };
  const push = (lines) => {
    const heads = lines.map((line) => repo.commit({ 'b.txt': `${line}\n` }, { branch: 'topic' }));
    repo.push('topic');
    return heads.at(-1);
  };
  const first = push(['one', 'two']);
  await repo.api('POST', '/pulls', { title: 'One', head: 'topic', base: 'main' });
  await readsAtOnce(first, '+two');
  await readsAtOnce(push(['three', 'four']), '+four');
  git(repo.clone, 'checkout', '-q', '-B', 'topic', first);
  await readsAtOnce(push(['five']), '+five');
});

test('the context and the first watch of a much-reviewed pull request, on a server that has just started', async (t) => {
  const [user, reviewer] = await Promise.all([createUser(), createUser()]);
  const repo = await createRepository(user, { files: { 'a.txt': 'a\n' } });
  repo.commit({ 'b.txt': 'b\n' }, { branch: 'topic' });
  repo.push();
  await repo.api('POST', '/pulls', { title: 'One', head: 'topic', base: 'main' });
  const review = { event: 'COMMENT', comments: [{ path: 'b.txt', new_position: 1, body: 'Hm' }] };
  for (let i = 0; i < 20; i++) await reviewer.api('POST', `/repos/${repo.fullName}/pulls/1/reviews`, review);
  for (const [tool, args] of [['get_pull_request_context'], ['pr_watch', { wait_secs: 0 }]]) {
    const { proxy, mcp } = await countedSession(t, user, repo);
    const { inSeries, trace } = await proxy.count(() => mcp.call(tool, args));
    // The third is for the jobs of a forge that lists no runs, or for a file in which lines are followed.
    assert.ok(inSeries <= 3, `${tool} took ${inSeries}:\n${trace}`);
    const later = trace.split('\n').slice(2).join();
    assert.doesNotMatch(later, /version|assignees|comments/);
  }
});
