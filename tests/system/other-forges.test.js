// GitHub and GitLab, on stand-ins.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { checkout, realProgram } from '../support/checkout.js';
import { git } from '../support/forge.js';
import * as hub from '../support/github.js';
import * as lab from '../support/gitlab.js';
import { replyJson } from '../support/http.js';
import { logIn } from '../support/logins.js';
import { connect } from '../support/mcp.js';
import { onPath, scratch } from '../support/programs.js';
import { DIFF, LOG, LONG_AGO, sha, TOKEN } from '../support/rest-stand-in.js';
import { rows } from '../support/rows.js';
import { findOperation, resolve, valueProblems } from '../support/specs.js';

const FORGES = { GitHub: hub.github, GitLab: lab.gitlab };
const githubExchanges = [];

async function open(t, start, { connection, env } = {}) {
  const forge = await start();
  const mcp = await connect({
    t,
    env,
    config: { connections: { forge: { ...forge.connection, ...connection } } },
    defaults: { repo: forge.repo },
  });
  t.after(() => {
    forge.close();
    if (forge.kind === 'github') githubExchanges.push(...forge.exchanges);
    assert.deepEqual(
      forge.requests.filter((request) => request.method !== 'GET'),
      [],
    );
  });
  /** "conclusion terminal failing…", on the pull request or else on `args`, after these changes to the data. */
  const verdict = async (changes, args) => {
    Object.assign(forge.data, changes);
    const checks = args
      ? await mcp.call('build_status', args)
      : (await mcp.read('get_pull_request_context', { index: 7 })).header.checks;
    return [checks.conclusion, checks.terminal, ...(checks.failing ?? []).map((check) => check.name)].join(' ');
  };
  const poll = async () => (await mcp.call('pr_watch', { index: 7, wait_secs: 0 })).events ?? [];
  return { forge, mcp, data: forge.data, verdict, poll };
}

