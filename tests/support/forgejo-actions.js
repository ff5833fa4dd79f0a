// A stand-in for Forgejo's Actions, on the repository acme/app, with one failed run and one that is running. Its web
// routes answer as those of 11.0.1 and 15.0.0 were seen to.
import { replyJson, serve } from './http.js';

export const SHA = 'a'.repeat(40);
const WORKFLOW = 'on:\n  workflow_dispatch:\n    inputs:\n      level:\n      dry_run: {type: boolean}\n';
const NEVER = '1970-01-01T00:00:00Z';

/** `exchanges` holds {request, reply, status} for each JSON request that had a route. */
export async function forgejoActions(version) {
  const run = (id, status, more) => ({
    id,
    index_in_repo: id - 100,
    title: 'Add things',
    workflow_id: 'ci.yml',
    event: 'push',
    trigger_event: 'push',
    status,
    prettyref: 'main',
    commit_sha: SHA,
    started: '2026-01-01T10:00:00Z',
    stopped: status === 'failure' ? '2026-01-01T10:01:00Z' : NEVER,
    trigger_user: { login: 'alice' },
    html_url: `https://forge.example/acme/app/actions/runs/${id - 100}`,
    ...more,
  });
  const job = (id, runId, name, status) => ({ id, run_id: runId, name, status, attempt: 1, runs_on: ['docker'] });
  const runs = [run(102, 'running', { prettyref: 'topic', commit_sha: 'b'.repeat(40) }), run(101, 'failure')];
  const jobs = [
    job(11, 101, 'build', 'success'),
    job(12, 101, 'test', 'failure'),
    job(13, 102, 'build', 'running'),
    job(14, 102, 'test', 'blocked'),
  ];
  const artifacts = [{ id: 5, name: 'report', run_id: 101, size_in_bytes: 9, expired: false }];
  const status = (id, name, state) => ({
    id,
    context: `ci / ${name} (push)`,
    status: state,
    target_url: `/acme/app/actions/runs/1/jobs/${id - 1}`,
  });
  const data = {
    isPrivate: false,
    hasActions: true,
    wasTransferred: false,
    attempts: [2, 1], // those in which a runner took the jobs
    statuses: [status(1, 'build', 'success'), status(2, 'test', 'failure')],
    tasks: [{ id: 7, name: 'test', run_number: 1, status: 'running', head_sha: SHA }],
    workflows: { 'ci.yml': WORKFLOW },
  };
  const withId = (rows, id) => rows.find((row) => row.id === Number(id));
  const jobsOf = (id) => jobs.filter((each) => each.run_id === Number(id));
  const set = (rows, state) => {
    for (const row of rows) row.status = state;
    return [undefined, 204];
  };
  const routes = {
    'GET ': () => [
      { full_name: 'acme/app', default_branch: 'main', private: data.isPrivate, has_actions: data.hasActions },
    ],
    'GET /git/trees/(.+)': (_, folder) => {
      const tree = Object.keys(data.workflows).map((path) => ({ path, type: 'blob' }));
      return folder.endsWith('.forgejo%2Fworkflows') ? [{ tree, total_count: tree.length }] : [{}, 400];
    },
    'GET /git/commits/(.+)': () => [{ sha: SHA }],
    'GET /commits/(.+)/status': () => [{ statuses: data.statuses }],
    'GET /actions/tasks': () => [{ total_count: data.tasks.length, workflow_runs: data.tasks }],
    'GET /actions/runs': ({ query }) => {
      const chosen = (data.wasTransferred ? [] : runs).filter(
        (each) =>
          [null, each.status].includes(query.get('status')) &&
          [null, each.commit_sha].includes(query.get('head_sha')) &&
          [null, `${each.index_in_repo}`].includes(query.get('run_number')),
      );
      const limit = Number(query.get('limit'));
      return [
        { total_count: chosen.length, workflow_runs: chosen.slice((query.get('page') - 1) * limit).slice(0, limit) },
      ];
    },
    'GET /actions/runs/(\\d+)': (_, id) => [withId(runs, id)],
    'GET /actions/runs/(\\d+)/jobs': (_, id) => [jobsOf(id)],
    'GET /actions/(?:runs/101/)?artifacts': () => [artifacts],
    'POST /actions/workflows/ci.yml/dispatches': () => [{ id: 103, run_number: 3, jobs: ['build'] }, 201],
    'POST /actions/runs/(\\d+)/cancel': (_, id) => set([withId(runs, id), ...jobsOf(id)], 'cancelled'),
  };
  function servePage({ method, path, headers }, response) {
    const hasAttempts = parseInt(version) >= 13;
    const [, number, rest] = path.match(/runs\/(\d+)(.*)/);
    const takesRunId = parseInt(version) >= 13 && rest.startsWith('/artifacts/');
    const shown = withId(runs, Number(number) + (takesRunId ? 0 : 100));
    const [, index, attempt, logs] = rest.match(/^\/jobs\/(\d+)(?:\/attempt\/(\d+))?(\/logs)?$/) ?? [];
    if (data.isPrivate || !shown || (index && hasAttempts !== Boolean(attempt)))
      return response.writeHead(404).end('Not found.');
    if (rest === '/artifacts')
      return replyJson(response, { artifacts: [{ name: 'report', size: 9, status: 'completed' }] }, 200, {
        'set-cookie': '_csrf=visitor; Path=/',
      });
    if (rest === '/artifacts/report') return response.end('3 passed\n');
    if (attempt && !data.attempts.includes(Number(attempt))) return response.writeHead(500).end();
    const own = jobsOf(shown.id);
    if (logs) return response.end(`${(own[index] ?? own[0]).name}.c:1:1: error: in attempt ${attempt ?? 2}\n`);
    if (method !== 'POST' || (!hasAttempts && headers['x-csrf-token'] !== 'visitor'))
      return response.writeHead(400).end();
    const commit = { link: `/acme/app/commit/${shown.commit_sha}` };
    const currentJob = hasAttempts ? { allAttempts: data.attempts.map((each) => ({ number: each })) } : {};
    return replyJson(response, {
      state: { run: { link: `/acme/app/actions/runs/${number}`, status: shown.status, jobs: own, commit }, currentJob },
    });
  }
  const exchanges = [];
  const server = await serve((request, response) => {
    if (/^\/api\/(forgejo\/)?v1\/version$/.test(request.path))
      return replyJson(response, { version: `${version}+gitea-1.22.0` });
    if (request.path === '/api/v1/settings/api') return replyJson(response, { max_response_items: 50 });
    if (request.path.endsWith('/actions/jobs/12/logs')) return response.end('main.c:1:1: error: no such type\n');
    if (request.path.endsWith('/actions/artifacts/5/zip')) return response.end('3 passed\n');
    const [, file] = request.path.split('/raw/.forgejo/workflows/');
    if (file) return response.end(data.workflows[file]);
    if (request.path.startsWith('/acme/app/')) return servePage(request, response);
    for (const [pattern, handler] of Object.entries(routes)) {
      const match = `${request.method} ${request.path.replace('/api/v1/repos/acme/app', '')}`.match(`^${pattern}$`);
      if (!match) continue;
      const [reply, code = 200] = handler(request, match[1]);
      if (code === 200 && !reply) return replyJson(response, { message: 'not found' }, 404);
      exchanges.push({ request, reply: structuredClone(reply), status: code });
      return reply ? replyJson(response, reply, code) : response.writeHead(code).end();
    }
    return response.writeHead(404).end('404 page not found');
  });
  return {
    ...server,
    exchanges,
    runs,
    jobs,
    data,
    env: { FORGEJO_BASE_URL: server.url, FORGEJO_TOKEN: 'stand-in-token' },
  };
}
