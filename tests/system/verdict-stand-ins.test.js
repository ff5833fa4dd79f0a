// Verdicts on forges that are not at hand: newer Giteas, GitHub and GitLab.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as gitea from '../support/gitea-actions.js';
import * as hub from '../support/github.js';
import * as lab from '../support/gitlab.js';
import { replyJson } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { sha } from '../support/rest-stand-in.js';

async function open(t, forge) {
  const mcp = await connect({
    t,
    config: { connections: { forge: forge.connection } },
    defaults: { repo: forge.repo ?? 'acme/app' },
  });
  /** The verdict on `topic`, or on a pull request, after these changes to the data. */
  const verdict = (changes, index) => {
    Object.assign(forge.data, changes);
    return index ? mcp.call('pr_build_wait', { index, timeout_secs: 0 }) : mcp.call('build_status', { ref: 'topic' });
  };
  const refuse = (ending, message, code = 403, headers = {}) =>
    (forge.intercept = ({ path }, response) =>
      path.endsWith(ending) && (replyJson(response, { message }, code, headers), true));
  return { forge, mcp, verdict, refuse };
}
const summary = ({ conclusion, failing = [] }) => [conclusion, ...failing.map(({ name }) => name)].join(' ');

/** A row of the list of started jobs, from run 9. It ran for half of that minute. */
const startedJob = (status, minute, more) => ({
  name: 'test',
  run_number: 9,
  workflow_id: 'ci.yml',
  event: 'push',
  head_sha: gitea.HEAD,
  status,
  run_started_at: `2026-01-01T00:0${minute}:00Z`,
  updated_at: `2026-01-01T00:0${minute}:30Z`,
  ...more,
});

test('Gitea 1.27: namesakes, cancelled jobs, continue-on-error, and links that hold ids', async (t) => {
  const { mcp, verdict } = await open(t, await gitea.giteaActions('1.27.0'));
  const ofJob = (id, runId, state, description) =>
    gitea.status(id, 'ci / test (push)', state, {
      description,
      target_url: `/acme/app/actions/runs/${runId}/jobs/${id}`,
    });
  const namesakes = await verdict({
    statuses: [ofJob(12, 102, 'success'), ofJob(11, 101, 'failure')],
    faults: { runs: 403 },
  });
  assert.deepEqual([summary(namesakes), namesakes.counts.total], ['failure ci / test (push)', 2]);
  assert.match((await mcp.read('explain_ci_failure', { ref: 'topic' })).text, /job-11\.c/);
  for (const words of ['Cancelled after 12s', 'Canceled after 12s', 'Has been cancelled'])
    assert.equal(summary(await verdict({ statuses: [ofJob(11, 101, 'failure', words)] })), 'cancelled');

  const allowed = {
    statuses: [ofJob(11, 101, 'failure')],
    runs: [gitea.run(101, 'ci.yml', 'success')],
    jobs: [gitea.job(11, 101, 'test', 'failure')],
    faults: {},
  };
  assert.equal(summary(await verdict(allowed)), 'success');
  assert.equal(summary(await mcp.call('build_status', { run_id: 101 })), 'success');
  assert.equal(
    summary(await verdict({ required: ['ci / *'] }, 1)),
    'failure ci / test (push)',
    'the forge would not merge it',
  );
  assert.match(await mcp.fail('cancel_action_run', { run_id: 101 }), /needs Gitea 1\.28/);
});

test('where only started jobs are listed, a job that was run again is told from two of one name', async (t) => {
  const { verdict } = await open(t, await gitea.giteaActions('1.25.5'));
  const at = (place, id, state) =>
    gitea.status(id, 'ci / test (push)', state, { target_url: `/acme/app/actions/runs/9/jobs/${place}` });

  const data = { faults: { runs: 403 }, tasks: [startedJob('success', 2), startedJob('failure', 1)] };
  const after = async (newest, ...earlierStatuses) =>
    summary(await verdict({ ...data, statuses: [newest], earlierStatuses }));
  assert.equal(await after(at(0, 2, 'success'), at(0, 1, 'failure')), 'success');
  assert.equal(await after(at(1, 2, 'success'), at(0, 1, 'failure')), 'failure ci / test (push)');
  assert.equal(await after(at(1, 3, 'success'), at(0, 2, 'success'), at(0, 1, 'failure')), 'success');
  data.faults.statuses = 403;
  assert.equal(await after(at(0, 2, 'success')), 'unknown');
  const dispatched = data.tasks.map((each) => ({ ...each, event: 'workflow_dispatch' }));
  assert.equal(summary(await verdict({ faults: { runs: 403 }, tasks: dispatched, statuses: [] })), 'unknown');
});

