// One ordinary call of every tool, in an order in which all succeed. A case returns the arguments for attempt `n`
// (0, 1 or 2), whose server has its forge at `url`, after making whatever that uses up. The tools that cancel and rerun
// have no case: they need newer forges than the benchmarks have been run on.
import { attach } from '../../tests/support/attachments.js';
import { git, writeFiles } from '../../tests/support/forge.js';
import { run } from '../../tests/support/process.js';
import { eventually } from '../../tests/support/programs.js';
import { PROSE } from './bodies.js';
import { range } from './measure.js';
import { sourcePath } from './project.js';

const all = (names, args = {}) => Object.fromEntries(names.split(' ').map((name) => [name, () => args]));

const attached = async (user, repository) => ({
  url: `/attachments/${(await attach(user, repository, '/issues/2', 'a.log', PROSE)).uuid}`,
  index: 2,
});

function reads({ repository, user, organization, head, rows }) {
  const { api } = repository;
  const first = (route) => async () => ({ id: (await api('GET', `${route}?limit=1`))[0].id });
  const noRepo = { repo: undefined };
  // Where the forge's API has no ids for jobs and artifacts, the program gives out its own.
  const ask = async (tool, ...args) =>
    JSON.parse((await run(['call', tool, `repo=${repository.fullName}`, ...args], { env: user.env })).stdout);
  const failedJob = async () => (await ask('build_status', 'ref=topic')).failing[0];
  const ofRun = async () => ({ run_id: (await failedJob()).run_id });
  const ofJob = async () => ({ job_id: (await failedJob()).job_id });
  return {
    ...all('get_server_info list_repositories get_user list_orgs list_notifications get_inbox', noRepo),
    ...all(
      'get_repository list_webhooks list_branches list_commits list_issues list_tracked_times list_labels list_milestones',
    ),
    ...all('list_pull_requests list_action_runs list_releases get_latest_release list_tags list_wiki_pages'),
    ...all('search_repositories', { ...noRepo, q: 'repo' }),
    ...all('search_issues', { ...noRepo, q: 'stalls' }),
    ...all('search_users', { ...noRepo, q: user.name }),
    ...all('get_org list_org_members list_teams', { ...noRepo, org: organization }),
    ...all('list_team_members', { ...noRepo, org: organization, team: 'Owners' }),
    ...all('find_tools', { ...noRepo, query: 'release notes' }),
    call_read_tool: () => ({ ...noRepo, name: 'get_user' }),
    get_file_content: () => ({ path: sourcePath(1) }),
    list_directory: () => ({ recursive: true }),
    search_code: () => ({ query: `compute_${rows - 1}(` }),
    get_branch: () => ({ branch: 'topic' }),
    compare_refs: () => ({ base: 'main', head: 'topic' }),
    get_commit: () => ({ sha: head }),
    get_blame: () => ({ path: 'CHANGES.md' }),
    ...all('get_issue get_issue_context list_issue_comments list_issue_dependencies list_reactions', { index: 2 }),
    ...all('list_issue_templates'),
    get_label: first('/labels'),
    get_milestone: () => ({ id: 'milestone-3' }),
    ...all(
      'get_pull_request get_pull_request_files list_pull_request_commits get_pull_request_context get_pull_request_diff',
      { index: 1 },
    ),
    ...all('list_pull_request_reviews list_review_comments explain_ci_failure pr_build_wait', { index: 1 }),
    ...all('get_commit_status list_commit_statuses build_status build_watch', { ref: 'topic' }),
    list_workflows: () => ({}),
    get_action_run: ofRun,
    list_action_run_jobs: ofRun,
    list_action_artifacts: ofRun,
    get_action_job: ofJob,
    get_action_job_logs: ofJob,
    get_action_artifact: async () => {
      const { items } = await ask('list_action_artifacts', `run_id=${(await failedJob()).run_id}`);
      return { id: items[0].id, path: 'report.txt' };
    },
    get_release: first('/releases'),
    ...all('get_release_by_tag get_tag', { tag: 'v1' }),
    ...all('get_wiki_page list_wiki_revisions', { title: 'Page1' }),
    ...all('get_release_changes list_forks list_collaborators list_branch_protections'),
    list_packages: () => ({ ...noRepo, owner: user.name }),
    get_attachment: () => attached(user, repository),
  };
}

