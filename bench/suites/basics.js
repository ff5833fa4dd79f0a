// Starting, and one call from a shell.
import { callOnce, startStdio } from '../support/drivers.js';
import { startForge } from '../support/forge.js';
import { median, repeat } from '../support/measure.js';

const repo = 'acme/app';

async function start(env) {
  const started = performance.now();
  const server = await startStdio({ env });
  const list = await server.request('tools/list');
  const sample = { wallMs: performance.now() - started, bytes: Buffer.byteLength(JSON.stringify(list)) };
  await server.close();
  return sample;
}

export default async function basics() {
  const { env, close } = await startForge();
  const starts = await repeat(21, () => start(env));
  const calls = await repeat(21, (n) => callOnce('get_issue', { repo, index: n + 1 }, { env }));
  const of = (samples, key) => median(samples.map((sample) => sample[key]));
  const rows = [
    ['Spawn to `tools/list`, wall time with the driver’s share', of(starts, 'wallMs'), 'ms'],
    ['Tool list', of(starts, 'bytes'), 'bytes'],
    ['`forgejo-mcp call get_issue`, CPU from spawn to exit', of(calls, 'cpuMs'), 'ms'],
    ['`forgejo-mcp call get_issue`, peak memory', of(calls, 'peakMiB'), 'MiB'],
  ];
  await close();
  return [{ title: 'Starting', columns: ['Measure', 'Median', 'Unit'], rows }];
}