test('where only started jobs are listed, a job that never started is found behind a passed one of its name', async (t) => {
  const { verdict } = await open(t, await gitea.giteaActions('1.25.5'));
  const at = (place, state, description, minute) =>
    gitea.status(minute, 'ci / test (push)', state, {
      description,
      target_url: `/acme/app/actions/runs/9/jobs/${place}`,
      updated_at: `2026-01-01T00:0${minute}:40Z`,
    });
  const behind = async (earlier, ...minutes) => {
    const tasks = minutes.map((minute) => startedJob('success', minute));
    const statuses = [at(1, 'success', 'Successful', 9)];
    return summary(await verdict({ faults: { runs: 403 }, tasks, statuses, earlierStatuses: [earlier] }));
  };
  const queuedAt = (minute) => at(0, 'pending', 'Waiting to run', minute);
  assert.equal(await behind(queuedAt(0), 1), 'pending');
  assert.equal(await behind(queuedAt(0), 2, 1), 'success', 'both have run, and the forge posted one pass for them');
  assert.equal(await behind(queuedAt(2), 2, 1), 'pending', 'the other job has run twice');
  assert.equal(await behind(at(0, 'failure', 'Has been cancelled', 0), 1), 'cancelled');
  assert.equal(await behind(at(0, 'pending', 'Blocked by required conditions', 0), 1), 'success', 'it was skipped');
});

test('Gitea 1.26 and later: whoever is refused the list of runs is judged by the runs of the started jobs', async (t) => {
  const { forge, mcp, verdict } = await open(t, await gitea.giteaActions('1.27.0'));
  const passed = gitea.status(2, 'ci / test (push)', 'success', { target_url: '/acme/app/actions/runs/109/jobs/12' });
  const url = `${forge.url}/acme/app/actions/runs/109`;
  const inRun = (state, ...states) => ({
    runs: [gitea.run(109, 'ci.yml', state)],
    tasks: states.map((each, i) => startedJob(each, states.length - i, { url })),
  });
  const jobs = [gitea.job(11, 109, 'test', 'failure'), gitea.job(12, 109, 'test', 'success')];
  Object.assign(forge.data, { faults: { runs: 403 }, statuses: [passed], jobs });
  assert.equal(summary(await verdict(inRun('failure', 'success', 'failure'))), 'failure ci.yml (push)');
  assert.match((await mcp.read('explain_ci_failure', { ref: 'topic' })).text, /job-11\.c/);
  assert.equal(summary(await verdict(inRun('queued', 'success'))), 'pending');
  assert.equal(summary(await verdict(inRun('success', 'success', 'failure'))), 'success', 'it was run again');
  assert.equal(summary(await verdict({ statuses: [{ ...passed, status: 'failure' }] })), 'success', 'it may fail');
  assert.equal(summary(await verdict({ statuses: [passed], faults: { runs: 403, 109: 403 } })), 'unknown');
});

