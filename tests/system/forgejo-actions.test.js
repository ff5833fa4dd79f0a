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
  assert.match(await mcp.fail('get_action_job', { job_id: 11 }), /cannot read a job/);
  assert.match(await mcp.fail('rerun_action_job', { job_id: 11 }), /cannot rerun a job/);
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

for (const version of ['11.0.3', '15.0.3', '16.0.0-dev']) {
  test(`Forgejo ${version} gives jobs and logs through its web pages, and the link where those refuse`, async (t) => {
    const { forge, mcp } = await start(t, version);
    const [{ run_id, job_id }] = (await mcp.call('build_status', { ref: 'main' })).failing;
    assert.match((await mcp.read('explain_ci_failure', { ref: 'main' })).text, /test\.c:1:1: error: in attempt 2/);
    assert.match((await mcp.read('get_action_job_logs', { job_id })).text, /^test\.c.*attempt 2/);
    assert.equal((await mcp.call('list_action_run_jobs', { run_id })).items[1].id, job_id);
    assert.equal((await mcp.call('get_action_job', { job_id })).name, 'test');
    assert.equal((await mcp.call('build_watch', { run_id })).failing[0].name, 'test');
    const [artifact] = (await mcp.call('list_action_artifacts', { run_id })).items;
    assert.equal(artifact.name, 'report');
    assert.match((await mcp.read('get_action_artifact', { id: artifact.id })).text, /3 passed/);
    assert.match(await mcp.fail('get_action_job_logs', { job_id: job_id + 5 }), /no job/);

    forge.data.isPrivate = true;
    const refusal =
      /needs Forgejo 16.*only in a public repository.*Open http:\S+\/acme\/app\/actions\/runs\/1\/jobs\/1$/;
    assert.match(await mcp.fail('get_action_job_logs', { job_id }), refusal);
    assert.match((await mcp.call('explain_ci_failure', { ref: 'main' })).failures[0].note, refusal);
    assert.match(await mcp.fail('get_action_job_logs', { job_id }), /cannot read a job's log/);
    assert.match(await mcp.fail('get_action_job', { job_id }), /cannot read a job\./);
    for (const tool of ['get_action_run', 'list_action_run_jobs', 'list_action_artifacts', 'build_status'])
      assert.doesNotMatch(await mcp.fail(tool, { run_id: 1000000010000 }), /job's log/, tool);
  });

  test(`Forgejo ${version} leaves the statuses of a replaced run pending, but the verdict is cancelled`, async (t) => {
    const { forge, mcp } = await start(t, version);
    forge.runs[1].status = 'cancelled';
    forge.data.tasks = [];
    for (const status of forge.data.statuses) status.status = 'pending';
    assert.equal((await mcp.call('build_status', { ref: SHA })).conclusion, 'cancelled');
    forge.data.isPrivate = true;
    const { conclusion, limited } = await mcp.call('build_status', { ref: SHA });
    assert.deepEqual(
      [conclusion, /may be cancelled/.test(limited)],
      version.startsWith('11') ? ['pending', true] : ['cancelled', false],
    );
  });
}

test("on Forgejo 11, a queued workflow does not hide behind another's status", async (t) => {
  const { forge, mcp } = await start(t, '11.0.3');
  const { data, runs } = forge;
  const nameless = (on) => `on: ${on}\njobs:\n  t: {}\n`;
  const conclusion = async () => (await mcp.call('build_status', { ref: 'main' })).conclusion;
  data.statuses = [{ ...data.statuses[0], context: '/ t (push)' }];
  data.tasks = [{ ...data.tasks[0], name: 't', status: 'success', event: 'push', workflow_id: 'a.yml' }];
  data.workflows = { 'a.yml': nameless('push'), 'b.yml': nameless('{push: {paths: [docs]}}') };
  assert.equal(await conclusion(), 'success', 'the next run is of another commit');
  Object.assign(runs[0], { commit_sha: SHA, status: 'waiting' });
  assert.equal(await conclusion(), 'pending');
  data.isPrivate = true;
  assert.equal(await conclusion(), 'unknown');
  data.workflows['b.yml'] = nameless('push');
  assert.equal(await conclusion(), 'pending');
  data.workflows['b.yml'] = `name: other\n${nameless('push')}`;
  assert.equal(await conclusion(), 'success');
});

test('Forgejo 11 lists started jobs in place of runs, and says so', async (t) => {
  const { mcp, conforms } = await start(t, '11.0.3');
  const page = await mcp.call('list_action_runs');
  assert.match(page.limited, /needs Forgejo 12.*not runs/);
  assert.deepEqual(page.items, [
    { name: 'test', run_id: 1000000010000, run_number: 1, status: 'in_progress', head_sha: SHA },
  ]);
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

test('after a transfer, Forgejo 15 lists no earlier run, and a failed dispatched one is found all the same', async (t) => {
  const { forge, mcp } = await start(t, '15.0.3');
  const job = { id: 7, name: 'deploy', run_number: 1, status: 'failure', event: 'workflow_dispatch', head_sha: SHA };
  Object.assign(forge.data, { wasTransferred: true, statuses: [{ id: 1, context: 'lint', status: 'success' }] });
  forge.data.tasks = [job];
  assert.equal((await mcp.call('build_status', { ref: SHA })).conclusion, 'failure');
  const { items, limited } = await mcp.call('list_action_runs');
  assert.equal(items.length, 1);
  assert.match(limited, /before the repository's transfer/);

  forge.data.tasks = [{ ...job, head_sha: 'b'.repeat(40) }];
  const status = await mcp.call('build_status', { ref: SHA });
  assert.deepEqual([status.conclusion, status.limited], ['success', undefined]);
  assert.equal((await mcp.call('list_action_runs', { head_sha: SHA })).limited, undefined);
});

test("Forgejo 15 serves an artifact by its run's id, which a transfer hides", async (t) => {
  const { forge, mcp } = await start(t, '15.0.3');
  const byNumber = 1000000010000;
  const listed = async (run_id) =>
    (await mcp.all('list_action_artifacts', { run_id, fields: ['id', 'archive_download_url'] }))[0];
  for (const run of [101, byNumber])
    assert.equal((await listed(run)).archive_download_url, `${forge.url}/acme/app/actions/runs/101/artifacts/report`);

  forge.data.wasTransferred = true;
  const { id, archive_download_url } = await listed(byNumber);
  assert.equal(archive_download_url, undefined);
  assert.match(await mcp.fail('get_action_artifact', { id }), /transfer\. Open http:\S+\/actions\/runs\/1$/);
});

test('Forgejo 15 has no page for an attempt in which the job never started', async (t) => {
  const { forge, mcp } = await start(t, '15.0.3');
  forge.data.attempts = [4, 3];
  const [{ job_id }] = (await mcp.call('build_status', { ref: 'main' })).failing;
  assert.match((await mcp.read('get_action_job_logs', { job_id })).text, /in attempt 4/);
  assert.equal((await mcp.call('list_action_run_jobs', { run_id: 101 })).count, 2);

  forge.data.attempts = [];
  assert.match(await mcp.fail('get_action_job_logs', { job_id }), /500/);
});

for (const version of ['15.0.3', '16.0.1']) {
  test(`on Forgejo ${version}, a run that awaits approval says so, and so does its verdict`, async (t) => {
    const { forge, mcp } = await start(t, version);
    const held = Object.assign(forge.runs[1], { status: 'waiting', need_approval: true });
    for (const job of forge.jobs) job.status = 'blocked';
    for (const status of forge.data.statuses) status.status = 'pending';
    const flags = async () => (await mcp.all('list_action_runs')).map((run) => run.needs_approval);
    assert.deepEqual(await flags(), [undefined, true]);
    for (const target of [{ ref: 'main' }, { run_id: 101 }]) {
      const { conclusion, needs_approval, runs } = await mcp.call('build_status', target);
      assert.deepEqual([conclusion, runs[0].needs_approval], ['pending', true]);
      assert.match(needs_approval, /until a maintainer approves/);
    }
    held.status = 'cancelled';
    assert.deepEqual(await flags(), [undefined, undefined]);
    assert.equal((await mcp.call('build_status', { ref: 'main' })).needs_approval, undefined);
  });
}

test('Forgejo 11 would take a dispatch where Actions are off, so none is sent', async (t) => {
  const { forge, mcp } = await start(t, '11.0.3');
  forge.data.hasActions = false;
  for (const ref of [undefined, 'main'])
    assert.match(await mcp.fail('dispatch_workflow', { workflow: 'ci.yml', ref }), /Actions are off/);
  assert.ok(forge.requests.every(({ method }) => method === 'GET'));
});

test('on Forgejo 11, a dispatch gives a run_id only in a public repository', async (t) => {
  const { forge, mcp } = await start(t, '11.0.3');
  const dispatch = () => mcp.call('dispatch_workflow', { workflow: 'ci.yml' });
  assert.equal((await dispatch()).run_id, 1000000030000);
  forge.data.isPrivate = true;
  const { run_id, run_number, html_url, note } = await dispatch();
  assert.deepEqual([run_id, run_number, html_url], [undefined, 3, `${forge.url}/acme/app/actions/runs/3`]);
  assert.match(note, /build_watch by ref/);
});
