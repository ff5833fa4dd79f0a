// Commits that are too large to make on a real forge, and Forgejo's ways with commits, from a stand-in.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { replyJson } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { serveFor } from '../support/rpc.js';

const SHA = 'a'.repeat(40);

async function start(t, answer) {
  const forge = await serveFor(t, (request, response) =>
    replyJson(response, request.path.endsWith('/version') ? { version: '15.0.0+gitea-1.22.0' } : answer(request)),
  );
  const env = { FORGEJO_BASE_URL: forge.url, FORGEJO_TOKEN: 'stand-in-token' };
  return { forge, mcp: await connect({ t, env, defaults: { repo: 'acme/app' } }) };
}

const commitOf = (message, count) => ({
  sha: SHA,
  commit: { message },
  files: Array.from({ length: count }, (_, i) => ({ filename: `src/file-${i}.c`, status: 'added' })),
});

test('a long message comes once, and the files after it, all within the budget', async (t) => {
  const commit = commitOf('A "line" of it.\n'.repeat(2500), 1000);
  const { mcp } = await start(t, () => commit);
  const replies = [];
  for (let next = { sha: SHA }; next; next = replies.at(-1).next) replies.push(await mcp.call('get_commit', next));
  assert.equal(replies.map((reply) => reply.message ?? '').join(''), commit.commit.message);
  assert.deepEqual(
    replies.flatMap((reply) => reply.files ?? []),
    commit.files,
  );
  assert.ok(replies.length <= 4 && replies.every((reply) => JSON.stringify(reply).length <= 32000));
});

test('a commit of 112,000 files is paged', async (t) => {
  const commit = commitOf('Import', 112_000);
  const { mcp } = await start(t, () => commit);
  const first = await mcp.call('get_commit', { sha: SHA });
  const second = await mcp.call('get_commit', first.next);
  assert.deepEqual([first.cut.of, second.files[0]], [112_000, commit.files[first.files.length]]);
});

test('on Forgejo, which ignores dates, the commits are chosen here, and reading stops once they are older', async (t) => {
  const { mcp, forge } = await start(t, ({ query }) => {
    const size = Number(query.get('limit'));
    return Array.from({ length: size }, (_, i) => {
      const date = new Date(Date.UTC(2026, 11, 31 - (Number(query.get('page')) - 1) * size - i, 12)).toISOString();
      return { sha: SHA, commit: { author: { date }, committer: { date } } };
    });
  });
  const { items, next_page } = await mcp.call('list_commits', { since: '2026-11-01', until: '2026-11-03' });
  assert.deepEqual([items.map((row) => row.date.slice(5, 10)), next_page], [['11-03', '11-02', '11-01'], undefined]);
  assert.equal(forge.requests.filter(({ path }) => path.endsWith('/commits')).length, 2);
});

test('on Forgejo, a patch carries the "sha" that it demands', async (t) => {
  const { mcp, forge } = await start(t, ({ path, method }) => {
    if (method === 'POST') return { commit: { sha: SHA } };
    return path.includes('/trees/') ? { tree: [], total_count: 0 } : { sha: SHA, default_branch: 'main' };
  });
  await mcp.call('commit_changes', { message: 'Add', files: [{ path: 'run', content: '', executable: true }] });
  assert.ok(forge.requests.find(({ method }) => method === 'POST').json.sha);
});