test('started jobs are searched back to the commit, and a search that runs out is no pass', async (t) => {
  const { forge, verdict } = await open(t, await gitea.giteaActions('1.25.5'));
  const task = (run_started_at, more) => ({
    name: 'test',
    run_number: 9,
    status: 'success',
    event: 'schedule',
    run_started_at,
    ...more,
  });
  const [before, since] = ['2025-01-01T00:00:00Z', gitea.LONG_AGO].map((time) => Array(3100).fill(task(time)));
  const failed = task(gitea.LONG_AGO, { head_sha: gitea.HEAD, workflow_id: 'a.yml', status: 'failure' });
  const pagesRead = () => forge.requests.splice(0).filter(({ path }) => path.endsWith('/tasks')).length;
  Object.assign(forge.data, { faults: { runs: 403 }, statuses: [gitea.status(1, 'lint', 'success')] });
  assert.deepEqual([summary(await verdict({ tasks: before })), pagesRead()], ['success', 1]);
  const unknown = await verdict({ tasks: [...since, failed] });
  assert.deepEqual([unknown.conclusion, unknown.terminal], ['unknown', true]);
  assert.match(unknown.unread[0], /Too many jobs/);
  const tasks = [...since.slice(0, 300), failed, ...before];
  assert.equal(summary(await verdict({ tasks })), 'failure a.yml / test (schedule)');
  assert.equal(
    summary(await verdict({ committed: '2026-01-01T20:00:00Z' })),
    'failure a.yml / test (schedule)',
    'the clock was wrong',
  );
  assert.equal(summary(await verdict({ faults: { runs: 403, tasks: 403 } })), 'unknown');
  assert.equal(summary(await verdict({ hasActions: false })), 'success');
});

test('GitHub: a failure is replaced, however many runs came after it', async (t) => {
  const { verdict } = await open(t, await hub.github());
  const states = ['failure', ...Array(125).fill('success')];
  const runs = states.map((state, i) => hub.run(101 + i, 'ci.yml', state)).reverse();
  assert.equal(
    summary(await verdict({ runs, jobs: states.map((state, i) => hub.job(1001 + i, 101 + i, 'test', state)) })),
    'success',
  );
  assert.equal(
    summary(await verdict({ runs: runs.slice(0, 1), jobs: [hub.job(11, 226, 'may fail', 'failure')] })),
    'success',
  );
});

test('GitHub: checks that a protection or a rule requires are missing until they report', async (t) => {
  const { verdict } = await open(t, await hub.github());
  const rules = [
    { type: 'deletion' },
    { type: 'required_status_checks', parameters: { required_status_checks: [{ context: 'docs' }] } },
  ];
  const passed = { runs: [hub.run(101, 'ci.yml', 'success')], jobs: [hub.job(11, 101, 'test [linux]', 'success')] };
  const reply = await verdict({ ...passed, required: ['test [linux]', 'lint'], rules }, 7);
  assert.deepEqual([reply.conclusion, reply.missing], ['pending', ['lint', 'docs']]);
});

test('GitHub: a fine-grained token is judged by runs, jobs and statuses, which cannot show success', async (t) => {
  const { mcp, verdict, refuse } = await open(t, await hub.github());
  refuse('/check-runs', 'Resource not accessible by personal access token');
  assert.equal(summary(await verdict({}, 7)), 'failure ci.yml / test (pull_request)');
  assert.match((await mcp.read('explain_ci_failure', { index: 7 })).text, /no such type/);
  const passed = await verdict({
    runs: [hub.run(101, 'ci.yml', 'success')],
    jobs: [hub.job(11, 101, 'test', 'success')],
  });
  assert.deepEqual([passed.conclusion, passed.terminal, passed.counts.pass], ['unknown', true, 1]);
  assert.match(passed.unread[0], /cannot read check runs/);
  for (const ending of ['/actions/runs', '/status']) {
    refuse(ending, 'Resource not accessible by personal access token');
    const { conclusion, unread } = await verdict({});
    assert.deepEqual([conclusion, /not accessible/.test(unread)], ['unknown', true]);
  }
});

test('GitHub: a rate limit is named and left alone, and does not end a wait', async (t) => {
  const { forge, mcp, refuse } = await open(t, await hub.github());
  const asked = () => forge.requests.splice(0).filter(({ path }) => path.endsWith('/check-runs')).length;
  refuse('/actions/runs', 'No', 403, {
    'x-ratelimit-remaining': 0,
    'x-ratelimit-reset': Math.floor(Date.now() / 1000) + 900,
  });
  assert.match(await mcp.fail('get_commit_status', { ref: 'topic' }), /rate limit is reached: try again in \d{3} s/);
  Object.assign(forge.data, { runs: [hub.run(101, 'ci.yml', 'queued')], jobs: [] });
  for (const code of [403, 429]) {
    forge.intercept = undefined;
    const onprogress = () => {
      asked();
      refuse('/check-runs', 'You have exceeded a secondary rate limit.', code);
    };
    const reply = await mcp.call('pr_build_wait', { index: 7, timeout_secs: 2 }, { onprogress });
    assert.deepEqual([reply.conclusion, reply.timed_out, asked()], ['pending', true, 1]);
    assert.match(reply.last_error, /try again in 60 s/);
  }
});