for (const [name, start] of Object.entries(FORGES)) {
  const isGithub = name === 'GitHub';

  test(`${name}: repositories`, async (t) => {
    const { forge, mcp } = await open(t, start);
    const names = async (args, session = mcp) =>
      (await session.all('list_repositories', { repo: undefined, ...args })).map((row) => row.full_name);
    assert.deepEqual(await names({ limit: 3 }), [forge.repo, 'acme/secret', 'alice/app', 'bob/app']);
    assert.deepEqual(await names({ username: 'acme' }), [forge.repo, 'acme/secret']);
    if (!isGithub) assert.deepEqual(await names({ username: 'acme/team' }), [forge.repo]);
    assert.deepEqual(await names({ username: 'alice' }), ['alice/app']);
    assert.deepEqual(await names({ username: 'bob' }), ['bob/app']);
    assert.match(await mcp.fail('list_repositories', { repo: undefined, username: 'nobody' }), /Not found.*"nobody"/);
    assert.deepEqual(
      await mcp.all('list_repositories', { repo: undefined, username: 'acme', fields: ['private', 'stars_count'] }),
      [
        { full_name: forge.repo, stars_count: 3 },
        { full_name: 'acme/secret', private: true, stars_count: 3 },
      ],
    );
    const fork = await mcp.call('get_repository', { repo: 'alice/app' });
    assert.deepEqual(
      [fork.fork, fork.private, fork.parent, fork.default_branch, fork.has_wiki, fork.permissions],
      [true, true, forge.repo, 'main', false, { push: true, pull: true }],
    );
    assert.match(await mcp.fail('get_repository', { repo: 'acme/nosuch' }), /repository acme\/nosuch was not found/);

    const narrow = await open(t, start, { connection: { repositories: ['bob/*'] } });
    assert.deepEqual(await names({}, narrow.mcp), ['bob/app']);
    assert.match(await narrow.mcp.fail('get_repository'), /outside those/);
  });

  test(`${name}: every filter of list_pull_requests is applied or refused`, async (t) => {
    const { mcp } = await open(t, start);
    for (const [args, numbers] of [
      [{}, [8, 7]],
      [{ state: 'closed' }, [6, 5]],
      [{ state: 'merged' }, [6]],
      [{ state: 'all', sort: 'oldest' }, [5, 6, 7, 8]],
      [{ state: 'all', labels: ['BUG'] }, [7, 6]],
      [{ state: 'all', milestone: 'v1' }, [7]],
      [{ state: 'all', poster: 'me' }, [7, 5]],
      [{ state: 'closed', poster: 'bob', labels: 'bug' }, [6]],
    ]) {
      assert.deepEqual(
        (await mcp.all('list_pull_requests', { ...args, limit: 1 })).map((row) => row.number),
        numbers,
        JSON.stringify(args),
      );
    }
    assert.deepEqual(await mcp.all('list_pull_requests', { state: 'merged' }), [
      {
        number: 6,
        title: 'Change 6',
        state: 'closed',
        merged: true,
        user: 'bob',
        head: 'done',
        base: 'main',
        labels: ['bug'],
        updated_at: LONG_AGO,
      },
    ]);
    assert.deepEqual(await mcp.all('list_pull_requests', { milestone: 'v1', fields: ['head_sha'] }), [
      { number: 7, head_sha: sha('a') },
    ]);
    assert.match(await mcp.fail('list_pull_requests', { labels: ['bgu'] }), /no label "bgu".*"bug"/);
    assert.match(
      await mcp.fail('list_pull_requests', { milestone: 'something else' }),
      /no milestone "something else"\.$/,
    );
    assert.match(await mcp.fail('list_pull_requests', { sort: 'priority' }), /cannot sort by "priority"/);
    assert.match(
      await mcp.fail('list_pull_requests', { fields: ['additions'] }),
      /does not have the field "additions"/,
    );
  });

  test(`${name}: a pull request's context, and its continuation`, async (t) => {
    const { mcp, data } = await open(t, start, { env: { MAX_DIFF_BYTES: '40000' } });
    const { header, text } = await mcp.read('get_pull_request_context', { index: 7 });
    assert.equal(text, DIFF);
    assert.deepEqual(
      [
        'title',
        'state',
        'user',
        'head',
        'head_sha',
        'base',
        'mergeable',
        'labels',
        'requested_reviewers',
        'changed_files',
        'body',
        'more',
      ].map((key) => header[key]),
      ['Change 7', 'open', 'alice', 'topic', sha('a'), 'main', true, ['bug'], ['erin'], 1, 'Why', undefined],
    );
    assert.deepEqual(header.files, [
      { filename: 'a.c', status: 'modified', additions: 2, deletions: 1 },
      { filename: 'b.c', status: 'deleted' },
    ]);
    assert.deepEqual(header.conversation, [{ user: 'bob', created_at: LONG_AGO, body: 'Thanks' }]);
    assert.deepEqual(header.reviews, [
      { user: 'bob', state: 'APPROVED', ...(isGithub && { stale: true }) },
      { user: 'carol', state: 'REQUEST_CHANGES' },
      { user: 'dave', state: 'DISMISSED', dismissed: true },
    ]);
    const renamed = {
      id: 21,
      path: 'a.c',
      line: 2,
      comments: [
        { user: 'carol', body: 'Rename' },
        { user: 'alice', body: 'Done' },
      ],
    };
    const kept = { id: 23, path: 'a.c', old_line: 1, comments: [{ user: 'carol', body: 'Keep' }] };
    const outdated = { id: 24, path: 'a.c', outdated: true, comments: [{ user: 'carol', body: 'Old' }] };
    assert.deepEqual(
      header.threads,
      isGithub
        ? [renamed, kept, outdated].map((each) => ({ ...each, resolved: 'unknown' }))
        : [
            { ...kept, resolved: false },
            { ...renamed, resolved: true },
          ],
    );

    data.diff = DIFF.repeat(1000);
    const first = await mcp.read('get_pull_request_context', { index: 7, max_bytes: 5000 });
    let whole = first.text;
    assert.equal(first.header.more.diff.tool, 'get_pull_request_diff');
    for (let next = first.header.more.diff.arguments; next;) {
      const page = await mcp.read('get_pull_request_diff', next);
      whole += page.text;
      next = page.header.next;
    }
    assert.equal(whole, data.diff);
  });

  test(`${name}: a diff that the forge will not give is put together from its files, and pages`, async (t) => {
    const { forge, mcp } = await open(t, start);
    const patch = '@@ -1 +1 @@\n-old\n+new';
    const names = Array.from({ length: 130 }, (_, i) => `file ${i}.c`);
    forge.intercept = ({ path: route, headers, query }, response) => {
      if (route.endsWith('/raw_diffs') || headers.accept.endsWith('diff'))
        return replyJson(response, { message: 'No' }, isGithub ? 406 : 404) ?? true;
      if (!/\/(files|diffs)$/.test(route)) return false;
      const size = Number(query.get('per_page'));
      const page = names.slice((query.get('page') - 1) * size).slice(0, size);
      const row = (file) =>
        isGithub ? { filename: file, status: 'modified', patch } : { new_path: file, diff: `${patch}\n` };
      return replyJson(response, page.map(row)) ?? true;
    };
    let whole = '';
    for (let next = { index: 7, max_bytes: 5000 }; next;) {
      const page = await mcp.read('get_pull_request_diff', next);
      whole += page.text;
      next = page.header.next;
    }
    assert.equal(
      whole,
      names.map((file) => `diff --git a/${file} b/${file}\n--- a/${file}\n+++ b/${file}\n${patch}\n`).join(''),
    );
    assert.match((await mcp.read('get_pull_request_context', { index: 7 })).text, /^diff --git a\/file 0/);
  });

  test(`${name}: the forge's word on a merge becomes a blocker`, async (t) => {
    const { mcp, data } = await open(t, start);
    const merge = async (word) => {
      data.pulls[1][isGithub ? 'mergeable_state' : 'detailed_merge_status'] = word;
      const { ready, blockers, unknown } = (await mcp.call('get_pull_request', { index: 7 })).merge;
      return [ready, blockers?.[0].kind, unknown?.[0].kind];
    };
    assert.deepEqual(await merge(isGithub ? 'clean' : 'mergeable'), [true, undefined, undefined]);
    assert.deepEqual(await merge(isGithub ? 'behind' : 'need_rebase'), [false, 'behind', undefined]);
    assert.deepEqual(await merge(isGithub ? 'unknown' : 'checking'), [false, undefined, 'rules']);
  });

  test(`${name}: from a failing check to its log`, async (t) => {
    const { forge, mcp } = await open(t, start);
    for (const [tool, args] of [
      ['get_commit_status', { ref: 'topic' }],
      ['build_status', {}],
      ['build_status', { run_id: 101 }],
      ['build_watch', { ref: 'topic' }],
      ['pr_build_wait', { index: 7 }],
    ]) {
      const reply = await mcp.call(tool, args);
      assert.deepEqual(
        [reply.conclusion, reply.sha, reply.counts, reply.failing[0].job_id, reply.failing[0].run_id],
        ['failure', sha('a'), { total: 2, pass: 1, fail: 1 }, 12, 101],
        tool,
      );
    }
    assert.match(await mcp.fail('get_commit_status', { ref: 'nosuch' }), /"nosuch"/);
    assert.match((await mcp.read('explain_ci_failure', { index: 7 })).text, /job 12[^]*51.*a\.c:2:1: error/);
    assert.equal((await mcp.read('get_action_job_logs', { job_id: 12 })).text, LOG);
    assert.match(await mcp.fail('get_action_job_logs', { job_id: 99 }), /Not found.*job 99/);
    if (!isGithub) return;
    assert.deepEqual(
      forge.storage.requests.map((request) => request.headers.authorization),
      [undefined, undefined],
    );
    forge.data.jobs.push(hub.job(13, 101, 'slow', 'in_progress'));
    assert.match(await mcp.fail('get_action_job_logs', { job_id: 13 }), /once the job has finished/);
  });

  test(`${name}: pull requests, labels, runs and jobs have the shapes that they have on Gitea`, async (t) => {
    const { mcp } = await open(t, start);
    const pull = await mcp.call('get_pull_request', { index: 7 });
    assert.deepEqual([pull.number, pull.state, pull.head, pull.head_sha], [7, 'open', 'topic', sha('a')]);
    assert.equal(pull.head_run ?? pull.source_project_id, undefined);
    assert.ok(
      (await mcp.call('get_pull_request_files', { index: 7 })).items.every((file) => file.filename && file.status),
    );
    assert.deepEqual(
      (await mcp.call('list_labels')).items.map((label) => label.name),
      ['bug'],
    );

    assert.deepEqual(
      (await mcp.call('list_action_runs', { status: 'failure' })).items.map((run) => run.id),
      [101],
    );
    assert.equal((await mcp.call('list_action_runs', { status: 'queued' })).count, 0);
    assert.equal((await mcp.call('get_action_run', { run_id: 101 })).conclusion, 'failure');
    assert.equal((await mcp.call('list_action_run_jobs', { run_id: 101 })).count, 2);
    assert.equal((await mcp.call('get_action_job', { job_id: 12 })).run_id, 101);
  });

  test(`${name}: no other tool sends anything`, async (t) => {
    const { forge, mcp } = await open(t, start);
    const working =
      'build_status build_watch explain_ci_failure get_action_job_logs get_commit_status get_pull_request_context get_repository list_pull_requests list_repositories pr_build_wait pr_watch get_pull_request get_pull_request_files get_pull_request_diff list_labels list_action_runs get_action_run list_action_run_jobs get_action_job'.split(
        ' ',
      );
    const general = ['get_server_info', 'find_tools', 'call_read_tool'];
    for (const row of rows.filter((each) => ![...working, ...general].includes(each.name))) {
      assert.match(await mcp.fail(row.name).catch((error) => error.message), /was refused/, row.name);
    }
    assert.deepEqual(forge.requests, []);
  });

  test(`${name}: an unchanged pull request costs only 304s, and a note on a new page is not missed`, async (t) => {
    const { forge, data, poll } = await open(t, start);
    const notes = isGithub ? data.comments : data.discussions;
    const say = (body) => notes.push((isGithub ? hub.comment : lab.discussion)(1000 + notes.length, 'bob', body));
    while (notes.length < 200) say('Earlier');
    await poll();
    const before = forge.requests.length;
    for (let i = 0; i < 3; i++) assert.deepEqual(await poll(), []);
    assert.ok(forge.requests.length >= before + 9);
    assert.deepEqual(
      forge.exchanges.slice(before).map((each) => each.status),
      forge.requests.slice(before).map(() => 304),
    );
    say('Later');
    assert.deepEqual(
      (await poll()).map((event) => event.body),
      ['Later'],
    );
  });
}

