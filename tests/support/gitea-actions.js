// A stand-in for Gitea's CI routes, on the repository acme/app, whose pull request 1 goes from `topic` to `main`.
import { replyJson, serve } from './http.js';

export const HEAD = 'a'.repeat(40);
export const BASE = 'b'.repeat(40);
export const LONG_AGO = '2026-01-01T10:00:00Z';

const stateOf = (word) =>
  ['queued', 'in_progress'].includes(word) ? { status: word } : { status: 'completed', conclusion: word };

export const run = (id, file, state, more) => ({
  id,
  run_number: id - 100,
  path: `${file}@refs/heads/topic`,
  event: 'push',
  head_branch: 'topic',
  completed_at: LONG_AGO,
  head_sha: HEAD,
  ...stateOf(state),
  ...more,
});
export const job = (id, runId, name, state) => ({ id, run_id: runId, name, head_sha: HEAD, ...stateOf(state) });
export const status = (id, context, state, more) => ({ id, context, status: state, updated_at: LONG_AGO, ...more });

/**
 * Tests change `data`. `statuses` and `baseStatuses` are the latest of each check. `tasks` are the started jobs, newest
 * first. `faults` maps the last part of a path, such as "runs", to the HTTP status that it answers with.
 */
export async function giteaActions(version) {
  const data = {
    statuses: [],
    baseStatuses: [],
    earlierStatuses: [],
    runs: [],
    jobs: [],
    tasks: [],
    required: [],
    faults: {},
    committed: LONG_AGO,
  };
  const withId = (rows, id) => rows.find((row) => row.id === Number(id));
  const jobsOf = (id) => data.jobs.filter((each) => each.run_id === Number(id));
  const page = (query, rows) => rows.slice((query.get('page') - 1) * query.get('limit')).slice(0, query.get('limit'));
  const counted = (query, key, rows) => ({ total_count: rows.length, [key]: page(query, rows) });
  const set = (rows, state) => {
    for (const row of rows) Object.assign(row, { conclusion: undefined }, stateOf(state));
    return {};
  };
  const shaOf = (ref) => (/HEAD|main|bbb/.test(ref) ? BASE : /tags/.test(ref) ? undefined : HEAD);
  const routes = {
    'GET ': () => ({ default_branch: 'main', has_actions: data.hasActions ?? true }),
    'GET /pulls/1': () => ({ number: 1, state: 'open', head: { sha: HEAD, label: 'topic' }, base: { label: 'main' } }),
    'GET /branches/main': () => ({
      enable_status_check: data.required.length > 0,
      status_check_contexts: data.required,
    }),
    'GET /git/commits/(.+)': (_, ref) =>
      shaOf(ref) && { sha: shaOf(ref), commit: { committer: { date: data.committed } } },
    'GET /git/trees/.+': () => ({ tree: [], total_count: 0 }),
    'GET /commits/(.+)/status': (query, sha) => ({
      statuses: page(query, sha === HEAD ? data.statuses : data.baseStatuses),
    }),
    'GET /commits/.+/statuses': (query) => page(query, [...data.statuses, ...data.earlierStatuses]),
    'GET /actions/tasks': (query) => counted(query, 'workflow_runs', data.tasks),
    'GET /actions/runs': (query) =>
      counted(
        query,
        'workflow_runs',
        data.runs.filter((each) => [null, each.head_sha].includes(query.get('head_sha'))),
      ),
    'GET /actions/runs/(\\d+)': (_, id) => withId(data.runs, id),
    'GET /actions/runs/(\\d+)/jobs': (query, id) => counted(query, 'jobs', jobsOf(id)),
    'GET /actions/jobs/(\\d+)': (_, id) => withId(data.jobs, id),
    'GET /actions/jobs/(\\d+)/logs': (_, id) => `job-${id}.c:1:1: error: no such type\n`,
    'POST /actions/runs/(\\d+)/cancel': (_, id) => set([withId(data.runs, id), ...jobsOf(id)], 'cancelled'),
    'POST /actions/runs/(\\d+)/rerun': (_, id) => set([withId(data.runs, id), ...jobsOf(id)], 'queued'),
    'POST /actions/runs/\\d+/jobs/(\\d+)/rerun': (_, id) => set([withId(data.jobs, id)], 'queued'),
  };
  const server = await serve(({ method, path, query }, response) => {
    if (path === '/api/v1/version') return replyJson(response, { version });
    if (path === '/api/v1/settings/api') return replyJson(response, { max_response_items: 50 });
    const fault = data.faults[path.split('/').at(-1)];
    if (fault) return replyJson(response, { message: 'refused' }, fault);
    for (const [pattern, handler] of Object.entries(routes)) {
      const match = `${method} ${path.replace('/api/v1/repos/acme/app', '')}`.match(`^${pattern}$`);
      if (!match) continue;
      const reply = handler(query, match[1]);
      return typeof reply === 'string'
        ? response.end(reply)
        : replyJson(response, reply ?? { message: 'not found' }, reply ? 200 : 404);
    }
    return response.writeHead(404).end('404 page not found');
  });
  const connection = { baseUrl: server.url, token: 'stand-in-token' };
  return { ...server, data, connection, env: { FORGEJO_BASE_URL: server.url, FORGEJO_TOKEN: connection.token } };
}
