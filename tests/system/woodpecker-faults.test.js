// Woodpecker and its forge, both as stand-ins.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { giteaActions, HEAD, status } from '../support/gitea-actions.js';
import { serve } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { woodpeckerStandIn } from '../support/woodpecker.js';

const LINES = ['+ make', '', 'a.c:2:1: error: no such type', 'done'];
const CI_TOKEN = 'woodpecker-token-0123456789';

async function start(t, { ci, connection } = {}) {
  const [forge, woodpecker] = [await giteaActions('1.25.5'), await woodpeckerStandIn(HEAD)];
  const post = (target_url, more) =>
    (forge.data.statuses = [status(1, 'ci/woodpecker/pr/test', 'failure', { target_url, ...more })]);
  post(`${woodpecker.url}/repos/5/pipeline/3/1`);
  woodpecker.data.logs = [LINES];
  const config = { connections: { forge: { ...forge.connection, ci: { url: woodpecker.url, ...ci }, ...connection } } };
  const mcp = await connect({ t, env: { CI_TOKEN }, config, defaults: { repo: 'acme/app' } });
  const failure = async () => (await mcp.call('explain_ci_failure', { index: 1 })).failures[0];
  return { forge, woodpecker, mcp, post, failure };
}

test("a step's log is explained, read and searched, and Woodpecker never gets the forge's token", async (t) => {
  const { forge, woodpecker, mcp, failure } = await start(t);
  forge.data.baseStatuses = [status(1, 'ci/woodpecker/push/test', 'failure')];
  const { name, job_id, on_base, log_lines } = await failure();
  assert.deepEqual([name, on_base, log_lines], ['test / check', 'failure', 4]);
  assert.equal((await mcp.read('get_action_job_logs', { job_id })).text, `${LINES.join('\n')}\n`);
  assert.equal((await mcp.read('get_action_job_logs', { job_id, grep: 'error', context: 0 })).text, `3:${LINES[2]}\n`);
  woodpecker.data.logs = [];
  assert.match(await mcp.fail('get_action_job_logs', { job_id }), /has no log/);
  assert.ok(woodpecker.requests.every(({ headers }) => !headers.authorization));
});

test('a slow pattern that pauses the reading finds the same lines', async (t) => {
  const { woodpecker, mcp, failure } = await start(t);
  const { job_id } = await failure();
  woodpecker.data.logs = [Array.from({ length: 40 }, (_, i) => `${'word '.repeat(4000)}${i % 13 ? '' : 'call('}`)];
  const { text } = await mcp.read('get_action_job_logs', { job_id, grep: '\\w+\\(', context: 0 });
  assert.deepEqual(text.match(/^\d+(?=:)/gm), ['1', '14', '27', '40']);
});

test('a log that is still arriving is waited for', async (t) => {
  const { woodpecker, failure } = await start(t);
  woodpecker.data.pipeline.workflows[0].children[1].finished = Math.floor(Date.now() / 1000);
  woodpecker.data.logs = [undefined, LINES.slice(0, 1), LINES];
  assert.equal((await failure()).log_lines, 4);
});

test('a link to another server, repository or commit is not followed', async (t) => {
  const { woodpecker, post, failure } = await start(t);
  const elsewhere = await serve((_, response) => response.end());
  post(`${elsewhere.url}/repos/5/pipeline/3/1`);
  assert.match((await failure()).note, /only from the server that/);
  assert.deepEqual([elsewhere.requests, woodpecker.requests], [[], []]);
  post(`${woodpecker.url}/repos/6/pipeline/3/1`);
  assert.match((await failure()).note, /another repository or commit/);
  post(`${woodpecker.url}/repos/5/pipeline/3/1`);
  woodpecker.data.pipeline.commit = 'c'.repeat(40);
  assert.match((await failure()).note, /another repository or commit/);
  assert.ok(woodpecker.requests.every(({ path }) => !/logs|repos\/6/.test(path)));
});

test('a private repository needs the token, which goes only to Woodpecker and is never shown', async (t) => {
  const without = await start(t);
  without.woodpecker.data.token = CI_TOKEN;
  assert.match((await without.failure()).note, /needs a valid Woodpecker token/);

  const { forge, woodpecker, mcp } = await start(t, { ci: { tokenEnv: 'CI_TOKEN' } });
  Object.assign(woodpecker.data, { token: CI_TOKEN, logs: [[`error: ${CI_TOKEN} was refused`]] });
  assert.match((await mcp.read('explain_ci_failure', { index: 1 })).text, /error: \[redacted\] was refused/);
  assert.ok(forge.requests.every(({ headers }) => !headers.authorization?.includes(CI_TOKEN)));
});

test('a pipeline is run again and cancelled, unless the connection is read-only', async (t) => {
  const { forge, woodpecker, mcp, post, failure } = await start(t);
  const { run_id, job_id } = await failure();
  assert.match(await mcp.fail('cancel_action_run', { run_id }), /already finished/);
  assert.match(await mcp.fail('rerun_action_job', { job_id }), /only whole pipelines/);
  assert.notEqual((await mcp.call('rerun_action_run', { run_id })).run_id, run_id);
  woodpecker.data.pipeline.status = 'running';
  await mcp.call('cancel_action_run', { run_id });
  assert.deepEqual(
    woodpecker.requests.filter(({ method }) => method === 'POST').map(({ path }) => path),
    ['/api/repos/5/pipelines/3', '/api/repos/5/pipelines/3/cancel'],
  );
  post(`${woodpecker.url}/repos/5/pipeline/3/1`, { description: 'Pipeline was canceled' });
  assert.equal((await mcp.call('build_status', { ref: 'topic' })).conclusion, 'cancelled');
  forge.data.statuses[0].status = 'pending';
  assert.equal((await mcp.call('build_status', { ref: 'topic' })).conclusion, 'pending');
  woodpecker.data.pipeline.status = 'canceled';
  assert.equal((await mcp.call('build_status', { ref: 'topic' })).conclusion, 'cancelled', 'before it started');

  const guarded = await start(t, { connection: { readOnly: true } });
  assert.match(await guarded.mcp.fail('rerun_action_run', { run_id }), /read-only/);
  assert.deepEqual(guarded.woodpecker.requests, []);
});
