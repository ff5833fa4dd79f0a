// A stand-in for GitLab, with the project acme/team/app. Merge request 7 has a job that failed. Tests change `data`.
import { DIFF, LOG, LONG_AGO, restStandIn, sha } from './rest-stand-in.js';

const SITE = 'https://gitlab.example/acme/team/app';
const user = (username) => ({ username });

export const pipeline = (id, status, more) => ({
  id,
  iid: id - 100,
  project_id: 1,
  status,
  source: 'push',
  ref: 'topic',
  sha: sha('a'),
  name: null,
  updated_at: LONG_AGO,
  web_url: `${SITE}/-/pipelines/${id}`,
  ...more,
});
export const job = (id, pipelineId, name, status, more) => ({
  id,
  name,
  status,
  allow_failure: false,
  started_at: LONG_AGO,
  finished_at: LONG_AGO,
  pipeline: { id: pipelineId, project_id: 1, sha: sha('a') },
  web_url: `${SITE}/-/jobs/${id}`,
  ...more,
});
const note = (id, name, body, more) => ({ id, author: user(name), body, created_at: LONG_AGO, system: false, ...more });
export const discussion = (id, ...rest) => ({ id: `d${id}`, notes: [note(id, ...rest)] });
const position = (newLine, oldLine) => ({
  position: { new_path: 'a.c', old_path: 'a.c', new_line: newLine, old_line: oldLine },
});
const project = (name, more) => ({
  path_with_namespace: name,
  description: 'An app',
  visibility: 'public',
  archived: false,
  default_branch: 'main',
  last_activity_at: LONG_AGO,
  web_url: SITE,
  star_count: 3,
  http_url_to_repo: `${SITE}.git`,
  issues_enabled: true,
  wiki_enabled: false,
  permissions: { project_access: null, group_access: { access_level: 30 } },
  ...more,
});
const mergeRequest = (iid, name, branch, more) => ({
  iid,
  title: `Change ${iid}`,
  description: 'Why',
  author: user(name),
  state: 'opened',
  draft: false,
  labels: [],
  milestone: null,
  reviewers: [],
  source_branch: branch,
  target_branch: 'main',
  source_project_id: 1,
  target_project_id: 1,
  sha: sha('a'),
  merge_status: 'can_be_merged',
  updated_at: LONG_AGO,
  web_url: `${SITE}/-/merge_requests/${iid}`,
  ...more,
});

