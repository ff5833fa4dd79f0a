// A stand-in for GitHub, with the repository acme/app. Pull request 7 has a job that failed. Tests change `data`.
import fs from 'node:fs';
import path from 'node:path';
import { execFileSync } from 'node:child_process';
import { replyJson, serve } from './http.js';
import { scratch, toolsFolder } from './programs.js';
import { DIFF, LOG, LONG_AGO, restStandIn, sha } from './rest-stand-in.js';

const DESCRIPTION_VERSION = '24.0.0';

/** GitHub's description of its API, which is too large to be a dependency; undefined where it cannot be had. */
export function githubDescription() {
  const file = path.join(toolsFolder, `api.github.com-${DESCRIPTION_VERSION}.json`);
  if (!fs.existsSync(file)) {
    const cwd = scratch();
    try {
      const archive = execFileSync(
        'npm',
        ['pack', '--silent', '--fetch-retries=0', `@octokit/openapi@${DESCRIPTION_VERSION}`],
        { cwd, encoding: 'utf8' },
      ).trim();
      fs.mkdirSync(toolsFolder, { recursive: true });
      fs.writeFileSync(
        `${file}.part`,
        execFileSync('tar', ['-xzOf', archive, 'package/generated/api.github.com.json'], { cwd, maxBuffer: Infinity }),
      );
    } catch (error) {
      if (process.env.CI === 'true') throw error;
      return undefined;
    }
    fs.renameSync(`${file}.part`, file);
  }
  return JSON.parse(fs.readFileSync(file, 'utf8'));
}

const SITE = 'https://github.example/acme/app';
const stateOf = (word) =>
  ['queued', 'in_progress'].includes(word)
    ? { status: word, conclusion: null }
    : { status: 'completed', conclusion: word };
const user = (login) => ({ login });

export const run = (id, file, state, more) => ({
  id,
  run_number: id - 100,
  check_suite_id: id + 1000,
  path: `.github/workflows/${file}`,
  display_title: 'Add things',
  event: 'pull_request',
  head_branch: 'topic',
  head_sha: sha('a'),
  actor: user('alice'),
  run_started_at: LONG_AGO,
  updated_at: LONG_AGO,
  html_url: `${SITE}/actions/runs/${id}`,
  ...stateOf(state),
  ...more,
});
export const job = (id, runId, name, state) => ({
  id,
  run_id: runId,
  name,
  head_sha: sha('a'),
  started_at: LONG_AGO,
  completed_at: LONG_AGO,
  html_url: `${SITE}/actions/runs/${runId}/job/${id}`,
  ...stateOf(state),
});
export const status = (id, context, state) => ({
  id,
  context,
  state,
  description: null,
  target_url: 'https://ci.example/1',
  updated_at: LONG_AGO,
});
export const comment = (id, login, body, more) => ({ id, user: user(login), body, created_at: LONG_AGO, ...more });
const review = (id, login, state, commit) => ({
  id,
  user: user(login),
  state,
  body: '',
  commit_id: commit,
  submitted_at: LONG_AGO,
});
const checkRun = ({ id, run_id: runId, name, status: state, conclusion, completed_at, html_url }) => ({
  id,
  name,
  status: state,
  conclusion,
  completed_at,
  html_url,
  output: { title: null },
  check_suite: { id: runId + 1000 },
  app: { slug: 'github-actions' },
});
const repository = (name, more) => ({
  full_name: name,
  description: 'An app',
  private: false,
  fork: false,
  archived: false,
  language: 'C',
  default_branch: 'main',
  updated_at: LONG_AGO,
  is_template: false,
  size: 9,
  html_url: SITE,
  clone_url: `${SITE}.git`,
  ssh_url: 'git@github.example:acme/app.git',
  homepage: null,
  topics: ['c'],
  stargazers_count: 3,
  forks_count: 1,
  open_issues_count: 5,
  permissions: { admin: false, push: true, pull: true },
  has_issues: true,
  has_wiki: false,
  created_at: LONG_AGO,
  ...more,
});
const pull = (number, login, head, more) => ({
  number,
  title: `Change ${number}`,
  body: 'Why',
  user: user(login),
  state: 'open',
  draft: false,
  locked: false,
  labels: [],
  milestone: null,
  assignees: [],
  requested_reviewers: [],
  head: { ref: head, sha: sha('a'), repo: { full_name: 'acme/app' } },
  base: { ref: 'main' },
  merged_at: null,
  closed_at: null,
  merge_commit_sha: sha('c'),
  created_at: LONG_AGO,
  updated_at: LONG_AGO,
  html_url: `${SITE}/pull/${number}`,
  requested_teams: [],
  ...more,
});

