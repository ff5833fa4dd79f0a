// What a real Gitea cannot be made to do on demand, and what only Forgejo does, played by a stand-in.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { replyJson, serve } from '../support/http.js';
import { connect } from '../support/mcp.js';

const HEAD = 'a'.repeat(40);
const open = { state: 'open', head: { label: 'topic', ref: 'topic', sha: HEAD } };
const merged = { ...open, state: 'closed', merged: true, merge_commit_sha: 'b'.repeat(40) };
const merge = { index: 1, head_commit_id: HEAD, style: 'merge', delete_branch_after_merge: true };
let forge, mcp, answer;

before(async () => {
  forge = await serve((request, response) => answer(request, response));
  const env = {
    FORGEJO_BASE_URL: forge.url,
    FORGEJO_TOKEN: 'ordinary-token',
    FORGEJO_MCP_ELEVATED: '1',
    FORGEJO_MCP_ELEVATED_TOKEN: 'elevated-token',
  };
  mcp = await connect({ env, defaults: { repo: 'o/r' } });
});
after(() => mcp.close());

/** Each attempt to merge takes the next [status, message, the pull request afterwards]. */
function playMerges(...attempts) {
  let pull = open;
  answer = (request, response) => {
    if (request.method === 'GET') return replyJson(response, pull);
    const [status, message, afterwards = pull] = attempts.length > 1 ? attempts.shift() : attempts[0];
    pull = afterwards;
    return message ? replyJson(response, { message }, status) : response.writeHead(status).end();
  };
}

test("a path's history comes whole, whatever size the server gives its pages", async () => {
  const history = Array.from({ length: 110 }, (_, i) => `${i}`);
  for (const size of [7, 50, 70, 200]) {
    answer = ({ query }, response) => {
      const rows = history.slice((query.get('page') - 1) * size, query.get('page') * size).map((sha) => ({ sha }));
      replyJson(response, rows, 200, { 'x-total-count': history.length });
    };
    for (const limit of [30, 100])
      assert.deepEqual(
        (await mcp.all('list_commits', { path: 'a', limit })).map(({ sha }) => sha),
        history,
        `${size}, ${limit}`,
      );
  }
});

test('state=merged reads at most 20 pages, and says that it stopped', async () => {
  answer = ({ query }, response) => {
    const rows = Array.from({ length: 50 }, (_, i) => ({ number: query.get('page') * 50 + i, merged: i === 0 }));
    replyJson(response, query.get('state') === 'closed' ? rows : [], 200, { 'x-total-count': 5000 });
  };
  const seen = forge.requests.length;
  const reply = await mcp.call('list_pull_requests', { state: 'merged' });
  assert.deepEqual([forge.requests.length - seen, reply.count, reply.total_count], [20, 20, undefined]);
  assert.match(reply.incomplete, /Stopped after 20 pages/);
});

test('a merge waits out a running conflict check, but not a conflict', async () => {
  playMerges([405, 'Please try again later'], [200, '', merged]);
  assert.equal((await mcp.call('merge_pull_request', merge)).merge_commit_sha, merged.merge_commit_sha);
  playMerges([405, 'Please try again later']);
  assert.match(await mcp.fail('merge_pull_request', merge), /Not merged.*conflicts/);
});

test('a merge that is refused, or accepted and not done, is an error', async () => {
  playMerges([409, 'head out of date', { ...open, head: { sha: 'c'.repeat(40) } }]);
  assert.match(await mcp.fail('merge_pull_request', merge), /Not merged: the head/);
  playMerges([409, 'merge push out of date']);
  assert.match(await mcp.fail('merge_pull_request', merge), /Not merged.*out of date/);
  playMerges([200]);
  assert.match(await mcp.fail('merge_pull_request', merge), /is not merged/);
});

test('an error that follows the merge does not hide it', async () => {
  playMerges([403, 'branch protected', merged]);
  const reply = await mcp.call('merge_pull_request', merge);
  assert.deepEqual([reply.merged, reply.branch_deleted], [true, false]);
  assert.match(reply.note, /branch protected/);
});

test('a push while the diff is read stops a review with inline comments', async () => {
  let sha = HEAD;
  answer = ({ path }, response) => {
    if (!path.endsWith('.diff'))
      return replyJson(response, path.endsWith('/reviews') ? [] : { ...open, head: { sha } });
    sha = 'c'.repeat(40);
    return response.end('diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-old\n+new\n');
  };
  const seen = forge.requests.length;
  assert.match(
    await mcp.fail('create_pull_request_review', {
      index: 1,
      event: 'COMMENT',
      comments: [{ path: 'a', quote: 'new', body: 'Hm' }],
    }),
    /newer commits/,
  );
  assert.ok(forge.requests.slice(seen).every(({ method }) => method === 'GET'));
});

test('a directory is whole on a server that gives fewer tree entries a page', async () => {
  const names = Array.from({ length: 250 }, (_, i) => `file-${i}`);
  answer = ({ path, query }, response) => {
    const size = Math.min(query.get('per_page'), 100);
    const tree = names
      .slice((query.get('page') - 1) * size)
      .slice(0, size)
      .map((name) => ({ path: name, mode: '100644' }));
    replyJson(response, path.includes('/trees/') ? { tree, total_count: names.length } : { sha: HEAD });
  };
  for (const limit of [120, 200, 1000])
    assert.deepEqual(
      (await mcp.all('list_directory', { limit })).map(({ path }) => path),
      names,
    );
  assert.match(await mcp.fail('list_directory', { path: 'file-249' }), /is a file/);
});