test('GitHub: check runs, statuses and runs are judged together', async (t) => {
  const { verdict } = await open(t, hub.github);
  const { run, job, status } = hub;
  const [passed, failed] = [job(11, 101, 'test', 'success'), job(11, 101, 'test', 'failure')];
  const later = (state) => job(12, 102, 'test', state);
  for (const [what, runs, jobs, expected, statuses = []] of [
    ['all passed', [run(101, 'ci.yml', 'success')], [passed], 'success true'],
    ['nothing', [], [], 'no_checks false'],
    ['the next job has no check run yet', [run(101, 'ci.yml', 'in_progress')], [passed], 'pending false'],
    [
      'a run cannot start',
      [run(102, 'b.yml', 'startup_failure'), run(101, 'ci.yml', 'success')],
      [passed],
      'failure true b.yml (pull_request)',
    ],
    ['a run needs approval', [run(101, 'ci.yml', 'action_required')], [], 'failure true ci.yml (pull_request)'],
    [
      'a namesake in another workflow',
      [run(102, 'b.yml', 'success'), run(101, 'ci.yml', 'failure')],
      [failed, later('success')],
      'failure true ci.yml / test (pull_request)',
    ],
    ['the same, on a server without Actions', undefined, [failed, later('success')], 'failure true test'],
    [
      'a later run of the workflow',
      [run(102, 'ci.yml', 'success'), run(101, 'ci.yml', 'failure')],
      [failed, later('success')],
      'success true',
    ],
    [
      'a later run that skipped it',
      [run(102, 'ci.yml', 'skipped'), run(101, 'ci.yml', 'failure')],
      [failed, later('skipped')],
      'failure true ci.yml / test (pull_request)',
    ],
    [
      'cancelled by a later run',
      [run(102, 'ci.yml', 'success'), run(101, 'ci.yml', 'cancelled')],
      [job(11, 101, 'matrix', 'cancelled'), later('success')],
      'success true',
    ],
    [
      'about to be run again',
      [run(101, 'ci.yml', 'queued', { run_started_at: '2026-01-02T00:00:00Z' })],
      [failed],
      'pending false',
    ],
    ['a status of the same name', [], [passed], 'failure true test', [status(1, 'test', 'error')]],
    ['a pending status', [], [passed], 'pending false', [status(1, 'other', 'pending')]],
    [
      'the last of 251',
      [],
      [...Array.from({ length: 250 }, (_, i) => job(200 + i, 101, `job ${i}`, 'success')), failed],
      'failure true test',
    ],
  ]) {
    assert.equal(await verdict({ runs, jobs, statuses }), expected, what);
  }
});

