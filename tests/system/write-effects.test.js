// Every tool that writes to a forge changes what was asked and nothing else. Each object starts with all its fields set,
// and is read whole, with its neighbours, before and after each call.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { attach } from '../support/attachments.js';
import { surprises } from '../support/effects.js';
import { base64, createRepository, createUser, git, isForgejo, plainForge, unique } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';
import { rows } from '../support/rows.js';
import { createRunner, workflow } from '../support/runner.js';
import { routeKey } from '../support/specs.js';

/** Times and counters follow from other changes, and the forge checks for conflicts in its own time. */
const DERIVED =
  /^(updated_at|updated|size|assignee|mergeable|(open|closed)_issues|\w+_(count|counter)|(review_)?comments|licenses|language)$/;
/** Gitea moves any other time to the end of the same day, when an edit repeats it. */
const DUE = '2030-01-01T23:59:59Z';
const edits = [{ old_text: 'Text', new_text: 'More' }];
let owner, helper;

/** {"a.b": value} for each value in `tree`. What a row only refers to, such as its author, counts by its id. */
function flatten(tree, at = [], flat = {}) {
  for (const [key, value] of Object.entries(tree)) {
    const path = [...at, key];
    if (at.length > 0 && DERIVED.test(key)) continue;
    if (value === null || typeof value !== 'object') flat[path.join('.')] = value;
    else if (at.length > 1 && value.id && !at.includes('assets') && key !== 'assets') flat[path.join('.')] = value.id;
    else flatten(value, path, flat);
  }
  return flat;
}

