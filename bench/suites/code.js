// Reading far into huge files and diffs, searching a real source tree, and how long a small call waits meanwhile.
import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { createUser, git } from '../../tests/support/forge.js';
import { pushSourceTree } from '../../tests/support/source-tree.js';
import { SHA, codeLines, sourceText } from '../support/bodies.js';
import { startStdio } from '../support/drivers.js';
import { startForge } from '../support/forge.js';
import { cost, median, peakMiB, percentile, repeat, residentMiB } from '../support/measure.js';
import { startRealForge } from '../support/real-forge.js';
import { atMost } from '../support/tables.js';

const GIB = 2 ** 30;
const repo = 'acme/app';
const BLOCKS = Math.ceil(GIB / codeLines(1000).length);

function hugeFile({ response }) {
  response
    .setHeader('etag', `"${SHA}"`)
    .setHeader('x-gitea-object-type', 'file')
    .setHeader('content-length', BLOCKS * codeLines(1000).length);
  return sourceText(GIB);
}

export const routes = [
  [/^~\/git\/commits\//, () => ({ sha: SHA })],
  [/^~\/raw\//, hugeFile],
];

const FAR_READS = [
  ['Last lines of a 1 GiB file', 'get_file_content', { repo, path: 'huge.c', start_line: BLOCKS * 1000 - 99 }],
  ['Last page of a 1 GiB diff', 'get_pull_request_diff', { repo, index: GIB, offset: GIB - 20_000 }],
  ['First page of that diff, with statistics', 'get_pull_request_diff', { repo, index: GIB }],
];

function farReads(env) {
  return repeat(FAR_READS.length, async (i) => {
    const [title, tool, args] = FAR_READS[i];
    const server = await startStdio({ env });
    const idle = residentMiB(server.pid);
    const { cpuMs, wallMs } = await cost(server.pid, () => server.call(tool, args));
    const added = peakMiB(server.pid) - idle;
    await server.close();
    return [title, added, cpuMs, wallMs];
  });
}

async function searches(user, repository) {
  const archive = `${user.instance.url}/api/v1/repos/${repository.fullName}/archive/${git(repository.clone, 'rev-parse', 'main').trim()}.tar.gz`;
  const inShell = async (script, ...args) => {
    const started = performance.now();
    await promisify(execFile)('sh', ['-c', script, 'sh', archive, ...args]);
    return performance.now() - started;
  };
  const download = () => inShell('curl -sf -o /dev/null "$1"');
  const byPipe = (query, regex) => inShell('curl -sf "$1" | tar -xzO | grep -ac "$2" "$3"', regex ? '-E' : '-F', query);
  await download();
  const queries = [
    ['createRequire', false],
    ['class [A-Z][a-z]+Error ', true],
  ];
  return repeat(queries.length, async (i) => {
    const [query, regex] = queries[i];
    const rounds = await repeat(3, async () => {
      const server = await startStdio({ env: user.env });
      const [first, again] = await repeat(2, () =>
        cost(server.pid, () => server.call('search_code', { repo: repository.fullName, query, regex })),
      );
      const peak = peakMiB(server.pid);
      await server.close();
      return [await download(), await byPipe(query, regex), first.wallMs, first.cpuMs, again.wallMs, peak];
    });
    return [`\`${query}\``, ...rounds[0].map((_, column) => median(rounds.map((round) => round[column])))];
  });
}

/** Small calls go to a stand-in of their own, so that only the server under test can hold them up. */
async function waits(user, repository, large) {
  const small = await startForge();
  const connections = { small: { baseUrl: small.url }, large: { baseUrl: large.url }, real: user.connection };
  const search = (server) =>
    server.call('search_code', {
      connection: 'real',
      repo: repository.fullName,
      query: 'class \\w+Error ',
      regex: true,
    });
  const read = (server, [, tool, args]) => server.call(tool, { connection: 'large', ...args });
  const loads = [
    ['Nothing', () => sleep(500)],
    ['A first search, then four repeats', (server) => repeat(5, () => search(server))],
    ['The 1 GiB file', (server) => read(server, FAR_READS[0])],
    ['The 1 GiB diff', (server) => read(server, FAR_READS[1])],
    [
      'All three',
      (server) =>
        Promise.all([repeat(5, () => search(server)), read(server, FAR_READS[0]), read(server, FAR_READS[1])]),
    ],
  ];
  const rows = await repeat(loads.length, async (i) => {
    const server = await startStdio({ config: { connections } });
    const smallCall = (n) => server.call('get_issue', { repo, index: n + 1 });
    await repeat(200, smallCall);
    const times = [];
    let busy = true;
    const load = loads[i][1](server).finally(() => (busy = false));
    for (; busy; await sleep(2)) times.push((await cost(server.pid, () => smallCall(times.length))).wallMs);
    await load;
    await server.close();
    return [loads[i][0], times.length, median(times), percentile(times, 0.99), Math.max(...times)];
  });
  await small.close();
  return rows;
}

export default async function code() {
  const forge = await startForge({ routesModule: import.meta.url });
  const instance = await startRealForge();
  const user = await createUser(instance);
  const repository = await pushSourceTree(user);
  const fileCount = git(repository.clone, 'ls-files').split('\n').length - 1;
  const reads = await farReads(forge.env);
  const searchRows = await searches(user, repository);
  const waitRows = await waits(user, repository, forge);
  const [unloaded, ...loaded] = waitRows.map((row) => row[3]);
  const tables = [
    {
      title: 'Reading far into huge content',
      columns: ['Read', 'Added to idle memory, MiB', 'CPU, ms', 'Wall time, ms'],
      rows: reads,
      targets: [atMost('Memory on a 1 GiB file or diff', 8, Math.max(...reads.map((row) => row[1])), 'MiB over idle')],
    },
    {
      title: `Searching ${fileCount} files on ${instance.title}`,
      columns: [
        'Query',
        'Download alone, ms',
        'curl, tar and grep in a pipe, ms',
        'First search, ms',
        'Its CPU, ms',
        'Repeat, ms',
        'Peak memory, MiB',
      ],
      rows: searchRows,
      note: 'Medians of three. Gitea compresses the archive anew for each download, which then sets the pace of the pipe and of a first search; Forgejo keeps it.',
    },
    {
      title: '`get_issue` during large reads',
      columns: ['Meanwhile', 'Calls', 'Median, ms', '99th percentile, ms', 'Longest, ms'],
      rows: waitRows,
      targets: [
        atMost(
          '99th percentile of a small call during large reads and a search',
          10,
          Math.max(...loaded) - unloaded,
          'ms over unloaded',
        ),
      ],
    },
  ];
  await Promise.all([forge.close(), instance.stop()]);
  return tables;
}