test('GitLab: a thread that is on no line keeps its state, and one left at an earlier head is outdated', async (t) => {
  const { mcp, data } = await open(t, lab.gitlab);
  const position = { new_path: 'a.c', new_line: 1, head_sha: sha('0') };
  data.discussions = [
    lab.discussion(1, 'bob', 'In general', { resolvable: true, resolved: false }),
    lab.discussion(2, 'bob', 'Here', { resolvable: true, position }),
  ];
  const { threads, conversation } = await mcp.call('get_pull_request_context', { index: 7, diff: false });
  assert.deepEqual(
    [threads.map((each) => [each.id, each.path, each.line, each.outdated, each.resolved]), conversation],
    [
      [
        [1, undefined, undefined, undefined, false],
        [2, 'a.c', undefined, true, false],
      ],
      undefined,
    ],
  );
});

test('GitLab: pipelines, jobs and triggers are judged together', async (t) => {
  const { verdict, mcp } = await open(t, lab.gitlab);
  const { pipeline, job } = lab;
  const passed = job(11, 101, 'build', 'success');
  const onMerge = pipeline(101, 'success', { sha: sha('c'), ref: 'refs/merge-requests/7/merge' });
  const child = pipeline(102, 'failed', { source: 'parent_pipeline' });
  const trigger = job(13, 101, 'child', 'success', { downstream_pipeline: child });
  for (const [what, changes, expected, args] of [
    [
      'allowed failure, optional step',
      {
        runs: [pipeline(101, 'success')],
        jobs: [
          passed,
          job(12, 101, 'a', 'failed', { allow_failure: true }),
          job(13, 101, 'b', 'manual', { allow_failure: true }),
        ],
      },
      'success true',
    ],
    [
      'blocked by a manual step',
      {
        runs: [pipeline(101, 'manual')],
        jobs: [passed, job(12, 101, 'gate', 'manual'), job(13, 101, 'after', 'created')],
      },
      'failure true gate',
    ],
    ['still running', { runs: [pipeline(101, 'running')] }, 'pending false'],
    [
      'cancelled',
      { runs: [pipeline(101, 'canceled')], jobs: [job(11, 101, 'a', 'canceled', { allow_failure: true })] },
      'cancelled true',
    ],
    ['failed by an outside status', { runs: [pipeline(101, 'failed')] }, 'failure true pipeline (push)'],
    ['of the commit before', { runs: [pipeline(101, 'success', { sha: sha('0') })] }, 'no_checks false'],
    ['on a merge of the head', { runs: [onMerge] }, 'success true'],
    ['on a merge of the commit before', { runs: [onMerge], parents: [sha('0'), sha('1')] }, 'no_checks false'],
    ['in a fork', { runs: [pipeline(101, 'failed', { project_id: 2 })] }, 'failure true pipeline (push)'],
    [
      'a later one of another kind',
      { runs: [pipeline(101, 'success', { source: 'schedule' }), pipeline(100, 'failed')] },
      'failure true pipeline (push)',
      { ref: 'topic' },
    ],
    [
      'a later one of the same kind',
      { runs: [pipeline(101, 'success'), pipeline(100, 'failed')] },
      'success true',
      { ref: 'topic' },
    ],
    [
      'a child failed',
      { runs: [pipeline(101, 'success'), child], jobs: [passed, job(12, 102, 'inner', 'failed')], bridges: [trigger] },
      'failure true child',
    ],
  ]) {
    assert.equal(await verdict({ jobs: [passed], ...changes }, args), expected, what);
  }
  assert.match((await mcp.read('explain_ci_failure', { index: 7 })).text, /"inner", job 12[^]*error: no such type/);
});