export async function github() {
  const data = {
    diff: DIFF,
    repositories: [
      repository('acme/app'),
      repository('acme/secret', { private: true }),
      repository('alice/app', { fork: true, private: true }),
      repository('bob/app'),
    ],
    pulls: [
      pull(8, 'mallory', 'topic', { head: { ref: 'topic', sha: sha('d'), repo: { full_name: 'mallory/app' } } }),
      pull(7, 'alice', 'topic', {
        labels: [{ name: 'bug' }],
        milestone: { title: 'v1' },
        requested_reviewers: [user('erin')],
      }),
      pull(6, 'bob', 'done', { state: 'closed', merged_at: LONG_AGO, labels: [{ name: 'bug' }] }),
      pull(5, 'alice', 'dropped', { state: 'closed' }),
    ],
    runs: [run(101, 'ci.yml', 'failure')],
    jobs: [job(11, 101, 'build', 'success'), job(12, 101, 'test', 'failure')],
    statuses: [],
    /** Those of other apps. */
    checkRuns: [],
    required: [],
    rules: [],
    comments: [comment(1, 'bob', 'Thanks')],
    reviews: [
      review(1, 'bob', 'APPROVED', sha('0')),
      review(2, 'carol', 'CHANGES_REQUESTED', sha('a')),
      review(3, 'dave', 'DISMISSED', sha('a')),
      review(4, 'alice', 'PENDING', sha('a')),
    ],
    inline: [
      comment(21, 'carol', 'Rename', { path: 'a.c', line: 2, side: 'RIGHT', subject_type: 'line' }),
      comment(22, 'alice', 'Done', { path: 'a.c', line: 2, side: 'RIGHT', in_reply_to_id: 21 }),
      comment(23, 'carol', 'Keep', { path: 'a.c', line: 1, side: 'LEFT' }),
      comment(24, 'carol', 'Old', { path: 'a.c', line: null, original_line: 9, side: 'RIGHT' }),
    ],
  };
  const withId = (rows, id, key = 'id') => rows.find((row) => row[key] === Number(id));
  const ownedBy = (owner) => data.repositories.filter((each) => each.full_name.startsWith(`${owner}/`));
  const storage = await serve((_, response) => response.end(LOG));
  const repo = '/repos/acme/app';
  const routes = {
    '/user': () => user('alice'),
    '/user/repos': ({ query }) => (query.get('affiliation') === 'owner' ? ownedBy('alice') : data.repositories),
    '/orgs/acme/repos': () => ownedBy('acme'),
    '/users/(alice|bob)/repos': (_, name) => ownedBy(name).filter((each) => !each.private),
    [repo]: () => data.repositories[0],
    '/repos/alice/app': () => ({ ...data.repositories[2], parent: { full_name: 'acme/app' } }),
    [`${repo}/labels`]: () => [{ id: 1, name: 'bug' }],
    [`${repo}/milestones`]: () => [{ id: 900, number: 1, title: 'v1' }],
    [`${repo}/pulls`]: ({ query }) => {
      const rows = data.pulls.filter(
        (each) =>
          ['all', each.state].includes(query.get('state')) &&
          [null, `${each.head.repo.full_name.split('/')[0]}:${each.head.ref}`].includes(query.get('head')),
      );
      return query.get('direction') === 'asc' ? rows.reverse() : rows;
    },
    [`${repo}/pulls/(\\d+)`]: ({ headers }, number) => {
      const found = withId(data.pulls, number, 'number');
      if (found && headers.accept === 'application/vnd.github.diff') return (response) => response.end(data.diff);
      return (
        found && {
          ...found,
          mergeable: true,
          additions: 2,
          deletions: 1,
          changed_files: 1,
          comments: data.comments.length,
          review_comments: data.inline.length,
        }
      );
    },
    [`${repo}/pulls/7/files`]: () => [
      { filename: 'a.c', status: 'modified', additions: 2, deletions: 1 },
      { filename: 'b.c', status: 'removed', additions: 0, deletions: 0 },
    ],
    [`${repo}/pulls/7/reviews`]: () => data.reviews,
    [`${repo}/pulls/7/comments`]: () => data.inline,
    [`${repo}/issues/7/comments`]: () => data.comments,
    [`${repo}/commits/([^/]+)`]: (_, ref) =>
      ['HEAD', 'topic'].includes(ref)
        ? { sha: sha('a') }
        : (response) => replyJson(response, { message: 'No commit found' }, 422),
    [`${repo}/commits/${sha('a')}/check-runs`]: () => ({
      rowsKey: 'check_runs',
      rows: [...data.jobs.map(checkRun), ...data.checkRuns],
    }),
    [`${repo}/commits/${sha('a')}/status`]: () => ({ rowsKey: 'statuses', rows: data.statuses }),
    [`${repo}/check-runs/\\d+/annotations`]: () => [
      { path: 'a.c', start_line: 2, annotation_level: 'failure', message: 'Unused' },
    ],
    [`${repo}/branches/main`]: () => ({
      protection: { required_status_checks: { enforcement_level: 'everyone', contexts: data.required } },
    }),
    [`${repo}/rules/branches/main`]: () => data.rules,
    [`${repo}/actions/runs`]: () => data.runs && { rowsKey: 'workflow_runs', rows: data.runs },
    [`${repo}/actions/runs/(\\d+)`]: (_, id) => withId(data.runs, id),
    [`${repo}/actions/runs/(\\d+)/jobs`]: (_, id) => ({
      rowsKey: 'jobs',
      rows: data.jobs.filter((each) => each.run_id === Number(id)),
    }),
    [`${repo}/actions/jobs/(\\d+)`]: (_, id) => withId(data.jobs, id),
    [`${repo}/actions/jobs/(\\d+)/logs`]: (_, id) =>
      withId(data.jobs, id)?.conclusion &&
      ((response) => response.writeHead(302, { location: `${storage.url}/log?signature=1` }).end()),
  };
  return Object.assign(await restStandIn({ kind: 'github', api: '/api/v3', routes }), {
    data,
    storage,
    repo: 'acme/app',
  });
}
