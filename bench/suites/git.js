// Each git tool beside the plain git command that does the same, on a large generated repository.
import { execFileSync } from 'node:child_process';
import { checkout } from '../../tests/support/checkout.js';
import { git, writeFiles } from '../../tests/support/forge.js';
import { startStdio } from '../support/drivers.js';
import { median, repeat } from '../support/measure.js';

const [FILES, COMMITS, ROUNDS] = [5000, 5000, 31];
const BUSY = 'src/busy.c';
const pathOf = (n) => `src/part${n % 100}/file${n}.c`;
const content = (lines, version) =>
  Array.from({ length: lines }, (_, n) => `int value_${n} = ${version(n)};\n`).join('');

function generateRepository() {
  const file = (name, text) => `M 100644 inline ${name}\ndata ${text.length}\n${text}\n`;
  const stream = Array.from({ length: COMMITS }, (_, n) => {
    const changed = n === 0 ? Array.from({ length: FILES }, (_each, each) => each) : [(n * 7) % FILES];
    const busy =
      n % 50 === 0
        ? file(
            BUSY,
            content(400, (line) => (line % 100 <= n / 50 ? line : 0)),
          )
        : '';
    const header = `commit refs/heads/main\ncommitter Bench <bench@example.test> ${1.7e9 + n * 60} +0000\ndata <<END\nChange ${n}\nEND\n`;
    return (
      header +
      busy +
      changed
        .map((each) =>
          file(
            pathOf(each),
            content(40, (line) => (line === 20 ? n : each)),
          ),
        )
        .join('')
    );
  });
  const folder = checkout();
  execFileSync('git', ['fast-import', '--quiet'], { cwd: folder, input: stream.join('') });
  git(folder, 'reset', '-q', '--hard');
  return folder;
}

/** Git's own time, from a shell's clock: spawning it from Node would add a millisecond or two to the yardstick. */
function plainMs(cwd, args) {
  const script = 'start=$EPOCHREALTIME; git "$@" >/dev/null || exit; echo "$start $EPOCHREALTIME"';
  const times = execFileSync('bash', ['--norc', '-c', script, 'bash', ...args], {
    cwd,
    env: { PATH: process.env.PATH, GIT_FLUSH: '0' },
    encoding: 'utf8',
  });
  const [start, end] = times.split(' ').map(Number);
  return (end - start) * 1000;
}

async function wallMs(action) {
  const started = performance.now();
  await action();
  return performance.now() - started;
}

async function startMs(cwd) {
  let server;
  const ms = await wallMs(async () => (server = await startStdio({ cwd })).request('tools/list'));
  await server.close();
  return ms;
}

export default async function gitTools() {
  const cwd = generateRepository();
  let edits = 0;
  const edit = (n) => writeFiles(cwd, { [pathOf(n)]: `int edit = ${edits++};\n` });
  for (let n = 0; n < 20; n++) edit(n);
  // Git rereads every file that is as new as the index, until the index is written in a later second.
  await new Promise((resolve) => setTimeout(resolve, 1100));
  git(cwd, 'status');
  const stage = () => {
    edit(0);
    git(cwd, 'add', pathOf(0));
  };
  const cases = [
    ['git_status', () => ({}), () => ['status', '--porcelain=v2', '--branch']],
    ['git_diff', () => ({}), () => ['diff']],
    ['git_log', () => ({}), () => ['log', '-30']],
    ['git_show', () => ({}), () => ['show']],
    ['git_show_file', () => ({ path: BUSY }), () => ['show', `HEAD:${BUSY}`]],
    ['git_blame', () => ({ path: BUSY }), () => ['blame', BUSY]],
    ['git_add', () => ({ paths: [pathOf(0)] }), () => ['add', pathOf(0)], () => edit(0)],
    ['git_commit', () => ({ message: 'Edit' }), () => ['commit', '-qm', 'Edit'], stage],
    ['git_branch', (n) => ({ operation: 'create', name: `ours-${n}` }), (n) => ['branch', `plain-${n}`]],
  ];
  const server = await startStdio({ cwd });
  const rows = [];
  for (const [tool, args, command, prepare] of cases) {
    const samples = await repeat(ROUNDS, async (n) => {
      prepare?.();
      const plain = plainMs(cwd, command(n));
      prepare?.();
      return [plain, await wallMs(() => server.call(tool, args(n)))];
    });
    const [plain, ours] = [0, 1].map((column) => median(samples.map((sample) => sample[column])));
    rows.push([`\`${tool}\``, plain, ours, ours - plain]);
  }
  await server.close();
  const starts = await repeat(ROUNDS, async () => [await startMs(), await startMs(cwd)]);
  return [
    {
      title: 'Local git',
      columns: ['Tool', 'Plain git, ms', 'Tool call, ms', 'Difference, ms'],
      rows,
      note: `Median wall time. ${FILES} files, ${COMMITS} commits, 20 files changed.`,
    },
    {
      title: 'Starting in a checkout',
      columns: ['Spawn to `tools/list`', 'Wall time, ms'],
      rows: ['Outside a checkout', 'In one'].map((place, column) => [
        place,
        median(starts.map((sample) => sample[column])),
      ]),
    },
  ];
}
