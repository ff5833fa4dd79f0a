// Bodies in the shape and size that Gitea 1.25 gives them, and generated text of any length.
const SITE = 'https://git.example.com';
const TIME = '2026-03-04T05:06:07Z';
export const SHA = '5f1c0de7a9b84e2d6c3f70a1b2c4d8e9f0a1b2c3';

export const PROSE = `When the queue is drained while a worker still holds a lease, the scheduler reports "idle" and never wakes again.
It happens about once in twenty runs, and only with more than one worker.

\`\`\`
queue.drain(); // returns before the lease is released
\`\`\`

- [x] reproduced on main
- [ ] needs a test — see the naïve version in the last release
`;

export const user = (id, login = `user${id}`) => ({
  id,
  login,
  login_name: '',
  source_id: 0,
  full_name: '',
  email: `${login}@noreply.git.example.com`,
  avatar_url: `${SITE}/avatars/${SHA.slice(0, 32)}`,
  html_url: `${SITE}/${login}`,
  language: '',
  is_admin: false,
  last_login: '0001-01-01T00:00:00Z',
  created: TIME,
  restricted: false,
  active: false,
  prohibit_login: false,
  location: '',
  website: '',
  description: '',
  visibility: 'public',
  followers_count: 0,
  following_count: 0,
  starred_repos_count: 0,
  username: login,
});

export const label = (id, name) => ({
  id,
  name,
  exclusive: false,
  is_archived: false,
  color: 'ee0701',
  description: 'Something needs attention',
  url: `${SITE}/api/v1/repos/acme/app/labels/${id}`,
});

export const issue = (number) => ({
  id: 1000 + number,
  url: `${SITE}/api/v1/repos/acme/app/issues/${number}`,
  html_url: `${SITE}/acme/app/issues/${number}`,
  number,
  user: user(1 + (number % 7)),
  original_author: '',
  original_author_id: 0,
  title: `Scheduler stalls after drain ${number}`,
  body: PROSE.repeat(3),
  ref: '',
  assets: [],
  labels: [label(1, 'bug'), label(2, 'scheduler')],
  milestone: {
    id: 1,
    title: 'v2.0',
    description: '',
    state: 'open',
    open_issues: 40,
    closed_issues: 12,
    created_at: TIME,
    updated_at: TIME,
    closed_at: null,
    due_on: null,
  },
  assignee: user(9),
  assignees: [user(9)],
  state: 'open',
  is_locked: false,
  comments: number % 5,
  created_at: TIME,
  updated_at: TIME,
  closed_at: null,
  due_date: null,
  time_estimate: 0,
  pull_request: null,
  repository: { id: 1, name: 'app', owner: 'acme', full_name: 'acme/app' },
  pin_order: 0,
});

export const repository = () => ({
  id: 1,
  owner: user(20, 'acme'),
  name: 'app',
  full_name: 'acme/app',
  empty: false,
  private: false,
  html_url: `${SITE}/acme/app`,
  default_branch: 'main',
  permissions: { admin: false, push: true, pull: true },
  has_issues: true,
  has_actions: true,
  object_format_name: 'sha1',
  created_at: TIME,
  updated_at: TIME,
});

export const pullRequest = (number) => {
  const side = (ref, sha) => ({ label: ref, ref, sha, repo_id: 1, repo: repository() });
  return {
    ...issue(number),
    draft: false,
    mergeable: true,
    merged: false,
    base: side('main', '0'.repeat(39) + '1'),
    head: side('topic', SHA),
    merge_base: '0'.repeat(39) + '1',
  };
};

const codeLine = (n) => `    total_${n} = accumulate(total_${n}, "value ${n}", weights[${n % 97}]);\n`;
export const codeLines = (count, prefix = '') => Array.from({ length: count }, (_, n) => prefix + codeLine(n)).join('');

/** Yields `unit(0)`, `unit(1)`... until at least `bytes` have gone by. The last unit is whole. */
export function* generate(bytes, unit) {
  for (let n = 0, sent = 0; sent < bytes; n++) {
    const piece = unit(n);
    sent += Buffer.byteLength(piece);
    yield piece;
  }
}

export function sourceText(bytes) {
  const block = Buffer.from(codeLines(1000));
  return generate(bytes, () => block);
}

/** A unified diff of files src/file0.c, src/file1.c... in each of which `lines` lines are replaced. */
export function diffText(bytes, lines = 250) {
  const hunk = `@@ -1,${lines} +1,${lines} @@\n${codeLines(lines, '-')}${codeLines(lines, '+ ')}`;
  return generate(
    bytes,
    (n) =>
      `diff --git a/src/file${n}.c b/src/file${n}.c\nindex 1111111..2222222 100644\n--- a/src/file${n}.c\n+++ b/src/file${n}.c\n${hunk}`,
  );
}