export async function gitlab() {
  const data = {
    diff: DIFF,
    repositories: [
      project('acme/team/app'),
      project('acme/secret', { visibility: 'internal' }),
      project('alice/app', {
        visibility: 'private',
        forked_from_project: { id: 1, path_with_namespace: 'acme/team/app' },
      }),
      project('bob/app'),
    ],
    pulls: [
      mergeRequest(8, 'mallory', 'topic', { source_project_id: 2 }),
      mergeRequest(7, 'alice', 'topic', { labels: ['bug'], milestone: { title: 'v1' }, reviewers: [user('erin')] }),
      mergeRequest(6, 'bob', 'done', { state: 'merged', merged_at: LONG_AGO, labels: ['bug'] }),
      mergeRequest(5, 'alice', 'dropped', { state: 'closed' }),
    ],
    /** Newest first. The first is the merge request's head pipeline. */
    runs: [pipeline(101, 'failed')],
    jobs: [job(11, 101, 'build', 'success'), job(12, 101, 'test', 'failed', { failure_reason: 'script_failure' })],
    bridges: [],
    triggerRoute: 'bridges',
    externalStatuses: [],
    parents: [sha('0'), sha('a')],
    discussions: [
      discussion(1, 'bob', 'Thanks'),
      ...[
        ['bob', 'approved this merge request'],
        ['carol', 'requested changes'],
        ['dave', 'approved this merge request'],
        ['alice', 'added 1 commit'],
        ['alice', 'reset approvals from @dave by pushing to the branch'],
      ].map(([name, body], i) => discussion(2 + i, name, body, { system: true })),
      {
        id: 'd21',
        notes: [
          note(21, 'carol', 'Rename', { ...position(2, 2), resolved: true }),
          note(22, 'alice', 'Done', { ...position(2, 2), resolved: true }),
        ],
      },
      discussion(23, 'carol', 'Keep', { ...position(null, 1), resolved: false }),
    ],
  };
  const here = () => data.runs.filter((each) => each.project_id === 1);
  const ofPipeline = (rows, id) => rows.filter((each) => each.pipeline.id === Number(id));
  const under = (_, name) => data.repositories.filter((each) => each.path_with_namespace.startsWith(`${name}/`));
  const matches = (query, values) =>
    Object.entries(values).every(([key, value]) => [null, 'all', value].includes(query.get(key)));
  const repo = '/projects/acme%2Fteam%2Fapp';
  const routes = {
    '/user': () => user('alice'),
    '/projects': ({ query }) => query.get('membership') === 'true' && data.repositories,
    '/groups/(acme|acme%2Fteam)/projects': under,
    '/users/(alice|bob)/projects': under,
    '/projects/([^/]+)': (_, name) => data.repositories.find((each) => each.path_with_namespace === name),
    [`${repo}/labels`]: () => [{ id: 1, name: 'bug' }],
    [`${repo}/milestones`]: () => [{ id: 900, iid: 1, title: 'v1' }],
    [`${repo}/merge_requests`]: ({ query }) => {
      const rows = data.pulls.filter((each) =>
        matches(query, { state: each.state, source_branch: each.source_branch, author_username: each.author.username }),
      );
      return query.get('sort') === 'asc' ? rows.reverse() : rows;
    },
    [`${repo}/merge_requests/7`]: () => ({ ...data.pulls[1], changes_count: '1', head_pipeline: data.runs[0] ?? null }),
    [`${repo}/merge_requests/7/diffs`]: ({ query }) =>
      query.get('per_page') <= 30 && [
        { old_path: 'a.c', new_path: 'a.c', diff: DIFF.slice(DIFF.indexOf('@@')) },
        { old_path: 'b.c', new_path: 'b.c', deleted_file: true, diff: '' },
      ],
    [`${repo}/merge_requests/7/raw_diffs`]: () => (response) => response.end(data.diff),
    [`${repo}/merge_requests/7/discussions`]: () => data.discussions,
    [`${repo}/repository/commits/(?:HEAD|topic)`]: () => ({ id: sha('a'), parent_ids: [sha('0')] }),
    [`${repo}/repository/commits/${sha('c')}`]: () => ({ id: sha('c'), parent_ids: data.parents }),
    [`${repo}/pipelines`]: ({ query }) =>
      here().filter((each) => matches(query, { sha: each.sha }) && each.source !== 'parent_pipeline'),
    [`${repo}/pipelines/(\\d+)`]: (_, id) => here().find((each) => each.id === Number(id)),
    [`${repo}/pipelines/(\\d+)/jobs`]: (_, id) =>
      here().some((each) => each.id === Number(id)) && ofPipeline(data.jobs, id),
    [`${repo}/pipelines/(\\d+)/(bridges|trigger_jobs)`]: (_, id, route) =>
      route === data.triggerRoute && ofPipeline(data.bridges, id),
    [`${repo}/repository/commits/${sha('a')}/merge_requests`]: () => [data.pulls[1]],
    [`${repo}/repository/commits/${sha('a')}/statuses`]: ({ query }) => [
      ...ofPipeline(data.jobs, query.get('pipeline_id')),
      ...data.externalStatuses,
    ],
    [`${repo}/jobs/(\\d+)`]: (_, id) => data.jobs.find((each) => each.id === Number(id)),
    [`${repo}/jobs/12/trace`]: () => (response) => response.end(LOG),
  };
  return Object.assign(await restStandIn({ kind: 'gitlab', api: '/api/v4', routes, restatesPaging: true }), {
    data,
    repo: 'acme/team/app',
  });
}
