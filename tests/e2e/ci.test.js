import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { createRepository, createUser, lacks, plainForge } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';
import { createRunner, workflow } from '../support/runner.js';

let mcp, repository, reviewer, runner, head, build;
// Where the API takes no id for a run, this is the handle that the tools give.
let runId;
const asReviewer = (route, body) => reviewer.api('POST', `/repos/${repository.fullName}${route}`, body);

before(async () => {
  const owner = await createUser();
  [reviewer, repository] = await Promise.all([createUser(), createRepository(owner)]);
  const on = { push: { branches: ['topic'] }, workflow_dispatch: { inputs: { level: {} } } };
  repository.commit({ '.gitea/workflows/ci.yml': workflow({ build: {}, test: { needs: ['build'] } }, { on }) });
  const source = (n) => Array.from({ length: 30 }, (_, line) => `int value_${n}_${line};\n`).join('');
  head = repository.commit(Object.fromEntries([1, 2, 3, 4, 5, 6].map((n) => [`src/file${n}.c`, source(n)])), {
    branch: 'topic',
  });
  repository.push();
  [runner, mcp] = await Promise.all([
    createRunner(owner, repository),
    connect({ env: owner.env, defaults: { repo: repository.fullName } }),
  ]);
  build = await runner.take();
  const body = 'Adds values.\n<!-- template -->\n<details><summary>Log</summary>\nnoise\n</details>';
  await eventually(
    async () =>
      (await repository.api.raw('POST', '/pulls', { title: 'Add values', head: 'topic', base: 'main', body }))
        .status === 201,
  );
});
after(() => mcp.close());

test('a wait that runs out gives the pending snapshot, and one that sees a failure ends', async () => {
  const pending = await mcp.call('pr_build_wait', { index: 1, timeout_secs: 0 });
  assert.deepEqual(
    [pending.conclusion, pending.terminal, pending.timed_out, pending.sha],
    ['pending', false, true, head],
  );

  let polled;
  const progress = new Promise((resolve) => (polled = resolve));
  const waiting = mcp.call('pr_build_wait', { index: 1 }, { onprogress: polled });
  assert.match((await progress).message, /0 of 2 checks/);
  await build.upload('report', 'zip bytes');
  await build.finish('success');
  await (await runner.take()).finish('failure', ['not ok']);
  const failed = await waiting;
  assert.deepEqual(
    [failed.conclusion, failed.terminal, failed.counts],
    ['failure', true, { total: 2, pass: 1, fail: 1 }],
  );
  runId = failed.failing[0].run_id;
  assert.equal(failed.failing[0].name, 'ci / test (push)');
  assert.match(failed.failing[0].url, /^http.*\/actions\/runs\/1\/jobs\/1$/);
  assert.equal((await mcp.call('build_status', { ref: 'topic' })).conclusion, 'failure');
});

test('runs are listed, read and watched', { skip: lacks('GET ~/actions/runs') }, async () => {
  const [run] = (await mcp.call('list_action_runs', { status: 'failure', branch: 'topic', head_sha: head.slice(0, 8) }))
    .items;
  assert.deepEqual([run.id, run.workflow, run.status, run.conclusion], [build.runId, 'ci.yml', 'completed', 'failure']);
  assert.equal((await mcp.call('list_action_runs', { status: 'success' })).count, 0);
  assert.equal((await mcp.call('get_action_run', { run_id: run.id })).head_sha, head);
  const watched = await mcp.call('build_watch', { run_id: run.id });
  assert.deepEqual([watched.conclusion, watched.sha], ['failure', head]);
  assert.deepEqual(
    (await mcp.call('build_status', { ref: 'topic' })).runs.map(({ id }) => id),
    [run.id],
  );
});

test("a run's jobs are listed and read, and a watch names the one that failed", async () => {
  const jobs = await mcp.all('list_action_run_jobs', { run_id: runId, limit: 1 });
  assert.deepEqual(jobs.map((job) => `${job.name} ${job.conclusion}`).sort(), ['build success', 'test failure']);
  assert.match(await mcp.fail('list_action_run_jobs', { run_id: 99999999 }), /run 99999999|needs Forgejo 12/);
  assert.equal((await mcp.call('get_action_run', { run_id: runId })).head_sha, head);
  assert.equal((await mcp.call('get_action_job', { job_id: jobs[0].id })).name, jobs[0].name);
  assert.deepEqual(
    (await mcp.call('build_watch', { run_id: runId })).failing.map(({ name }) => name),
    ['test'],
  );
});

test('artifacts are listed', async () => {
  const listed = async (args) =>
    (await mcp.call('list_action_artifacts', args)).items.map((each) => [each.name, each.run_id]);
  assert.deepEqual(await listed({ run_id: runId }), [['report', runId]]);
  if (lacks('GET ~/actions/artifacts'))
    assert.match(await mcp.fail('list_action_artifacts'), /needs Forgejo 16.*Give run_id/);
  else assert.deepEqual(await listed(), [['report', runId]]);
});

test('a forge that cannot rerun says so', async () => {
  const expected = { gitea: /needs Gitea 1\.26/, forgejo: /Forgejo .*cannot/ }[plainForge.kind];
  assert.match(await mcp.fail('rerun_action_run', { run_id: build.runId }), expected);
});