test('in a checkout, the real gh and glab supply the tokens, and lacking one leaves the other forge working', async (t) => {
  const programs = { gh: realProgram(t, 'gh'), glab: realProgram(t, 'glab') };
  if (!programs.gh || !programs.glab) return;
  const forges = { gh: await hub.github(), glab: await lab.gitlab() };
  const hostOf = (forge) => `127.0.0.1:${forge.port}`;
  for (const [name, other] of [
    ['gh', 'glab'],
    ['glab', 'gh'],
  ]) {
    const [bin, home] = [scratch(), scratch()];
    fs.symlinkSync(onPath('git'), path.join(bin, 'git'));
    fs.symlinkSync(programs[name], path.join(bin, name));
    logIn(name, home, hostOf(forges[name]), TOKEN);
    const urlOf = (each) => `${forges[each].url}/${forges[each].repo}.git`;
    const cwd = checkout({ files: { 'a.c': '' }, remotes: { origin: urlOf(name), mirror: urlOf(other) } });
    git(cwd, 'switch', '-q', '-c', 'topic');
    const hosts = Object.fromEntries(Object.values(forges).map((forge) => [hostOf(forge), forge.kind]));
    const worksAlone = async (reason) => {
      const mcp = await connect({ t, cwd, env: { PATH: bin, XDG_CONFIG_HOME: home }, config: { hosts } });
      assert.match(await mcp.fail('get_repository', { repo: forges[other].repo }), new RegExp(`${other} ${reason}`));
      // Pull request 8 is from a stranger's branch of the same name.
      const { index, conclusion } = await mcp.call('pr_build_wait');
      assert.deepEqual([index, conclusion], [7, 'failure']);
    };
    await worksAlone('could not be started');
    fs.symlinkSync(programs[other], path.join(bin, other));
    await worksAlone('is not logged in');
  }
  githubExchanges.push(...forges.gh.exchanges);
});

