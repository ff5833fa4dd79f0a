// Gitea 1.25 can neither cancel nor rerun, so these use a stand-in.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { forgejoActions } from '../support/forgejo-actions.js';
import { connect } from '../support/mcp.js';

test('runs are cancelled and run again on Forgejo 17', async (t) => {
  const forge = await forgejoActions('17.0.0');
  const mcp = await connect({ t, env: forge.env, defaults: { repo: 'acme/app' } });
  const states = () => forge.jobs.map((job) => job.status);

  assert.match(await mcp.fail('cancel_action_run', { run_id: 101 }), /already finished \(failure\)/);
  assert.deepEqual(states(), ['success', 'failure', 'running', 'blocked']);
  await mcp.call('cancel_action_run', { run_id: 102 });
  assert.equal((await mcp.call('build_status', { run_id: 102 })).conclusion, 'cancelled');

  assert.equal((await mcp.call('rerun_action_job', { job_id: 12 })).run_id, 101);
  assert.deepEqual(states(), ['success', 'waiting', 'cancelled', 'cancelled']);
  assert.equal((await mcp.call('get_action_job', { job_id: 12 })).status, 'queued');
  await mcp.call('rerun_action_run', { run_id: 102 });
  assert.deepEqual(states(), ['success', 'waiting', 'waiting', 'waiting']);
});
