// A repository that has one of everything, and a call that succeeds on it for each tool that speaks to a forge.
import { attach, zipOf } from './attachments.js';
import { createRepository, createUser, lacks, unique } from './forge.js';
import { eventually } from './programs.js';
import { createRunner, workflow } from './runner.js';

/** The routes that some forges lack, by the tool whose call below depends on them. */
const NEEDED_ROUTES = {
  get_action_run: 'GET ~/actions/runs/{id}',
  build_watch: 'GET ~/actions/runs/{id}',
  list_action_run_jobs: 'GET ~/actions/runs/{id}/jobs',
  get_action_artifact: 'GET ~/actions/artifacts/{id}/zip',
  list_action_artifacts: 'GET ~/actions/runs/{id}/artifacts',
  get_action_job: 'GET ~/actions/jobs/{id}',
  get_action_job_logs: 'GET ~/actions/jobs/{id}/logs',
};

/** Why the forge under test cannot serve this tool's call, or false. */
export const whyUnavailable = (tool) => tool in NEEDED_ROUTES && lacks(NEEDED_ROUTES[tool]);

async function populate(owner, other, settings) {
  const repository = await createRepository(owner, settings);
  const { api } = repository;
  const lines = Array.from({ length: 40 }, (_, i) => `int value_${i};\n`).join('');
  const ci = workflow(['build'], { on: { push: { branches: ['topic'] }, workflow_dispatch: {} } });
  repository.commit({
    '.gitea/workflows/ci.yml': ci,
    'src/a.c': lines,
    'src/b.c': 'int b;\n',
    'old.txt': 'old\n',
    'gone.txt': 'gone\n',
  });
  const heads = Object.fromEntries(
    ['topic', 'ready', 'fresh', 'files'].map((branch) => [
      branch,
      repository.commit({ [`${branch}.c`]: lines }, { branch }),
    ]),
  );
  repository.push();
  for (const head of ['topic', 'ready'])
    await eventually(
      async () => (await api.raw('POST', '/pulls', { title: head, head, base: 'main' })).status === 201,
      'the push to be noticed',
    );
  await api('PUT', `/collaborators/${other.name}`, { permission: 'write' });
  for (const name of ['bug', 'docs', 'spare']) await api('POST', '/labels', { name, color: '#112233' });
  for (const title of ['v1', 'spare']) await api('POST', '/milestones', { title });
  for (const title of ['Three', 'Four']) await api('POST', '/issues', { title });
  const asOther = (route, body) => other.api('POST', `/repos/${repository.fullName}${route}`, body);
  await asOther('/issues/1/comments', { body: 'Why?' });
  const review = await asOther('/pulls/1/reviews', {
    event: 'REQUEST_CHANGES',
    body: 'Not yet',
    comments: [{ path: 'topic.c', new_position: 2, body: 'Rename' }],
  });
  const [{ id: thread }] = await api('GET', `/pulls/1/reviews/${review.id}/comments`);
  const job = await (await createRunner(owner, repository)).take();
  if (!whyUnavailable('get_action_artifact')) await job.upload('report', zipOf({ 'a.txt': 'A line\n' }));
  await job.finish('failure', ['Building', 'topic.c:2:5: error: no such value', 'Done']);
  await api('POST', `/statuses/${heads.topic}`, { state: 'success', context: 'lint' });
  const comment = await api('POST', '/issues/3/comments', { body: 'First' });
  const release = await api('POST', '/releases', { tag_name: 'v0', name: 'Zero' });
  const blob = async (path) => (await api('GET', `/contents/${path}`)).sha;
  await eventually(async () => (await api('GET', '/pulls/2')).mergeable, 'the conflict check');
  return {
    repository,
    heads,
    job,
    review,
    thread,
    comment,
    release,
    old: await blob('old.txt'),
    gone: await blob('gone.txt'),
  };
}

/**
 * {owner, repository, calls}: the calls are [tool, arguments], to be made in order by `owner`, with the elevated tier
 * on. The repository is created on `instance`, with `settings`.
 */
