// Round trips in series for the jobs where they matter most, by each way in and beside the peer, on a real forge.
import assert from 'node:assert/strict';
import { countRoundTrips } from '../../tests/support/round-trips.js';
import { WAYS_IN } from '../support/drivers.js';
import { range, repeat } from '../support/measure.js';
import { PEER, WITHOUT_PEER, hasPeer, startPeer } from '../support/peer.js';
import { DEEP_FOLDER, createProject, sourcePath } from '../support/project.js';
import { startRealForge } from '../support/real-forge.js';
import { atMost } from '../support/tables.js';

const DELAY_MS = 50;
const SIZE = { rows: 1000, some: 200, logs: 1, labels: 2000, checks: 300 };
const DEEP_FILE = `${DEEP_FOLDER}/deep.c`;
const TRIAGED = 50;
// The last by name, so that a look-up finds it on the last page.
const LAST_LABEL = 'label-999';

/** Issues that way `n` has to itself. */
const issuesOf = (n) => range(TRIAGED).map((i) => 10 + n * TRIAGED + i);

async function peerEdits(call) {
  const [read] = await call('get_file_content', { ref: 'main', filePath: DEEP_FILE, with_metadata: true });
  const { sha } = JSON.parse(read).Result;
  const change = { filePath: DEEP_FILE, sha, content: 'return 2;\n', message: 'Return two' };
  await call('update_file', { ...change, branch_name: 'main', new_branch_name: 'peer' });
  await call('create_pull_request', { head: 'peer', base: 'main', title: 'Return two' });
}

/** The peer takes a label's id, and one issue a call. */
async function peerLabels(call, n) {
  const [listed] = await call('list_repo_labels', { limit: 50 });
  const [, labels] = listed.match(/"id":(\d+)/);
  for (const index of issuesOf(n)) await call('add_issue_labels', { index, labels });
}

/** [title, goal, ours, the peer's]. Each is a function of `call(tool, args)` and the number of the way in. */
const JOBS = [
  [
    'A file',
    1,
    (call) => call('get_file_content', { path: sourcePath(1) }),
    (call) => call('get_file_content', { ref: 'main', filePath: sourcePath(1) }),
  ],
  ['A pull request’s diff', 1, ...Array(2).fill((call) => call('get_pull_request_diff', { index: 1 }))],
  [
    '`list_directory`, 8 deep',
    1,
    (call) => call('list_directory', { path: DEEP_FOLDER }),
    (call) => call('list_repo_contents', { ref: 'main', path: DEEP_FOLDER }),
  ],
  [
    'A missing file, 9 deep, with its hint',
    2,
    (call) => assert.rejects(call('get_file_content', { path: `${DEEP_FOLDER}/deeep.c` }), /\bdeep\.c/),
  ],
  [
    'An edit 9 deep, with a pull request',
    3,
    (call, n) =>
      call('commit_changes', {
        new_branch: `edit-${n}`,
        message: 'Return two',
        pr_title: 'Return two',
        files: [{ path: DEEP_FILE, edits: [{ old_text: 'return 0', new_text: 'return 2' }] }],
      }),
    peerEdits,
  ],
  [
    `Adding a label to ${TRIAGED} issues`,
    10,
    (call, n) => call('triage_issues', { changes: issuesOf(n).map((index) => ({ index, add_labels: ['label-1'] })) }),
    peerLabels,
  ],
  [`The verdict on ${SIZE.checks} statuses`, 4, (call) => call('build_status', { ref: 'main' })],
  ['Context of a large pull request', 6, (call) => call('get_pull_request_context', { index: 1 })],
  [`A label by name, among ${SIZE.labels}`, 3, (call, n) => call('add_labels', { index: 3 + n, labels: [LAST_LABEL] })],
  // A watch goes on polling, which would be counted against a job after it.
  ['A first `pr_watch` of that pull request', 6, (call) => call('pr_watch', { index: 1, wait_secs: 0 })],
];

export default async function roundTrips() {
  const forge = await startRealForge();
  const { user, repository } = await createProject(forge, SIZE);
  const ways = [...Object.values(WAYS_IN), ...(hasPeer ? [startPeer] : [])];
  const columns = await repeat(ways.length, async (n) => {
    const proxy = await countRoundTrips(forge, { delayMs: DELAY_MS });
    const server = await ways[n]({ env: { ...user.env, FORGEJO_BASE_URL: proxy.url } });
    const call = (tool, args) => server.call(tool, { owner: user.name, repo: repository.name, ...args });
    const isPeer = ways[n] === startPeer;
    // A warm server knows the forge's version and page size.
    if (!isPeer) await Promise.all([call('list_milestones'), server.call('get_server_info')]);
    const counts = await repeat(JOBS.length, (i) => {
      const job = JOBS[i][isPeer ? 3 : 2];
      return job && proxy.count(() => job(call, n));
    });
    await Promise.all([server.close(), proxy.close()]);
    return counts;
  });
  await forge.stop();
  const ours = (i) => Object.keys(WAYS_IN).map((_, n) => columns[n][i].inSeries);
  return [
    {
      title: 'Round trips in series',
      columns: ['Job', ...Object.keys(WAYS_IN), PEER, 'Requests over stdio'],
      rows: JOBS.map(([title], i) => [
        title,
        ...ours(i),
        hasPeer ? columns.at(-1)[i]?.inSeries : '',
        columns[0][i].requests,
      ]),
      targets: JOBS.map(([title, goal], i) => atMost(title, goal, Math.max(...ours(i)), 'in series')),
      note: `On ${forge.title}, through a proxy that delays each request ${DELAY_MS} ms. The servers are warm; the command line never is. The large pull request changes ${SIZE.rows / 2} files, and has ${SIZE.some} each of commits, comments, review comments and checks.${WITHOUT_PEER}`,
    },
    {
      title: 'The requests of each job over stdio',
      folded: true,
      columns: ['Job', 'Requests by round trip'],
      rows: JOBS.map(([title], i) => [title, columns[0][i].trace]),
    },
  ];
}
