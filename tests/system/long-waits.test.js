// The limits of waits, watches and tasks that take minutes or many pull requests to reach: a stand-in, and a clock that skips.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { startWithClock } from '../support/clock.js';
import { replyJson } from '../support/http.js';
import { eventually } from '../support/programs.js';
import { serveFor } from '../support/rpc.js';

const MINUTE = 60;
const SHA = 'a'.repeat(40);
const repo = 'acme/app';
const range = (count) => Array.from({ length: count }, (_, i) => i + 1);
const status = (id, state) => ({ id, context: `check ${id}`, status: state, updated_at: '2020-01-01T00:00:00Z' });

/** Every pull request of its forge is open at one commit, with the `statuses` and `comments` that the test puts there. */
async function start(t, statuses = []) {
  const comments = [];
  const forge = await serveFor(t, ({ path, query }, response) => {
    const index = path.match(/\/pulls\/(\d+)$/)?.[1];
    if (path.endsWith('/api/v1/version')) replyJson(response, { version: '1.25.5' });
    else if (index)
      replyJson(response, { number: Number(index), state: 'open', head: { sha: SHA }, comments: comments.length });
    else if (path.includes('/git/commits/')) replyJson(response, { sha: SHA });
    else if (path.endsWith('/status')) replyJson(response, { statuses: query.get('page') > 1 ? [] : statuses });
    else if (path.endsWith('/actions/runs')) replyJson(response, { workflow_runs: [], total_count: 0 });
    else if (path.endsWith('/comments')) replyJson(response, comments);
    else if (path.endsWith('/reviews')) replyJson(response, []);
    else response.writeHead(404).end();
  });
  const rpc = startWithClock(t, forge.url);
  /** Starts a task, and returns a function for the methods that take its id. */
  const task = async (name, args) => {
    const { taskId } = (await rpc.request('tools/call', { name, arguments: { repo, ...args }, task: {} })).result.task;
    const ask = (method) => rpc.request(`tasks/${method}`, { taskId });
    const get = async () => (await ask('get')).result;
    await eventually(async () => (await get()).statusMessage, `${name} to wait`);
    return { ask, get, result: async () => JSON.parse((await ask('result')).result.content[0].text) };
  };
  const polls = () => forge.requests.filter(({ path }) => path.endsWith('/status')).length;
  return { rpc, statuses, comments, task, polls };
}

describe('over long times', { concurrency: true }, () => {
  test('a commit that still has no checks after the grace period is no_checks for good', async (t) => {
    const { rpc, task } = await start(t);
    const wait = await task('pr_build_wait', { index: 1 });
    await rpc.skip(20);
    const reply = await wait.result();
    assert.deepEqual([reply.conclusion, reply.terminal, reply.timed_out], ['no_checks', true, undefined]);
  });

  test('checks that passed long ago settle too, since a new tag or pull request brings more', async (t) => {
    const { rpc, statuses, polls } = await start(t, [status(1, 'success')]);
    assert.equal((await rpc.call('pr_build_wait', { repo, index: 1, timeout_secs: 0 })).conclusion, 'success');
    const sent = polls();
    const waiting = rpc.call('build_watch', { repo, ref: 'v1' });
    await eventually(() => polls() > sent, 'the first look');
    statuses.push(status(2, 'failure'));
    assert.equal((await waiting).conclusion, 'failure');
  });

  test('a call waits 50 seconds, a task 30 minutes, and a task is kept for an hour', async (t) => {
    const { rpc, task, polls } = await start(t, [status(1, 'pending')]);
    const blocking = rpc.call('pr_build_wait', { repo, index: 1 });
    await eventually(() => polls() >= 3, 'a second poll');
    await rpc.skip(50);
    assert.equal((await blocking).timed_out, true);

    const waits = [await task('pr_build_wait', { index: 1 }), await task('pr_watch', { index: 1 })];
    await rpc.skip(28 * MINUTE);
    for (const wait of waits) assert.equal((await wait.get()).status, 'working');
    await rpc.skip(2 * MINUTE);
    for (const wait of waits) assert.equal((await wait.result()).timed_out, true);
    await rpc.skip(28 * MINUTE);
    assert.equal((await waits[0].get()).status, 'completed');
    await rpc.skip(2 * MINUTE);
    assert.match((await waits[0].ask('get')).error.message, /may have expired/);
  });

  test('a watch ends after 30 minutes without a call, and each call starts them anew', async (t) => {
    const { rpc, polls } = await start(t);
    const { watch } = await rpc.call('pr_watch', { repo, index: 1, wait_secs: 0 });
    for (let i = 0; i < 2; i++) {
      await rpc.skip(9 * MINUTE);
      await rpc.skip(19 * MINUTE);
      assert.equal((await rpc.call('pr_watch', { watch, wait_secs: 0 })).watching.length, 1);
    }
    await rpc.skip(30 * MINUTE);
    assert.match(await rpc.fail('pr_watch', { watch }), /no such watch/);
    const sent = polls();
    await rpc.skip(10 * MINUTE);
    assert.match(await rpc.fail('pr_watch', { repo }), /needs "index"/);
    assert.equal(polls(), sent);
  });

  test('a watch refuses a 101st pull request, and keeps the others', async (t) => {
    const { rpc, task } = await start(t);
    const { watch } = await rpc.call('pr_watch', { repo, index: 1, wait_secs: 0 });
    // While one call waits, others only add.
    await task('pr_watch', { watch });
    for (const index of range(100)) await rpc.call('pr_watch', { repo, index });
    assert.match(await rpc.fail('pr_watch', { repo, index: 101 }), /at most 100 pull requests/);
    assert.deepEqual(
      (await rpc.call('pr_watch', { repo, index: 100 })).watching.map((each) => each.index),
      range(100),
    );
  });

  test('a watch whose events nobody takes stops polling, and later delivers each once', async (t) => {
    const { rpc, comments, polls } = await start(t);
    const { watch } = await rpc.call('pr_watch', { repo, index: 1, wait_secs: 0 });
    comments.push(...range(600).map((id) => ({ id, body: 'x'.repeat(1900) })));
    const told = [];
    const take = async () =>
      told.push(...(await rpc.call('pr_watch', { watch, wait_secs: 0 })).events.map((each) => each.id));
    await eventually(take, 'the first events');
    const sent = polls();
    comments.push({ id: 601, body: 'During the rest' });
    for (let i = 0; i < 3; i++) await rpc.skip(5 * MINUTE);
    assert.equal(polls(), sent);
    await eventually(async () => (await take()) >= comments.length, 'every event');
    assert.deepEqual(told, range(601));
  });
});