export async function prepareEveryCall(instance, settings) {
  const [owner, other] = await Promise.all([createUser(instance), createUser(instance)]);
  const org = (await owner.api('POST', '/orgs', { username: unique('org') })).username;
  const { repository, heads, job, review, thread, comment, release, old, gone } = await populate(
    owner,
    other,
    settings,
  );
  const [run_id, job_id, index] = [job.runId, job.id, 3];
  const url = `/attachments/${(await attach(owner, repository, '/issues/3', 'a.log', 'A line\n')).uuid}`;
  const artifacts = whyUnavailable('get_action_artifact') ? [] : await repository.api('GET', '/actions/artifacts');
  const fields = { labels: ['bug'], milestone: 'v1', assignees: [other.name] };
  const inRepository = [
    ['get_repository'],
    ['list_webhooks'],
    ['list_forks'],
    ['list_collaborators'],
    ['list_branch_protections'],
    ['get_file_content', { path: 'src/a.c', ref: 'topic' }],
    ['get_file_content', { path: 'src/a.c', start_line: 2, end_line: 3 }],
    ['list_directory', { path: 'src' }],
    ['list_directory', { ref: 'topic', recursive: true }],
    ['search_code', { query: 'value_3', ref: 'topic' }],
    ['list_branches'],
    ['get_branch', { branch: 'topic' }],
    ['list_commits', { sha: 'topic', path: 'src' }],
    ['get_commit', { sha: 'topic', diff: true }],
    ['compare_refs', { base: 'main', head: 'topic' }],
    ['compare_refs', { base: 'ready', head: 'topic', diff: true }],
    ['get_blame', { path: 'src/a.c', ref: 'topic' }],
    ['cherry_pick', { sha: 'ready', branch: 'files' }],
    ['list_pull_requests', { poster: 'me' }],
    ['get_pull_request', { index: 1 }],
    ['get_pull_request_context', { index: 1 }],
    ['get_pull_request_diff', { index: 1 }],
    ['get_pull_request_files', { index: 1 }],
    ['list_pull_request_commits', { index: 1 }],
    ['list_pull_request_reviews', { index: 1 }],
    ['list_review_comments', { index: 1 }],
    ['get_commit_status', { ref: 'topic' }],
    ['list_commit_statuses', { ref: 'topic' }],
    ['list_action_runs', { head_sha: heads.topic.slice(0, 10) }],
    ['get_action_run', { run_id }],
    ['list_action_run_jobs', { run_id }],
    ['get_action_job', { job_id }],
    ['list_action_artifacts', { run_id }],
    ['get_action_artifact', { id: (artifacts.artifacts ?? artifacts)[0]?.id, path: 'a.txt' }],
    ['get_action_job_logs', { job_id }],
    ['get_action_job_logs', { job_id, grep: 'error' }],
    ['explain_ci_failure', { index: 1 }],
    ['build_status', { ref: 'topic' }],
    ['build_watch', { run_id, wait_secs: 0 }],
    ['pr_build_wait', { index: 1, timeout_secs: 0 }],
    ['pr_watch', { index: 1, wait_secs: 0 }],
    ['create_commit_status', { sha: 'main', state: 'success', context: 'lint' }],
    ['list_workflows', {}],
    ['dispatch_workflow', { workflow: 'ci.yml' }],
    ['create_issue', { title: 'Five', ...fields }],
    ['edit_issue', { index, title: 'Third', milestone: 'v1', assignees: [other.name] }],
    [
      'triage_issues',
      {
        changes: [
          { index, add_labels: ['bug'], remove_assignees: [other.name], comment: 'Seen' },
          { index: 4, milestone: 'v1', state: 'closed' },
        ],
      },
    ],
    ['set_issue_state', { index: 4, state: 'open' }],
    ['add_labels', { index, labels: ['docs'] }],
    ['remove_label', { index, label: 'docs' }],
    ['set_labels', { index: 4, labels: ['bug'] }],
    ['add_assignees', { index, assignees: [owner.name] }],
    ['list_issues', { labels: ['bug'], milestones: ['v1'] }],
    ['get_issue', { index }],
    ['get_issue_context', { index }],
    ['list_issue_templates'],
    ['add_reaction', { index, content: '+1' }],
    ['list_reactions', { index }],
    ['remove_reaction', { index, content: '+1' }],
    ['set_subscription', { index, subscribed: true }],
    ['create_issue_comment', { index, body: 'Second' }],
    ['list_issue_comments', { index }],
    ['edit_issue_comment', { id: comment.id, body: 'Edited' }],
    ['delete_issue_comment', { id: comment.id }],
    ['add_issue_dependency', { index, depends_on: 4 }],
    ['list_issue_dependencies', { index }],
    ['remove_issue_dependency', { index, depends_on: 4 }],
    ['add_tracked_time', { index, seconds: 60 }],
    ['list_tracked_times', { index }],
    ['list_labels'],
    ['get_label', { id: 'bug' }],
    ['create_label', { name: 'new', color: '#445566' }],
    ['edit_label', { id: 'new', name: 'newer' }],
    ['delete_label', { id: 'spare' }],
    ['list_milestones'],
    ['get_milestone', { id: 'v1' }],
    ['create_milestone', { title: 'v2' }],
    ['edit_milestone', { id: 'v2', description: 'Later' }],
    ['delete_milestone', { id: 'spare' }],
    ['create_pull_request', { title: 'Fresh', head: 'fresh', ...fields }],
    ['edit_pull_request', { index: 1, title: 'Topic', labels: ['docs'], clear: ['milestone'] }],
    ['request_pull_request_reviewers', { index: 1, reviewers: [other.name] }],
    ['remove_pull_request_reviewers', { index: 1, reviewers: [other.name] }],
    ['discard_pending_review', { index: 1 }],
    ['reply_to_review_threads', { index: 1, replies: [{ thread, body: 'Done' }] }],
    [
      'create_pull_request_review',
      { index: 1, event: 'COMMENT', comments: [{ path: 'topic.c', quote: 'int value_7;', body: 'This one' }] },
    ],
    [
      'commit_changes',
      {
        message: 'Edit',
        new_branch: 'edited',
        pr_title: 'Edit',
        files: [
          { path: 'src/b.c', edits: [{ old_text: 'b', new_text: 'c' }] },
          { path: 'new.txt', from_path: 'old.txt' },
        ],
      },
    ],
    ['create_file', { branch: 'files', path: 'made.txt', content: 'made\n' }],
    ['update_file', { branch: 'files', path: 'old.txt', content: 'new\n', sha: old }],
    ['delete_file', { branch: 'files', path: 'gone.txt', sha: gone }],
    ['create_branch', { new_branch_name: 'spare', old_ref_name: 'topic' }],
    ['delete_branch', { branch: 'spare' }],
    ['dismiss_review', { index: 1, review_id: review.id }],
    ['merge_pull_request', { index: 2, head_commit_id: heads.ready, delete_branch_after_merge: true }],
    ['update_pull_request_branch', { index: 1 }],
    ['create_release', { tag_name: 'v1', target_commitish: 'main' }],
    ['edit_release', { id: release.id, body: 'Notes' }],
    ['list_releases'],
    ['get_release', { id: release.id }],
    ['get_release_by_tag', { tag: 'v0' }],
    ['get_latest_release'],
    ['get_release_changes', { from: 'v0' }],
    ['upload_attachment', { release_id: release.id, name: 'a.txt', content: 'a' }],
    ['get_attachment', { url }],
    ['delete_attachment', { url }],
    ['delete_release', { id: release.id }],
    ['create_tag', { tag_name: 'spare', target: 'main' }],
    ['list_tags'],
    ['get_tag', { tag: 'spare' }],
    ['delete_tag', { tag: 'spare' }],
    ['create_wiki_page', { title: 'Home', content: 'Welcome\n' }],
    ['edit_wiki_page', { title: 'Home', new_title: 'Start' }],
    ['list_wiki_pages'],
    ['get_wiki_page', { title: 'Start' }],
    ['list_wiki_revisions', { title: 'Start' }],
    ['delete_wiki_page', { title: 'Start' }],
    ['update_repo', { description: 'Has one of everything' }],
    ['fork_repository', { organization: org }],
  ];
  const elsewhere = [
    ['get_server_info'],
    ['list_repositories'],
    ['list_packages', { owner: owner.name }],
    ['search_repositories', { q: repository.name }],
    ['search_issues', { owner: owner.name, labels: ['bug'] }],
    ['get_user'],
    ['search_users', { q: other.name }],
    ['list_orgs'],
    ['get_org', { org }],
    ['list_org_members', { org }],
    ['list_notifications'],
    ['get_inbox'],
    ['list_teams', { org }],
    ['list_team_members', { org, team: 'Owners' }],
    ['mark_notifications_read', { all: true }],
    ['create_repo', { name: 'spare' }],
    ['delete_repo', { owner: owner.name, repo: 'spare', confirm: `${owner.name}/spare` }],
  ];
  return {
    owner,
    repository,
    calls: [...inRepository.map(([tool, args]) => [tool, { repo: repository.fullName, ...args }]), ...elsewhere],
  };
}
