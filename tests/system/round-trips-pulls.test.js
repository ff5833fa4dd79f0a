// How many requests the tools for pull requests make one after another, on a server that knows its forge.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { base64, createRepository, createUser, isForgejo, plainForge } from '../support/forge.js';
import { connect } from '../support/mcp.js';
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
  // The head that a diff names must be known to be no newer than it.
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
  await within(3, 'pr_watch', { index, wait_secs: 0 });
  await within(3, 'reply_to_review_threads', { index, replies: items.map(({ id }) => ({ thread: id, body: 'Yes' })) });
  await eventually(async () => (await repo.api('GET', '/pulls/2')).mergeable);
  await within(3, 'merge_pull_request', { index: 2, head_commit_id: heads[1] });
  await repo.api('POST', '/contents/b.txt', { content: base64('b') });
  // The head is read before and after, since the forge answers 500 both for a fault and for nothing to do.
  await within(3, 'update_pull_request_branch', { index });
});