const keyed = (list, key) => Object.fromEntries((list ?? []).map((row) => [row[key], row]));
const inOrder = (list) => (list ?? []).toSorted((a, b) => a.id - b.id);
const refsOf = async ({ api }) =>
  Object.fromEntries(
    (await api('GET', '/git/refs'))
      .filter(({ ref }) => /^refs\/(heads|tags)\//.test(ref))
      .map(({ ref, object }) => [ref.replace(/^refs\/\w+\//, ''), object.sha]),
  );

/** An issue's or a pull request's optional fields, all set. */
async function fullFields({ api }) {
  await api('PUT', `/collaborators/${helper.name}`, { permission: 'write' });
  const labels = [];
  for (const name of ['kind/full', 'low', 'high', 'spare'])
    labels.push(await api('POST', '/labels', { name, color: '#00aabb', description: 'Text', exclusive: true }));
  const { id: milestone } = await api('POST', '/milestones', { title: 'Full', description: 'Text', due_on: DUE });
  await api('POST', '/milestones', { title: 'Spare' });
  return { body: 'Text', labels: [labels[0].id], milestone, assignees: [helper.name], due_date: DUE };
}

const addFile = ({ api }, path, new_branch, content = 'Text\n') =>
  api('POST', `/contents/${path}`, { content: base64(content), new_branch });

/**
 * A subject's `prepare` fills a new repository, and returns what its cases need. `parts` reads the state, by name.
 * A case is [tool, arguments or a function that gives them, the paths that must change, a route that it needs].
 */
const SUBJECTS = {
  issues: {
    async prepare(repository) {
      const fields = await fullFields(repository);
      for (const title of ['One', 'Two']) await repository.api('POST', '/issues', { title, ref: 'main', ...fields });
      const comment = await repository.api('POST', '/issues/1/comments', { body: 'Text' });
      await attach(owner, repository, `/issues/comments/${comment.id}`, 'a.txt', 'a');
      await helper.api('POST', `/repos/${repository.fullName}/issues/1/reactions`, { content: 'eyes' });
      return { id: comment.id, file: await attach(owner, repository, '/issues/2', 'a.txt', 'a') };
    },
    parts: ({ api }) => ({
      issues: api('GET', '/issues?state=all').then((list) => keyed(list, 'number')),
      comments: api('GET', '/issues/comments').then(inOrder),
      labels: api('GET', '/labels').then(inOrder),
      milestones: api('GET', '/milestones?state=all').then(inOrder),
      reactions: api('GET', '/issues/1/reactions').then((list) => (list ?? []).map(({ user }) => user.login)),
      times: api('GET', '/times').then((list) => list.map(({ time }) => time)),
      dependencies: api('GET', '/issues/1/dependencies').then((list) => list.map(({ number }) => number)),
      subscribed: api('GET', '/issues/1/subscriptions/check').then(({ subscribed }) => subscribed),
    }),
    cases: [
      ['create_issue', { title: 'Three' }, ['issues.3']],
      ['edit_issue', { index: 1, title: 'New' }, ['issues.1.title']],
      ['edit_issue', { index: 1, edits }, ['issues.1.body']],
      ['edit_issue', { index: 1, due_date: '2031-01-01' }, ['issues.1.due_date']],
      ['edit_issue', { index: 2, clear: ['milestone'] }, ['issues.2.milestone']],
      ['add_labels', { index: 1, labels: 'low' }, ['issues.1.labels.1']],
      ['remove_label', { index: 1, label: 'low' }, ['issues.1.labels.1']],
      ['set_labels', { index: 2, labels: 'high' }, ['issues.2.labels.0']],
      ['add_assignees', { index: 1, assignees: 'me' }, ['issues.1.assignees']],
      ['triage_issues', { changes: [{ index: 1, remove_assignees: 'me' }] }, ['issues.1.assignees']],
      ['create_issue_comment', { index: 1, body: 'Second' }, ['comments.1']],
      ['edit_issue_comment', ({ id }) => ({ id, edits }), ['comments.0.body']],
      ['add_reaction', { index: 1, content: 'eyes' }, ['reactions.1']],
      ['remove_reaction', { index: 1, content: 'eyes' }, ['reactions.1']],
      ['set_subscription', { index: 1, subscribed: false }, ['subscribed']],
      ['add_tracked_time', { index: 1, seconds: 1 }, ['times.0']],
      ['add_issue_dependency', { index: 1, depends_on: 2 }, ['dependencies.0']],
      ['remove_issue_dependency', { index: 1, depends_on: 2 }, ['dependencies.0']],
      ['set_issue_state', { index: 1, state: 'closed' }, ['issues.1.state', 'issues.1.closed_at']],
      ['upload_attachment', { index: 2, name: 'b.txt', content: 'b' }, ['issues.2.assets.1']],
      ['delete_attachment', ({ file }) => ({ url: `/attachments/${file.uuid}`, index: 2 }), ['issues.2.assets']],
      ['delete_issue_comment', (_, { comments }) => ({ id: comments[1].id }), ['comments.1']],
      ['delete_label', { id: 'spare' }, ['labels.3']],
      ['create_label', { name: 'new', color: '#445566' }, ['labels.3']],
      ['edit_label', { id: 'kind/full', color: '#112233' }, ['labels.0.color']],
      ['edit_label', { id: 'low', clear: ['description'] }, ['labels.1.description']],
      ['edit_label', { id: 'kind/full', name: 'kind/other' }, ['labels.0.name']],
      ['edit_milestone', { id: 'Full', state: 'closed' }, ['milestones.0.state', 'milestones.0.closed_at']],
      ['edit_milestone', { id: 'Full', title: 'Other' }, ['milestones.0.title']],
      ['delete_milestone', { id: 'Spare' }, ['milestones.1']],
      ['create_milestone', { title: 'Next' }, ['milestones.1']],
    ],
  },

  'pull requests': {
    async prepare(repository) {
      const fields = await fullFields(repository);
      for (const branch of ['topic', 'ready']) await addFile(repository, `${branch}.txt`, branch);
      await repository.api('POST', '/pulls', { title: 'One', head: 'topic', base: 'main', ...fields });
      await repository.api('PATCH', '/pulls/1', { ...fields, allow_maintainer_edit: true });
      const review = await helper.api('POST', `/repos/${repository.fullName}/pulls/1/reviews`, {
        event: 'REQUEST_CHANGES',
        body: 'Not yet',
        comments: [{ path: 'topic.txt', new_position: 1, body: 'Rename' }],
      });
      await repository.api('POST', '/pulls/1/reviews', { event: 'PENDING', body: 'Draft' });
      const [{ id: thread }] = await repository.api('GET', `/pulls/1/reviews/${review.id}/comments`);
      return { review_id: review.id, thread };
    },
    parts: (repository, { review_id }) => ({
      pulls: repository.api('GET', '/pulls?state=all').then((list) =>
        // The branches' tips are compared as `refs`, and the forge copies them here a little later.
        keyed(
          list.map((pull) => ({ ...pull, head: pull.head.label, base: pull.base.label, merge_base: null })),
          'number',
        ),
      ),
      reviews: repository.api('GET', '/pulls/1/reviews').then((list) => keyed(list, 'body')),
      thread: repository.api('GET', `/pulls/1/reviews/${review_id}/comments`).then(inOrder),
      refs: refsOf(repository),
    }),
    cases: [
      ['create_pull_request', { title: 'Two', head: 'ready' }, ['pulls.2']],
      ['edit_pull_request', { index: 1, title: 'New' }, ['pulls.1.title']],
      ['edit_pull_request', { index: 1, edits }, ['pulls.1.body']],
      ['edit_pull_request', { index: 1, labels: ['high'] }, ['pulls.1.labels.0']],
      ['edit_pull_request', { index: 1, draft: true }, ['pulls.1.title', 'pulls.1.draft']],
      ['discard_pending_review', { index: 1 }, ['reviews.Draft']],
      [
        'reply_to_review_threads',
        ({ thread }) => ({ index: 1, replies: [{ thread, body: 'Done' }] }),
        // On Gitea a reply is a review of its own, with no body.
        isForgejo() ? ['thread.1'] : ['reviews.'],
      ],
      ['create_pull_request_review', { index: 1, event: 'COMMENT', body: 'Seen' }, ['reviews.Seen']],
      // Gitea counts everybody with a standing review as requested.
      [
        'dismiss_review',
        ({ review_id }) => ({ index: 1, review_id }),
        ['reviews.Not yet.dismissed', 'pulls.1.requested_reviewers?'],
      ],
      ...['request', 'remove'].map((verb) => [
        `${verb}_pull_request_reviewers`,
        () => ({ index: 2, reviewers: [helper.name] }),
        ['pulls.2.requested_reviewers'],
      ]),
      [
        'merge_pull_request',
        async ({ repository }, { refs }) => {
          await eventually(async () => (await repository.api('GET', '/pulls/2')).mergeable, 'the conflict check');
          return { index: 2, head_commit_id: refs.ready };
        },
        [
          'refs.main',
          ...['state', 'closed_at', 'merged', 'merged_at', 'merged_by?', 'merge_commit_sha'].map((f) => `pulls.2.${f}`),
        ],
      ],
      [
        'update_pull_request_branch',
        { index: 1 },
        ['refs.topic', 'reviews.Not yet.stale?', 'reviews.Seen.stale?', 'pulls.1.additions?', 'pulls.1.changed_files?'],
      ],
    ],
  },

  code: {
    settings: { auto_init: false },
    async prepare(repository) {
      repository.commit({ 'a.txt': 'Text\n', 'b.txt': 'b\n', 'c.txt': 'c\n', 'run.sh': 'Text\n' });
      git(repository.clone, 'update-index', '--chmod=+x', 'run.sh');
      git(repository.clone, 'commit', '-q', '-m', 'Make it a program');
      git(repository.clone, 'checkout', '-q', '--', '.');
      repository.commit({ 'picked.txt': 'Picked\n' }, { branch: 'topic' });
      repository.push();
    },
    parts: (repository) => ({
      refs: refsOf(repository),
      files: repository.api('GET', '/git/trees/main?recursive=true').then(({ tree }) =>
        keyed(
          tree.map(({ path, mode, sha }) => ({ path, mode, sha })),
          'path',
        ),
      ),
      statuses: repository.api('GET', '/commits/topic/statuses').then((list) => keyed(list, 'context')),
    }),
    cases: [
      ['commit_changes', { message: 'Edit', files: [{ path: 'run.sh', edits }] }, ['refs.main', 'files.run.sh.sha']],
      ['commit_changes', { message: 'Edit', new_branch: 'edited', files: [{ path: 'a.txt', edits }] }, ['refs.edited']],
      ['create_file', { path: 'd.txt', content: 'd\n' }, ['refs.main', 'files.d.txt']],
      [
        'update_file',
        (_, { files }) => ({ path: 'run.sh', content: 'New\n', sha: files['run.sh'].sha }),
        ['refs.main', 'files.run.sh.sha'],
      ],
      ['delete_file', (_, { files }) => ({ path: 'c.txt', sha: files['c.txt'].sha }), ['refs.main', 'files.c.txt']],
      ['cherry_pick', { sha: 'topic', branch: 'main' }, ['refs.main', 'files.picked.txt']],
      ['create_branch', { new_branch_name: 'spare' }, ['refs.spare']],
      ['delete_branch', { branch: 'spare' }, ['refs.spare']],
      ['create_tag', { tag_name: 'v1' }, ['refs.v1']],
      ['delete_tag', { tag: 'v1' }, ['refs.v1']],
      ['create_commit_status', { sha: 'topic', state: 'success', context: 'lint' }, ['statuses.lint']],
    ],
  },

  releases: {
    async prepare(repository) {
      const fields = { name: 'Name', body: 'Text', prerelease: true, hide_archive_links: true };
      const { id } = await repository.api('POST', '/releases', { tag_name: 'v1', ...fields });
      const draft = await repository.api('POST', '/releases', { tag_name: 'v2', draft: true, ...fields });
      await attach(owner, repository, `/releases/${id}`, 'a.txt', 'a');
      return { id, draft: draft.id };
    },
    parts: (repository) => ({
      releases: repository.api('GET', '/releases').then((list) => keyed(list, 'tag_name')),
      refs: refsOf(repository),
    }),
    cases: [
      ['create_release', { tag_name: 'v3', target_commitish: 'main' }, ['releases.v3', 'refs.v3']],
      ['edit_release', ({ id }) => ({ id, edits }), ['releases.v1.body']],
      ['edit_release', ({ id }) => ({ id, prerelease: false }), ['releases.v1.prerelease']],
      // The forge dates a draft anew at each edit.
      [
        'edit_release',
        ({ draft }) => ({ id: draft, name: 'New' }),
        ['releases.v2.name', 'releases.v2.created_at?', 'releases.v2.published_at?'],
      ],
      ['upload_attachment', ({ id }) => ({ release_id: id, name: 'b.txt', content: 'b' }), ['releases.v1.assets.1']],
      ['delete_release', ({ id }) => ({ id }), ['releases.v1']],
    ],
  },

  wiki: {
    prepare: ({ api }) => api('POST', '/wiki/new', { title: 'Home', content_base64: base64('Text\n') }),
    parts: ({ api }) => ({
      pages: api('GET', '/wiki/pages').then(async (list) => {
        const textOf = async ({ sub_url }) => (await api('GET', `/wiki/page/${sub_url}`)).content_base64;
        return Object.fromEntries(await Promise.all(list.map(async (page) => [page.title, await textOf(page)])));
      }),
    }),
    cases: [
      ['create_wiki_page', { title: 'Second page', content: 'Text\n' }, ['pages.Second page']],
      ['edit_wiki_page', { title: 'Second page', edits }, ['pages.Second page']],
      ['delete_wiki_page', { title: 'Second page' }, ['pages.Second page']],
    ],
  },

  repositories: {
    settings: { private: true, description: 'Text', template: true },
    async prepare(repository) {
      await repository.api('PATCH', '', {
        website: 'https://example.test/',
        has_issues: true,
        internal_tracker: { enable_time_tracker: false, enable_issue_dependencies: false },
        has_pull_requests: true,
        allow_rebase: false,
        default_merge_style: 'squash',
        default_delete_branch_after_merge: true,
      });
      await repository.api('PUT', `/collaborators/${helper.name}`, { permission: 'write' });
      for (const title of ['One', 'Two'])
        await helper.api('POST', `/repos/${repository.fullName}/issues`, { title, assignees: [owner.name] });
      const inbox = () => repository.api('GET', '/notifications');
      await eventually(async () => (await inbox()).length === 2, 'the notifications');
      return { org: (await owner.api('POST', '/orgs', { username: unique('org') })).username };
    },
    parts: ({ api }, { org }) => ({
      repository: api('GET', ''),
      others: owner.api('GET', `/orgs/${org}/repos`).then((list) => keyed(list, 'name')),
      notifications: api('GET', '/notifications?all=true').then((list) =>
        inOrder(list).map(({ id, unread, pinned }) => ({ id, unread, pinned })),
      ),
    }),
    cases: [
      ['update_repo', { description: 'New' }, ['repository.description']],
      ['update_repo', { clear: ['website'] }, ['repository.website']],
      ['update_repo', { has_issues: true, has_wiki: false }, ['repository.has_wiki']],
      [
        'mark_notifications_read',
        (_, { notifications }) => ({ repo: undefined, id: notifications[0].id }),
        ['notifications.0.unread'],
      ],
      ['fork_repository', ({ org }) => ({ organization: org, name: 'fork' }), ['others.fork']],
      ['create_repo', ({ org }) => ({ repo: undefined, organization: org, name: 'spare' }), ['others.spare']],
      ['delete_repo', ({ org }) => ({ repo: `${org}/spare`, confirm: `${org}/spare` }), ['others.spare']],
    ],
  },

  runs: {
    async prepare(repository) {
      await addFile(
        repository,
        '.gitea/workflows/ci.yml',
        undefined,
        workflow(['build'], { on: ['workflow_dispatch'] }),
      );
      return { runner: await createRunner(owner, repository), jobs: [] };
    },
    parts: (repository) => ({
      refs: refsOf(repository),
      tasks: repository.api('GET', '/actions/tasks').then(({ workflow_runs }) => inOrder(workflow_runs)),
    }),
    /** A run shows on every forge only once a runner has taken its job. */
    async settle({ runner, jobs }, tool) {
      if (tool === 'cancel_action_run') return;
      jobs.push(await runner.take());
      if (jobs.length === 1) await jobs[0].finish('failure');
    },
    cases: [
      ['dispatch_workflow', { workflow: 'ci.yml' }, ['tasks.0']],
      ['dispatch_workflow', { workflow: 'ci.yml' }, ['tasks.1']],
      [
        'cancel_action_run',
        ({ jobs }) => ({ run_id: jobs[1].runId }),
        ['tasks.1.status'],
        'POST ~/actions/runs/{id}/cancel',
      ],
      ['rerun_action_run', ({ jobs }) => ({ run_id: jobs[0].runId }), ['tasks.2'], 'POST ~/actions/runs/{id}/rerun'],
      [
        'rerun_action_job',
        async ({ jobs }) => {
          await jobs[2].finish('failure');
          return { job_id: jobs[2].id };
        },
        ['tasks.2.status', 'tasks.3'],
        'POST ~/actions/runs/{id}/jobs/{id}/rerun',
      ],
    ],
  },
};

test('every tool that writes to a forge has a case', () => {
  const tried = Object.values(SUBJECTS).flatMap(({ cases }) => cases.map(([tool]) => tool));
  const writers = rows.filter(({ tier, toolset }) => tier !== 'read' && !['git', 'discovery'].includes(toolset));
  assert.deepEqual(writers.map(({ name }) => name).sort(), [...new Set(tried)].sort());
});

describe('a write changes only what was asked', { concurrency: true }, () => {
  let mcp;
  before(async () => {
    [owner, helper] = await Promise.all([createUser(), createUser()]);
    const connection = { ...owner.connection, elevatedToken: await owner.newToken() };
    mcp = await connect({
      env: { FORGEJO_MCP_ELEVATED: '1', FORGEJO_MCP_ALLOW_PRIVATE_TO_PUBLIC: '1' },
      config: { connections: { forge: connection } },
    });
  });
  after(() => mcp.close());

  for (const [name, { settings, prepare, parts, settle, cases }] of Object.entries(SUBJECTS))
    test(name, { concurrency: false }, async (t) => {
      const repository = await createRepository(owner, { auto_init: true, ...settings });
      const made = { ...(await prepare(repository)), repository };
      const read = async () =>
        Object.fromEntries(
          await Promise.all(Object.entries(parts(repository, made)).map(async ([key, part]) => [key, await part])),
        );
      let state = await read();
      for (const [tool, args, expected, route] of cases) {
        // No description at hand has the routes for a rerun, so `lacks` would take them for mistyped.
        const skip = route && !plainForge.routes.includes(routeKey(route)) && `${plainForge.title} has no ${route}`;
        await t.test(`${tool}: ${expected.join(', ')}`, { skip }, async () => {
          const was = state;
          await mcp.call(tool, {
            repo: repository.fullName,
            ...(typeof args === 'function' ? await args(made, was) : args),
          });
          await settle?.(made, tool);
          state = await read();
          assert.deepEqual(surprises(flatten(was), flatten(state), expected), []);
        });
      }
    });
});
