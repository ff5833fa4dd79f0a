// A project of a chosen size on a private Gitea or Forgejo. The API would take minutes to make thousands of rows, so history comes
// from git fast-import, and plain rows go straight into the forge's SQLite file.
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { zipOf } from '../../tests/support/attachments.js';
import { bury, captured } from '../../tests/support/failure-logs.js';
import { createRepository, createUser, git, unique } from '../../tests/support/forge.js';
import { eventually } from '../../tests/support/programs.js';
import { createRunner, workflow } from '../../tests/support/runner.js';
import { PROSE, codeLines } from './bodies.js';
import { range } from './measure.js';

/** Branches that are one commit ahead of main, for tools that use one up. */
const SPARE_BRANCHES = 3;
const EPOCH = 1_700_000_000;

export const DEEP_FOLDER = 'a/b/c/d/e/f/g/h';
export const sourcePath = (n) => `src/part${n % 20}/file${n}.c`;
const source = (n, version = 0) => `int compute_${n}(void)\n{\n${codeLines(30)}    return ${version};\n}\n`;

/** `commits` are [branch, {path: content}]; a new branch starts from `trunk`. */
function importHistory(folder, commits, trunk = 'main') {
  const seen = new Set([trunk]);
  const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const stream = commits.map(([branch, files], n) => {
    const from = seen.has(branch) ? '' : `from refs/heads/${trunk}\n`;
    seen.add(branch);
    const changes = Object.entries(files).map(([name, text]) => `M 100644 inline ${name}\n${data(text)}`);
    return `commit refs/heads/${branch}\ncommitter Bench <bench@example.test> ${EPOCH + n} +0000\n${data(`Change ${n}`)}${from}${changes.join('')}`;
  });
  execFileSync('git', ['fast-import', '--quiet'], { cwd: folder, input: stream.join('') });
}

function pushCode(repository, { rows, some }) {
  const sources = (count, version) => Object.fromEntries(range(count).map((n) => [sourcePath(n), source(n, version)]));
  const on = { push: { branches: ['topic'] }, workflow_dispatch: {} };
  importHistory(repository.clone, [
    [
      'main',
      {
        ...sources(rows),
        [`${DEEP_FOLDER}/deep.c`]: source('deep'),
        '.gitea/workflows/ci.yml': workflow(['build'], { on }),
      },
    ],
    ...range(some).map((n) => ['main', { 'CHANGES.md': codeLines(n + 1) }]),
    ...range(some).map((n) => ['topic', { 'NOTES.md': codeLines(n + 1) }]),
    ['topic', sources(rows / 2, 1)],
    ...range(SPARE_BRANCHES).map((n) => [`spare-${n}`, { [`spare-${n}.txt`]: PROSE }]),
  ]);
  git(repository.clone, 'reset', '-q', '--hard');
  git(repository.clone, 'config', 'user.name', 'Bench');
  git(repository.clone, 'config', 'user.email', 'bench@example.test');
  repository.push();
}

/** Inserts `count` rows into each table. A value is SQL, in which n counts from 1. */
function insertRows(instance, tables, afterwards) {
  const insert = ([table, count, values]) =>
    `WITH RECURSIVE each(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM each WHERE n < ${count})
     INSERT INTO "${table}" ("${Object.keys(values).join('", "')}") SELECT ${Object.values(values).join(', ')} FROM each;`;
  const input = ['.timeout 30000', 'BEGIN IMMEDIATE;', ...tables.map(insert), afterwards, 'COMMIT;'].join('\n');
  execFileSync('sqlite3', ['-bail', path.join(instance.folder, `data/${instance.kind}.db`)], { input });
}

