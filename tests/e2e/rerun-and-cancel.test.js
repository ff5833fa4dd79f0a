// Gitea 1.25 can neither cancel nor rerun, and no Forgejo can rerun, so these use a stand-in for a newer Gitea.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { giteaActions, job, run } from '../support/gitea-actions.js';
import { connect } from '../support/mcp.js';

test('runs are cancelled and run again', async (t) => {
  const { data, env } = await giteaActions('1.28.0');
  data.runs = [run(102, 'ci.yml', 'in_progress'), run(101, 'ci.yml', 'failure')];
  data.jobs = [job(11, 101, 'build', 'success'), job(12, 101, 'test', 'failure'), job(13, 102, 'build', 'in_progress')];
  const mcp = await connect({ t, env, defaults: { repo: 'acme/app' } });
  const states = () => data.jobs.map((each) => each.conclusion ?? each.status);

  assert.match(await mcp.fail('cancel_action_run', { run_id: 101 }), /already finished \(failure\)/);
  assert.deepEqual(states(), ['success', 'failure', 'in_progress']);
  await mcp.call('cancel_action_run', { run_id: 102 });
  assert.equal((await mcp.call('build_status', { run_id: 102 })).conclusion, 'cancelled');

  assert.equal((await mcp.call('rerun_action_job', { job_id: 12 })).run_id, 101);
  assert.deepEqual(states(), ['success', 'queued', 'cancelled']);
  assert.equal((await mcp.call('get_action_job', { job_id: 12 })).status, 'queued');
  await mcp.call('rerun_action_run', { run_id: 102 });
  assert.deepEqual(states(), ['success', 'queued', 'queued']);
});
