// What a running process has cost, from /proc, and the statistics that tame a noisy machine.
import fs from 'node:fs';

/** CPU time so far, over the living threads, in milliseconds. Child processes are not counted. */
export function cpuMs(pid) {
  const nanoseconds = (task) => Number(fs.readFileSync(`/proc/${pid}/task/${task}/schedstat`, 'utf8').split(' ')[0]);
  return fs.readdirSync(`/proc/${pid}/task`).reduce((sum, task) => sum + nanoseconds(task), 0) / 1e6;
}

const statusMiB = (pid, key) =>
  Number(fs.readFileSync(`/proc/${pid}/status`, 'utf8').match(new RegExp(`${key}:\\s*(\\d+)`))[1]) / 1024;
export const residentMiB = (pid) => statusMiB(pid, 'VmRSS');
export const peakMiB = (pid) => statusMiB(pid, 'VmHWM');

export const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];
export const median = (values) => percentile(values, 0.5);

export const range = (count) => Array.from({ length: count }, (_, n) => n);

/** The results of `action(i)`, run `count` times, one after another. */
export async function repeat(count, action) {
  const results = [];
  for (let i = 0; i < count; i++) results.push(await action(i));
  return results;
}

/** {cpuMs, wallMs, result} of one action, as process `pid` felt it. */
export async function cost(pid, action) {
  const [cpu, wall] = [cpuMs(pid), performance.now()];
  const result = await action();
  return { wallMs: performance.now() - wall, cpuMs: cpuMs(pid) - cpu, result };
}

/**
 * CPU milliseconds per `action(n)`: the median of several rounds, after one that warms up.
 * `n` counts from 1 and never repeats, so that no cache can answer.
 */
export async function cpuPerCall(pid, action, { calls = 200, rounds = 5, concurrency = 1 } = {}) {
  let n = 0;
  const each = Math.ceil(calls / concurrency);
  const round = () =>
    Promise.all(Array.from({ length: concurrency }, () => repeat(each, async () => void (await action(++n)))));
  await round();
  return median(await repeat(rounds, async () => (await cost(pid, round)).cpuMs / (each * concurrency)));
}