test('statuses are posted and listed, and the latest of a context counts', async () => {
  await mcp.call('create_commit_status', { sha: 'main', state: 'failure', context: 'lint' });
  await mcp.call('create_commit_status', { sha: 'main', state: 'success', context: 'lint', description: 'Clean' });
  assert.equal((await repository.api('GET', '/commits/main/status')).statuses[0].description, 'Clean');
  assert.deepEqual(
    (await mcp.all('list_commit_statuses', { ref: 'main', limit: 1 })).map((each) => each.status),
    ['success', 'failure'],
  );
  assert.equal((await mcp.call('list_commit_statuses', { ref: 'main', state: 'failure' })).count, 1);
  assert.equal((await mcp.call('get_commit_status', { ref: 'main' })).conclusion, 'success');
  assert.match(await mcp.fail('get_commit_status', { ref: 'nosuch' }), /nosuch/);
});

test('a dispatched run is found, and keeps its commit from being green though it posts no status', async (t) => {
  assert.deepEqual((await mcp.call('list_workflows')).items, [
    {
      workflow: 'ci.yml',
      path: '.gitea/workflows/ci.yml',
      name: 'ci',
      on: ['push', 'workflow_dispatch'],
      inputs: [{ name: 'level' }],
    },
  ]);
  const started = await mcp.call('dispatch_workflow', { workflow: '.gitea/workflows/ci.yml', inputs: { level: 3 } });
  await t.test('while it is queued', { skip: lacks('GET ~/actions/runs') }, async () => {
    const status = await mcp.call('build_status');
    assert.deepEqual([status.conclusion, status.pending], ['pending', ['ci.yml (workflow_dispatch)']]);
  });
  const job = await runner.take();
  assert.deepEqual(
    [job.runNumber, job.event, job.payload.inputs],
    [started.run_number, 'workflow_dispatch', { level: '3' }],
  );
  assert.equal((await mcp.call('get_action_run', { run_id: started.run_id })).run_number, job.runNumber);
  assert.equal((await mcp.call('build_status')).conclusion, 'pending');
});

test('a watch tells what reviewers say, once, and the context holds it all', async () => {
  const { watch, watching } = await mcp.call('pr_watch', { index: 1, wait_secs: 0 });
  assert.deepEqual(watching, [{ repo: repository.fullName, index: 1, checks: 'failure' }]);
  await asReviewer('/issues/1/comments', { body: 'Why?<!-- bot -->' });
  await asReviewer('/pulls/1/reviews', {
    event: 'REQUEST_CHANGES',
    body: 'Not yet',
    comments: [{ path: 'src/file1.c', new_position: 2, body: 'Rename' }],
  });
  await asReviewer('/pulls/1/reviews', {
    event: 'COMMENT',
    comments: [{ path: 'src/file1.c', new_position: 2, body: 'And document' }],
  });

  const { events } = await mcp.call('pr_watch', { repo: undefined, watch, wait_secs: 10 });
  assert.deepEqual(events.map((each) => `${each.event} ${each.body}`).sort(), [
    'comment And document',
    'comment Rename',
    'comment Why?',
    'review Not yet',
  ]);

  const { header, text, blocks } = await mcp.read('get_pull_request_context', { index: 1 });
  assert.equal(text, await repository.api('GET', '/pulls/1.diff'));
  assert.ok(Buffer.byteLength(blocks[0].text) <= 6000);
  assert.deepEqual(
    [header.head_sha, header.body, header.checks.conclusion, header.more],
    [head, 'Adds values.\n\n[collapsed: Log]', 'failure', undefined],
  );
  assert.deepEqual(
    header.reviews.map((each) => [each.user, each.state]),
    [[reviewer.name, 'REQUEST_CHANGES']],
  );
  const comments = ['Rename', 'And document'].map((body) => ({ user: reviewer.name, body, outsider: true }));
  assert.deepEqual(
    header.threads.map(({ path, line, resolved, comments }) => ({ path, line, resolved, comments })),
    [{ path: 'src/file1.c', line: 2, resolved: false, comments }],
  );
  assert.deepEqual(
    header.conversation.map((each) => each.body),
    ['Why?', 'Not yet'],
  );
  assert.equal(header.files.length, 6);
});

/** A repository whose only workflow is started by hand, with a runner and a session. */
async function withManualWorkflow(t, options) {
  const owner = await createUser();
  const files = { '.gitea/workflows/deploy.yml': workflow(['deploy'], { on: 'workflow_dispatch' }) };
  const repository = await createRepository(owner, { files, ...options });
  const runner = await createRunner(owner, repository);
  return { repository, runner, mcp: await connect({ t, env: owner.env, defaults: { repo: repository.fullName } }) };
}

test('nothing is dispatched where Actions are off', async (t) => {
  const { repository, runner, mcp } = await withManualWorkflow(t);
  await repository.api('PATCH', '', { has_actions: false });
  for (const ref of [undefined, 'main'])
    assert.match(await mcp.fail('dispatch_workflow', { workflow: 'deploy.yml', ref }), /Actions are off/);
  await repository.api('PATCH', '', { has_actions: true });
  await mcp.call('dispatch_workflow', { workflow: 'deploy.yml' });
  assert.equal((await runner.take()).runNumber, 1);
});

test('a dispatch in a private repository answers with a way to follow its run', async (t) => {
  const { runner, mcp } = await withManualWorkflow(t, { private: true });
  const { run_id, run_number, ref, note } = await mcp.call('dispatch_workflow', { workflow: 'deploy.yml' });
  await (await runner.take()).finish('failure');
  if (!run_id) {
    assert.match(note, /list_action_runs.*build_watch by ref/);
    assert.equal((await mcp.call('list_action_runs')).items[0].run_number, run_number);
  }
  assert.equal((await mcp.call('build_status', run_id ? { run_id } : { ref })).conclusion, 'failure');
});