function writes({ repository: { api, fullName }, user, reviewer, organization, main, rows }) {
  const idOf = async (route, body) => ({ id: (await api('POST', route, body)).id });
  const comment = () => idOf('/issues/3/comments', { body: PROSE });
  const label = (name) => idOf('/labels', { name, color: '#00aabb' });
  const file = async (n) => ({
    path: `new-${n}.txt`,
    branch: 'work',
    sha: (await api('GET', `/contents/new-${n}.txt?ref=work`)).sha,
  });
  const release = async (n) => ({ id: (await api('GET', `/releases/tags/release-${n}`)).id });
  // The last by name, so that a look-up finds it on the last page.
  const labels = [`label-${'9'.repeat(String(rows / 2).length - 1)}`];
  const reviewers = async (n) => ({ index: await pullOf(n), reviewers: [reviewer.name] });
  /** A new review of pull request 1, with one comment. */
  const review = (author, event) =>
    author.api('POST', `/repos/${fullName}/pulls/1/reviews`, {
      event,
      body: PROSE,
      comments: [{ path: sourcePath(0), new_position: 1, body: 'Why?' }],
    });
  const pullOf = async (n) => (await api('GET', `/pulls/main/spare-${n}`)).number;
  return {
    create_branch: (n) => ({ new_branch_name: n ? `work-${n}` : 'work' }),
    commit_changes: (n) => ({
      branch: 'work',
      message: 'Return two',
      files: [{ path: sourcePath(n), edits: [{ old_text: 'return 0', new_text: 'return 2' }] }],
    }),
    create_file: (n) => ({ path: `new-${n}.txt`, branch: 'work', content: PROSE }),
    update_file: async (n) => ({ ...(await file(n)), content: 'Shorter\n' }),
    delete_file: file,
    cherry_pick: (n) => ({ sha: `spare-${n}`, branch: 'work' }),
    create_issue: () => ({ title: 'It stalls', body: PROSE, labels, milestone: 'milestone-3' }),
    edit_issue: (n) => ({ index: 3 + n, title: 'It still stalls', milestone: 'milestone-2' }),
    set_issue_state: (n) => ({ index: 3 + n, state: 'closed' }),
    triage_issues: (n) => ({
      changes: range(5).map((each) => ({ index: 6 + each, add_labels: [`label-${n + 1}`], comment: 'Seen' })),
    }),
    create_issue_comment: () => ({ index: 2, body: PROSE }),
    edit_issue_comment: async () => ({ ...(await comment()), body: 'Shorter' }),
    delete_issue_comment: comment,
    add_labels: (n) => ({ index: 3 + n, labels }),
    set_labels: (n) => ({ index: 3 + n, labels: [...labels, 'label-1'] }),
    remove_label: (n) => ({ index: 3 + n, label: labels[0] }),
    add_assignees: (n) => ({ index: 3 + n, assignees: [user.name] }),
    add_issue_dependency: (n) => ({ index: 2, depends_on: 6 + n }),
    remove_issue_dependency: (n) => ({ index: 2, depends_on: 6 + n }),
    ...all('add_reaction remove_reaction', { index: 3, content: '+1' }),
    set_subscription: (n) => ({ index: 3, subscribed: n % 2 === 1 }),
    add_tracked_time: () => ({ index: 2, seconds: 60 }),
    create_label: (n) => ({ name: `new-${n}`, color: '00aabb' }),
    edit_label: async (n) => ({ ...(await label(`edited-${n}`)), color: 'ffffff' }),
    create_milestone: (n) => ({ title: `new-${n}` }),
    edit_milestone: (n) => ({ id: `new-${n}`, description: 'Soon' }),
    delete_milestone: (n) => ({ id: `new-${n}` }),
    create_pull_request: (n) => ({ title: 'Add a file', head: `spare-${n}`, labels }),
    edit_pull_request: (n) => ({ index: 1, title: `Return one, take ${n}` }),
    request_pull_request_reviewers: reviewers,
    remove_pull_request_reviewers: reviewers,
    create_pull_request_review: () => ({
      index: 1,
      event: 'COMMENT',
      comments: [{ path: sourcePath(rows / 2 - 1), quote: 'return 1;', body: 'Why one?' }],
    }),
    reply_to_review_threads: async () => {
      const [{ id }] = await api('GET', `/pulls/1/reviews/${(await review(reviewer, 'COMMENT')).id}/comments`);
      return { index: 1, replies: [{ thread: id, body: 'Done' }] };
    },
    discard_pending_review: async () => {
      await review(user, 'PENDING');
      return { index: 1 };
    },
    dismiss_review: async () => ({ index: 1, review_id: (await review(reviewer, 'REQUEST_CHANGES')).id }),
    update_pull_request_branch: async (n) => {
      const index = await pullOf(n);
      await api('POST', `/contents/ahead-${n}.txt`, { content: btoa('Ahead\n') });
      return { index };
    },
    create_commit_status: (n) => ({ sha: main, state: 'success', context: `new-${n}` }),
    dispatch_workflow: () => ({ workflow: 'ci.yml' }),
    create_release: (n) => ({ tag_name: `release-${n}`, body: PROSE }),
    edit_release: async (n) => ({ ...(await release(n)), name: 'Renamed' }),
    create_tag: (n) => ({ tag_name: `tag-${n}` }),
    create_wiki_page: (n) => ({ title: `New${n}`, content: PROSE }),
    edit_wiki_page: (n) => ({ title: `New${n}`, content: 'Shorter' }),
    mark_notifications_read: async () => ({
      repo: undefined,
      id: (await user.api('GET', '/notifications?limit=1'))[0].id,
    }),
    call_write_tool: () => ({
      repo: undefined,
      name: 'create_issue_comment',
      arguments: JSON.stringify({ repo: fullName, index: 2, body: 'Seen' }),
    }),
    delete_branch: (n) => ({ branch: `branch-${n + 1}` }),
    upload_attachment: async (n) => ({ release_id: (await release(n)).id, name: 'notes.txt', content: PROSE }),
    delete_attachment: () => attached(user, { fullName }),
    delete_wiki_page: (n) => ({ title: `New${n}` }),
    delete_release: release,
    delete_tag: (n) => ({ tag: `tag-${n}` }),
    delete_label: (n) => label(`doomed-${n}`),
    create_repo: (n) => ({ repo: undefined, name: `new-${n}` }),
    update_repo: (n) => ({ description: `Take ${n}` }),
    fork_repository: async (n) => ({
      organization: (await user.api('POST', '/orgs', { username: `${organization}-${n}` })).username,
    }),
    delete_repo: (n) => ({ owner: user.name, repo: `new-${n}`, confirm: `${user.name}/new-${n}` }),
    merge_pull_request: async (n) => {
      const index = await pullOf(n);
      await eventually(async () => (await api('GET', `/pulls/${index}`)).mergeable, 'the pull request to be checked');
      return { index, head_commit_id: (await api('GET', `/branches/spare-${n}`)).commit.id };
    },
  };
}