test("what was sent to GitHub's stand-in, and its replies, follow GitHub's description", (t) => {
  const spec = hub.githubDescription();
  if (!spec) return t.skip('@octokit/openapi could not be installed');
  const problemsOf = ({ request, reply }) => {
    const operation = findOperation(spec, 'GET', request.path.replace('/api/v3', ''));
    if (!operation) return [`there is no ${request.path}`];
    const parameters = (operation.parameters ?? []).map((each) => resolve(spec, each));
    const isWrong = ([key, value]) =>
      !parameters.some(
        (each) => each.in === 'query' && each.name === key && (each.schema.enum?.includes(value) ?? true),
      );
    const schema = resolve(spec, operation.responses[200]).content['application/json'].schema;
    return [
      ...[...request.query].filter(isWrong).map((pair) => `${pair.join('=')} is unknown`),
      ...valueProblems(spec, schema.oneOf?.[0] ?? schema, reply),
    ].map((each) => `${operation.operationId}: ${each}`);
  };
  const distinct = new Map(githubExchanges.map((each) => [each.request.url + JSON.stringify(each.reply), each]));
  assert.ok(distinct.size > 50);
  assert.deepEqual([...new Set([...distinct.values()].flatMap(problemsOf))], []);
  assert.equal(
    problemsOf({ request: { path: '/user/repos', query: new URLSearchParams('sort=x') }, reply: [{ stars: 1 }] })
      .length,
    2,
  );
});
