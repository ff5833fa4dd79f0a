// What the program costs by itself: starting, idling, and a small and a large read.
import { callOnce, startStdio } from '../support/drivers.js';
import { startForge } from '../support/forge.js';
import { cpuMs, cpuPerCall, median, repeat, residentMiB } from '../support/measure.js';

const repo = 'acme/app';

async function start(env) {
  const started = performance.now();
  const server = await startStdio({ env });
  const list = await server.request('tools/list');
  const sample = { wallMs: performance.now() - started, cpuMs: cpuMs(server.pid), memory: residentMiB(server.pid), bytes: Buffer.byteLength(JSON.stringify(list)) };
  await server.close();
  return sample;
}

export default async function basics() {
  const { env, close } = await startForge();
  const starts = await repeat(21, () => start(env));
  const calls = await repeat(21, (n) => callOnce('get_issue', { repo, index: n + 1 }, { env }));
  const of = (samples, key) => median(samples.map((sample) => sample[key]));
  const server = await startStdio({ env });
  const readPage = (page) => server.call('list_issues', { repo, limit: 50, page });
  const rows = [
    ['Spawn to `tools/list`, CPU', of(starts, 'cpuMs'), 'ms'],
    ['Spawn to `tools/list`, wall time with the driver’s share', of(starts, 'wallMs'), 'ms'],
    ['Idle memory', of(starts, 'memory'), 'MiB'],
    ['Tool list', of(starts, 'bytes'), 'bytes'],
    ['`get_issue`, CPU', await cpuPerCall(server.pid, (index) => server.call('get_issue', { repo, index })), 'ms'],
    ['Page of 50 issues, CPU', await cpuPerCall(server.pid, readPage, { calls: 50 }), 'ms'],
    ['Page of 50 issues, result', Buffer.byteLength((await readPage(1))[0]), 'bytes'],
    ['`forgejo-mcp call get_issue`, CPU from spawn to exit', of(calls, 'cpuMs'), 'ms'],
    ['`forgejo-mcp call get_issue`, peak memory', of(calls, 'peakMiB'), 'MiB'],
  ];
  await Promise.all([server.close(), close()]);
  return [{ title: 'Starting, idling and reading', columns: ['Measure', 'Median', 'Unit'], rows }];
}
