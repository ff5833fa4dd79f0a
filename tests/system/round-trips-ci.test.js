// How many round trips in series each CI tool takes on a warm server.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { createRepository, createUser, isForgejo, lacks, plainForge } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';
import { countRoundTrips } from '../support/round-trips.js';
import { createRunner, workflow } from '../support/runner.js';

let proxy, mcp, visitor, ids;

before(async () => {
  const owner = await createUser();
  const repository = await createRepository(owner);
  const on = { push: { branches: ['topic'] }, workflow_dispatch: {} };
  const base = repository.commit({ '.gitea/workflows/ci.yml': workflow(['test'], { on }) });
  const many = repository.commit({ a: '1' }, { branch: 'many' });
  repository.commit({ b: '1' }, { branch: 'topic' });
  repository.push();
  await (await (await createRunner(owner, repository)).take()).finish('failure', ['error: no']);
  await eventually(() =>
    repository.api('POST', '/pulls', { title: 'Topic', head: 'topic', base: 'main' }).catch(() => {}),
  );
  await repository.api('POST', `/statuses/${base}`, { context: 'lint', state: 'success' });
  for (let i = 0; i < 300; i++)
    await repository.api('POST', `/statuses/${many}`, { context: `check ${i}`, state: 'success' });
  proxy = await countRoundTrips(plainForge);
  const session = ({ env }) =>
    connect({ env: { ...env, FORGEJO_BASE_URL: proxy.url }, defaults: { repo: repository.fullName } });
  [mcp, visitor] = [await session(owner), await session(await createUser())];
  await visitor.call('build_status');
  [ids] = (await mcp.call('explain_ci_failure', { index: 1 })).failures;
});
after(() => Promise.all([mcp.close(), visitor.close()]));

async function assertTrips(most, tool, args, session = mcp) {
  const { inSeries, trace, result } = await proxy.count(() => session.call(tool, args));
  assert.ok(inSeries <= most, `${tool} took ${inSeries}, not ${most}:\n${trace}`);
  return result;
}

test('the verdict on 300 statuses takes 3, whoever asks', async () => {
  for (const session of [mcp, visitor])
    assert.equal((await assertTrips(3, 'get_commit_status', { ref: 'many' }, session)).counts.pass, 300);
});

test('a verdict takes 2', async () => {
  await assertTrips(2, 'get_commit_status', { ref: 'topic' });
  await assertTrips(2, 'build_status', { ref: 'topic' });
  await assertTrips(2, 'build_watch', { ref: 'topic', wait_secs: 0 });
  await assertTrips(2, 'pr_build_wait', { index: 1 });
});

test('runs, jobs and logs take 1 through the API, and up to 3 through the web pages', async () => {
  const { run_id, job_id } = ids;
  const isOld = isForgejo() && !isForgejo(12);
  await assertTrips(1, 'list_action_runs');
  await assertTrips(isOld ? 2 : 1, 'get_action_run', { run_id });
  await assertTrips(lacks('GET ~/actions/runs/{id}/jobs') ? 2 : 1, 'list_action_run_jobs', { run_id });
  await assertTrips(lacks('GET ~/actions/artifacts') ? 2 : 1, 'list_action_artifacts', { run_id });
  await assertTrips(isOld ? 2 : 1, 'get_action_job', { job_id });
  await assertTrips(isOld ? 3 : lacks('GET ~/actions/jobs/{id}/logs') ? 2 : 1, 'get_action_job_logs', { job_id });
});

test('an explanation takes 4: the commit, its checks, the jobs, their logs', () =>
  assertTrips(4, 'explain_ci_failure', { index: 1 }));

test('statuses and workflows', async () => {
  await assertTrips(2, 'list_commit_statuses', { ref: 'topic' });
  await assertTrips(2, 'create_commit_status', { sha: 'main', state: 'success', context: 'docs' });
  await assertTrips(2, 'list_workflows', { ref: 'topic' });
  await assertTrips(isForgejo() ? 3 : 4, 'dispatch_workflow', { workflow: 'ci.yml' });
});