/** A watch goes on polling, which would be counted against the calls after it. */
export const onForge = (project) => ({
  ...reads(project),
  ...writes(project),
  pr_watch: () => ({ index: 1, wait_secs: 0 }),
});

export function inCheckout({ repository: { clone, fullName }, user }) {
  git(clone, 'config', 'http.extraHeader', `Authorization: token ${user.token}`);
  const write = (name) => {
    writeFiles(clone, { [name]: PROSE });
    return name;
  };
  const cases = {
    ...all('git_status git_log'),
    git_diff: () => ({ base: 'topic' }),
    git_show: () => ({ rev: 'topic' }),
    ...all('git_show_file git_blame', { path: 'CHANGES.md' }),
    git_add: (n) => ({ paths: [write(`added-${n}.txt`)] }),
    git_commit: (n) => {
      git(clone, 'add', write(`committed-${n}.txt`));
      return { message: 'Add a file' };
    },
    git_branch: (n) => ({ operation: 'create', name: `local-${n}` }),
    git_fetch: () => ({}),
    git_push: (n) => {
      git(clone, 'switch', '-q', `local-${n}`);
      return {};
    },
  };
  // A remote counts only if it is on the server's own forge, and each way in reaches that through its own proxy.
  const withOrigin = (argsFor) => (n, url) => {
    git(clone, 'remote', 'set-url', 'origin', `${url}/${fullName}.git`);
    return argsFor(n);
  };
  return Object.fromEntries(Object.entries(cases).map(([tool, argsFor]) => [tool, withOrigin(argsFor)]));
}

/** Whole jobs, as a model would do them. `call` returns the text blocks of a result. */
export const jobs = {
  'Triage ten issues': async (call) => {
    const { items } = JSON.parse((await call('list_issues', { limit: 10 }))[0]);
    await call('list_labels');
    await call('triage_issues', {
      changes: items.map(({ number }) => ({ index: number, add_labels: ['label-2'], milestone: 'milestone-1' })),
    });
  },
  'Review a pull request': async (call) => {
    await call('get_pull_request_context', { index: 1 });
    await call('create_pull_request_review', {
      index: 1,
      event: 'COMMENT',
      comments: [{ path: sourcePath(0), quote: 'return 1;', body: 'Why one?' }],
    });
  },
  'Explain a failure': async (call) => {
    if (!(await call('explain_ci_failure', { index: 1 })).join('').includes('totl'))
      throw new Error('the cause was not shown');
  },
  'Edit a file and open a pull request': async (call) => {
    await call('get_file_content', { path: sourcePath(5) });
    await call('commit_changes', {
      new_branch: 'fix',
      message: 'Return two',
      pr_title: 'Return two',
      files: [{ path: sourcePath(5), edits: [{ old_text: 'return 0', new_text: 'return 2' }] }],
    });
  },
  'Find and read a function': async (call) => {
    const [{ path, line }] = JSON.parse((await call('search_code', { query: 'int compute_7(' }))[0]).items;
    await call('get_file_content', { path, start_line: line, end_line: line + 33 });
  },
};