/** Pull request 1 exists already. Issue 2 gets the comments, dependencies and times. */
function fillTracker(instance, { repo_id, me, other, main, head }, { rows, some, labels = rows / 2, checks }) {
  const created_unix = `${EPOCH} + n`;
  const times = { created_unix, updated_unix: created_unix };
  const content = `'${PROSE.replaceAll("'", "''")}'`;
  const issue = (index) => `(SELECT id FROM issue WHERE repo_id = ${repo_id} AND "index" = ${index})`;
  const nth = (table, offset) => `(SELECT min(id) FROM ${table} WHERE repo_id = ${repo_id}) + ${offset}`;
  const review_id = `(SELECT min(id) FROM review WHERE issue_id = ${issue(1)}) + n % ${some / 5}`;
  const statuses = (count, sha) => [
    'commit_status',
    count,
    {
      index: 'n + 100',
      repo_id,
      state: "'success'",
      sha: `'${sha}'`,
      context: "'check-' || n",
      context_hash: 'n',
      creator_id: other,
      ...times,
    },
  ];
  const tables = [
    [
      'label',
      labels,
      {
        repo_id,
        org_id: 0,
        name: "'label-' || n",
        color: "'#ee0701'",
        description: "'Needs attention'",
        num_issues: 0,
        num_closed_issues: 0,
        archived_unix: 0,
        ...times,
      },
    ],
    [
      'milestone',
      some,
      { repo_id, name: "'milestone-' || n", content: "''", is_closed: 0, deadline_unix: 253402214400, ...times },
    ],
    [
      'issue',
      rows,
      {
        repo_id,
        index: 'n + 1',
        poster_id: me,
        name: "'Scheduler stalls ' || n",
        content,
        milestone_id: nth('milestone', `n % ${some}`),
        is_closed: 0,
        is_pull: 0,
        num_comments: 0,
        ...times,
      },
    ],
    ['issue_label', rows, { issue_id: issue('n + 1'), label_id: nth('label', `n % ${labels}`) }],
    ['comment', rows, { type: 0, poster_id: other, issue_id: issue(2), content, ...times }],
    ['comment', some, { type: 0, poster_id: other, issue_id: issue(1), content, ...times }],
    [
      'review',
      some / 5,
      { type: 2, reviewer_id: other, issue_id: issue(1), content, commit_id: `'${head}'`, ...times },
    ],
    [
      'comment',
      some,
      {
        type: 21,
        poster_id: other,
        issue_id: issue(1),
        review_id,
        tree_path: `'${sourcePath(0)}'`,
        line: '1 + n % 30',
        commit_sha: `'${head}'`,
        invalidated: 0,
        content,
        ...times,
      },
    ],
    ['issue_dependency', some, { user_id: me, issue_id: issue(2), dependency_id: issue('n + 10'), ...times }],
    ['tracked_time', some, { issue_id: issue(2), user_id: me, time: 60, deleted: 0, created_unix }],
    [
      'notification',
      rows,
      {
        user_id: me,
        repo_id,
        status: 1,
        source: 1,
        issue_id: issue('n + 1'),
        ...(instance.kind === 'gitea' && { updated_by: other }),
        ...times,
      },
    ],
    statuses(some, head),
    ...(checks ? [statuses(checks, main)] : []),
    [
      'webhook',
      some,
      {
        repo_id,
        owner_id: 0,
        url: "'https://hooks.example.test/' || n",
        events: "'{}'",
        is_active: 0,
        type: "'gitea'",
        content_type: 1,
        ...times,
      },
    ],
    [
      'branch',
      some,
      {
        repo_id,
        name: "'branch-' || n",
        commit_id: `'${main}'`,
        pusher_id: me,
        is_deleted: 0,
        commit_time: EPOCH,
        ...times,
      },
    ],
    [
      'release',
      some,
      {
        repo_id,
        publisher_id: me,
        tag_name: "'v' || n",
        lower_tag_name: "'v' || n",
        target: "'main'",
        title: "'Version ' || n",
        sha1: `'${main}'`,
        note: content,
        is_draft: 0,
        is_prerelease: 0,
        is_tag: 0,
        created_unix,
      },
    ],
  ];
  insertRows(instance, tables, `UPDATE issue_index SET max_index = ${rows + 1} WHERE group_id = ${repo_id};`);
}

/**
 * `size` is {rows, some, logs}: how many there are of the most numerous things, of the others, and of builds' worth of
 * log. It may add {labels, checks}: how many labels there are, and statuses on main.
 */
export async function createProject(instance, size, owner) {
  const [user, reviewer] = await Promise.all([owner ?? createUser(instance), createUser(instance)]);
  const repository = await createRepository(user);
  const organization = (await user.api('POST', '/orgs', { username: unique('org') })).username;
  pushCode(repository, size);
  const [main, head] = ['main', 'topic'].map((branch) => git(repository.clone, 'rev-parse', branch).trim());
  await repository.api('PUT', `/collaborators/${reviewer.name}`, { permission: 'write' });
  const pull = await repository.api('POST', '/pulls', {
    title: 'Return one',
    head: 'topic',
    base: 'main',
    body: PROSE,
  });

  const job = await (await createRunner(user, repository)).take();
  await job.upload('report', zipOf({ 'report.txt': PROSE }));
  await job.finish(
    'failure',
    range(size.logs).flatMap((n) => bury(n === size.logs - 1 ? captured('tuning', 'gcc-undeclared') : [], n + 1).lines),
  );
  await eventually(async () => (await repository.api('GET', '/pulls/1')).mergeable, 'the pull request to be checked');

  const stored = path.join(instance.folder, `data/${instance.kind}-repositories`, repository.fullName);
  const refs = range(size.some).map(
    (n) => `create refs/heads/branch-${n + 1} ${main}\ncreate refs/tags/v${n + 1} ${main}\n`,
  );
  execFileSync('git', ['update-ref', '--stdin'], { cwd: `${stored}.git`, input: refs.join('') });
  await repository.api('POST', '/wiki/new', { title: 'Home', content_base64: btoa('Welcome') });
  const wikiBranch = git(`${stored}.wiki.git`, 'branch', '--show-current').trim();
  git(`${stored}.wiki.git`, 'branch', 'start');
  importHistory(
    `${stored}.wiki.git`,
    [[wikiBranch, Object.fromEntries(range(size.some).map((n) => [`Page${n}.md`, PROSE]))]],
    'start',
  );
  fillTracker(
    instance,
    { repo_id: pull.base.repo_id, me: pull.user.id, other: (await reviewer.api('GET', '/user')).id, main, head },
    size,
  );
  return { ...size, user, reviewer, repository, organization, main, head, job };
}
