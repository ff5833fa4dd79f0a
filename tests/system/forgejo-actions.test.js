import assert from 'node:assert/strict';
import { test } from 'node:test';
import { forgejoActions, SHA } from '../support/forgejo-actions.js';
import { connect } from '../support/mcp.js';
import { exchangeProblems, withoutSpecs } from '../support/specs.js';

async function start(t, version) {
  const forge = await forgejoActions(version);
  const mcp = await connect({ t, env: forge.env, defaults: { repo: 'acme/app' } });
  const conforms = () =>
    t.test('requests and replies follow the API description', { skip: withoutSpecs }, () => {
      assert.ok(forge.exchanges.length > 0);
      assert.deepEqual(
        forge.exchanges.flatMap(({ request, reply, status }) =>
          exchangeProblems(`forgejo-${version}`, request, reply, status),
        ),
        [],
      );
    });
  return { forge, mcp, conforms };
}

test("Forgejo 16's runs, jobs and artifacts come in the common vocabulary", async (t) => {
  const { forge, mcp, conforms } = await start(t, '16.0.1');
  const ids = async (filter) => (await mcp.all('list_action_runs', { ...filter, limit: 1 })).map((run) => run.id);
  assert.deepEqual(await ids({}), [102, 101]);
  assert.deepEqual(await ids({ status: 'in_progress' }), [102]);
  assert.deepEqual(await ids({ status: 'completed' }), [101]);
  assert.deepEqual(await ids({ branch: 'main' }), [101], 'a filter that the server ignores is applied all the same');
  assert.deepEqual(await mcp.call('get_action_run', { run_id: 101 }), {
    id: 101,
    run_number: 1,
    display_title: 'Add things',
    workflow: 'ci.yml',
    event: 'push',
    status: 'completed',
    conclusion: 'failure',
    head_branch: 'main',
    head_sha: SHA,
    started_at: '2026-01-01T10:00:00Z',
    completed_at: '2026-01-01T10:01:00Z',
    actor: 'alice',
    html_url: 'https://forge.example/acme/app/actions/runs/1',
  });
  assert.deepEqual(
    (await mcp.all('list_action_run_jobs', { run_id: 102, limit: 1 })).map((job) => job.status),
    ['in_progress', 'waiting'],
  );
  assert.deepEqual((await mcp.call('list_action_artifacts', { run_id: 101 })).items, [
    { id: 5, name: 'report', run_id: 101, size_in_bytes: 9 },
  ]);
  assert.equal((await mcp.call('list_action_artifacts')).count, 1);
  assert.equal((await mcp.call('build_status', { ref: 'main' })).runs[0].id, 101);
  const { header, text } = await mcp.read('explain_ci_failure', { ref: 'main' });
  assert.deepEqual(
    header.failures.map((each) => each.job_id),
    [12],
  );
  assert.match(text, /no such type/);

  assert.equal((await mcp.call('dispatch_workflow', { workflow: 'ci.yml', inputs: { level: 3 } })).run_id, 103);
  assert.deepEqual(forge.requests.at(-1).json, {
    ref: 'refs/heads/main',
    inputs: { level: '3' },
    return_run_info: true,
  });
  assert.match(
    await mcp.fail('dispatch_workflow', { workflow: 'ci.yml', inputs: { level: [3] } }),
    /input "level" must be/,
  );
  await mcp.call('cancel_action_run', { run_id: 102 });
  assert.equal(forge.runs[0].status, 'cancelled');
  assert.match(await mcp.fail('get_action_job', { job_id: 11 }), /needs Forgejo 17/);
  assert.match(await mcp.fail('rerun_action_job', { job_id: 11 }), /needs Forgejo 17/);
  await conforms();
});

test('a run that is done while a job waits is not green', async (t) => {
  const { forge, mcp } = await start(t, '16.0.1');
  forge.runs[0].status = forge.jobs[2].status = 'success';
  assert.equal((await mcp.call('build_status', { run_id: 102 })).conclusion, 'pending');
  forge.runs[0].status = 'running';
  forge.jobs[3].status = 'success';
  assert.equal((await mcp.call('build_status', { run_id: 102 })).conclusion, 'pending');
  forge.runs[0].status = 'success';
  assert.equal((await mcp.call('build_watch', { run_id: 102 })).conclusion, 'success');
});

test('Forgejo 15 judges a run without its jobs', async (t) => {
  const { mcp, conforms } = await start(t, '15.0.3');
  assert.equal((await mcp.call('build_watch', { run_id: 101 })).conclusion, 'failure');
  assert.equal((await mcp.call('list_action_runs', { branch: 'topic' })).count, 1);
  assert.match(await mcp.fail('list_action_run_jobs', { run_id: 101 }), /Forgejo 15\.0\.3.*needs Forgejo 16/);
  await conforms();
});

test('Forgejo 11 lists started jobs in place of runs, and says so', async (t) => {
  const { mcp, conforms } = await start(t, '11.0.3');
  const page = await mcp.call('list_action_runs');
  assert.match(page.limited, /needs Forgejo 12.*not runs/);
  assert.deepEqual(page.items, [{ name: 'test', run_number: 1, status: 'in_progress', head_sha: SHA }]);
  assert.equal((await mcp.call('build_status', { ref: 'main' })).conclusion, 'failure');
  await mcp.call('dispatch_workflow', { workflow: 'ci.yml', ref: 'main' });
  await conforms();
});

test('a true boolean input is sent as "on" only to the versions that need it', async (t) => {
  for (const [version, sent] of [
    ['11.0.3', 'on'],
    ['15.0.3', 'true'],
  ]) {
    const { forge, mcp } = await start(t, version);
    await mcp.call('dispatch_workflow', { workflow: 'ci.yml', inputs: { dry_run: true, level: true } });
    assert.deepEqual(forge.requests.at(-1).json.inputs, { dry_run: sent, level: 'true' });
  }
});