test("GitHub: another app's check gives its report, and an expired log says so", async (t) => {
  const { forge, mcp, refuse } = await open(t, await hub.github());
  const output = { title: '1 problem', summary: 'Something is unused', annotations_count: 1 };
  forge.data.checkRuns = [
    { id: 50, name: 'scan', status: 'completed', conclusion: 'failure', output, details_url: 'https://scan.example/1' },
  ];
  refuse('/logs', 'Server Error', 410);
  const [job, scan] = (await mcp.call('explain_ci_failure', { index: 7 })).failures;
  assert.deepEqual(
    [scan.description, scan.summary, scan.html_url, scan.annotations],
    [
      output.title,
      output.summary,
      'https://scan.example/1',
      [{ path: 'a.c', line: 2, level: 'failure', message: 'Unused' }],
    ],
  );
  assert.match(job.note, /has expired/);
  assert.match(await mcp.fail('get_action_job_logs', { job_id: 12 }), /has expired/);
});

test("GitLab: a grandchild's failure is found by either route, with its log", async (t) => {
  const { mcp, verdict, refuse } = await open(t, await lab.gitlab());
  const [child, grandchild] = [
    [102, 'success'],
    [103, 'failed'],
  ].map((each) => lab.pipeline(...each, { source: 'parent_pipeline' }));
  const family = {
    runs: [lab.pipeline(101, 'success'), child, grandchild],
    jobs: [lab.job(11, 101, 'build', 'success'), lab.job(12, 103, 'inner', 'failed')],
    bridges: [
      lab.job(13, 101, 'a', 'success', { downstream_pipeline: child }),
      lab.job(14, 102, 'b', 'success', { downstream_pipeline: grandchild }),
    ],
  };
  for (const triggerRoute of ['bridges', 'trigger_jobs'])
    assert.equal(summary(await verdict({ ...family, triggerRoute }, 7)), 'failure a / b');
  assert.match((await mcp.read('explain_ci_failure', { index: 7 })).text, /"inner", job 12[^]*no such type/);
  const runs = [lab.pipeline(104, 'success', { source: 'schedule' }), ...family.runs];
  assert.equal(summary(await verdict({ runs })), 'failure a / b', 'under a pipeline that is not the newest');
  refuse('/102/trigger_jobs', 'Forbidden');
  assert.equal(summary(await verdict({})), 'unknown');
});

test("GitLab: a ref's verdict has merged results and outside statuses, and only the pipelines that count", async (t) => {
  const { verdict } = await open(t, await lab.gitlab());
  const onMerge = lab.pipeline(101, 'failed', {
    sha: sha('c'),
    ref: 'refs/merge-requests/7/merge',
    source: 'merge_request_event',
  });
  assert.equal(summary(await verdict({ runs: [onMerge] })), 'failure test');
  assert.equal(summary(await verdict({ parents: [sha('0'), sha('1')] })), 'no_checks');

  const [jobs, passed] = [[lab.job(11, 101, 'build', 'success')], lab.pipeline(101, 'success', { name: 'Build 2' })];
  for (const source of ['duo_workflow', 'webide', 'security_orchestration_policy'])
    assert.equal(
      summary(await verdict({ jobs, runs: [lab.pipeline(102, 'failed', { source }), passed] })),
      'success',
      source,
    );
  assert.equal(summary(await verdict({ runs: [passed, lab.pipeline(100, 'failed', { name: 'Build 1' })] })), 'success');

  const externalStatuses = [{ id: 70, name: 'jenkins', status: 'failed', target_url: 'https://jenkins.example/1' }];
  const { failing } = await verdict({ runs: [lab.pipeline(101, 'failed')], externalStatuses });
  assert.deepEqual(failing, [{ name: 'jenkins', url: 'https://jenkins.example/1' }]);
});
