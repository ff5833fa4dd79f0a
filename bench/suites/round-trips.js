// Round trips in series for the jobs where they matter most, by each way in and beside the peer, on a real forge.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { createUser } from '../../tests/support/forge.js';
import { countRoundTrips } from '../../tests/support/round-trips.js';
import { WAYS_IN } from '../support/drivers.js';
import { range, repeat } from '../support/measure.js';
import { PEER, WITHOUT_PEER, hasPeer, startPeer } from '../support/peer.js';
import { DEEP_FOLDER, createProject, sourcePath } from '../support/project.js';
import { startRealForge } from '../support/real-forge.js';
import { atMost } from '../support/tables.js';

const DELAY_MS = 50;
const LARGE = { rows: 3000, some: 200, logs: 1, labels: 2000, checks: 300 };
const SMALL = { rows: 220, some: 5, logs: 1, labels: 10 };
const DEEP_FILE = `${DEEP_FOLDER}/deep.c`;
const TRIAGED = 50;
// The last by name, so that a look-up finds it on the last page.
const LAST_LABEL = 'label-999';

/** Issues that way `n` has to itself. */
const issuesOf = (n) => range(TRIAGED).map((i) => 10 + n * TRIAGED + i);

const readDiff = (call) => call('get_pull_request_diff', { index: 1 });

const edit = (call, n) =>
  call('commit_changes', {
    new_branch: `edit-${n}`,
    message: 'Return two',
    pr_title: 'Return two',
    files: [{ path: DEEP_FILE, edits: [{ old_text: 'return 0', new_text: 'return 2' }] }],
  });

const triage = (call, n) =>
  call('triage_issues', { changes: issuesOf(n).map((index) => ({ index, add_labels: ['label-1'] })) });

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

/** `ours` and `peers` are functions of `call(tool, args)` and of the number of the way in. */
const JOBS = [
  {
    title: 'A file',
    goal: 1,
    ours: (call) => call('get_file_content', { path: sourcePath(1) }),
    peers: (call) => call('get_file_content', { ref: 'main', filePath: sourcePath(1) }),
  },
  { title: 'A pull request’s diff', goal: 1, ours: readDiff, peers: readDiff },
  {
    title: '`list_directory`, 8 deep',
    goal: 1,
    ours: (call) => call('list_directory', { path: DEEP_FOLDER }),
    peers: (call) => call('list_repo_contents', { ref: 'main', path: DEEP_FOLDER }),
  },
  {
    title: 'A missing file, 9 deep, with its hint',
    goal: 2,
    ours: (call) => assert.rejects(call('get_file_content', { path: `${DEEP_FOLDER}/deeep.c` }), /deeep\.c/),
  },
  { title: 'An edit 9 deep, with a pull request', goal: 3, ours: edit, peers: peerEdits },
  { title: `Adding a label to ${TRIAGED} issues`, goal: 10, ours: triage, peers: peerLabels },
  {
    title: `The verdict on ${LARGE.checks} statuses`,
    goal: 4,
    large: true,
    ours: (call) => call('build_status', { ref: 'main' }),
  },
  {
    title: 'Context of a large pull request',
    goal: 6,
    large: true,
    ours: (call) => call('get_pull_request_context', { index: 1 }),
  },
  {
    title: `A label by name, among ${LARGE.labels.toLocaleString('en')}`,
    goal: 3,
    large: true,
    ours: (call, n) => call('add_labels', { index: 3 + n, labels: [LAST_LABEL] }),
  },
  // A watch goes on polling, which would be counted against a job after it.
  {
    title: 'A first `pr_watch` of that pull request',
    goal: 6,
    large: true,
    ours: (call) => call('pr_watch', { index: 1, wait_secs: 0 }),
  },
];

export default async function roundTrips() {
  const forge = await startRealForge();
  const user = await createUser(forge);
  const [small, large] = await repeat(2, (i) => createProject(forge, [SMALL, LARGE][i], user));
  // A diff is read twice in the first seconds after a push, which is not the job that is measured here.
  await sleep(7000);
  const ways = [...Object.values(WAYS_IN), ...(hasPeer ? [startPeer] : [])];
  const columns = await repeat(ways.length, async (n) => {
    const proxy = await countRoundTrips(forge, { delayMs: DELAY_MS });
    const server = await ways[n]({ env: { ...user.env, FORGEJO_BASE_URL: proxy.url }, stderr: 'ignore' });
    const callIn =
      ({ repository }) =>
      (tool, args) =>
        server.call(tool, { owner: user.name, repo: repository.name, ...args });
    const isPeer = ways[n] === startPeer;
    // A warm server knows the forge's version and page size.
    if (!isPeer) await Promise.all([callIn(small)('list_milestones'), server.call('get_server_info')]);
    const counts = await repeat(JOBS.length, (i) => {
      const job = isPeer ? JOBS[i].peers : JOBS[i].ours;
      return job && proxy.count(() => job(callIn(JOBS[i].large ? large : small), n));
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
      rows: JOBS.map(({ title }, i) => [
        title,
        ...ours(i),
        hasPeer ? columns.at(-1)[i]?.inSeries : '',
        columns[0][i].requests,
      ]),
      targets: JOBS.map(({ title, goal }, i) => atMost(title, goal, Math.max(...ours(i)), 'in series')),
      note: `On ${forge.title}, through a proxy that delays each request ${DELAY_MS} ms. The servers are warm; the command line never is. The large pull request changes ${LARGE.rows / 2} files, and has ${LARGE.some} each of commits, comments, review comments and checks.${WITHOUT_PEER}`,
    },
    {
      title: 'The requests of each job over stdio',
      folded: true,
      columns: ['Job', 'Requests by round trip'],
      rows: JOBS.map(({ title }, i) => [title, columns[0][i].trace]),
    },
  ];
}
