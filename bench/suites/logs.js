// A 1 GiB job log of real build and test output with one failure in it, against `curl | grep`.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { bury, captured, stamped } from '../../tests/support/failure-logs.js';
import { SHA, generate } from '../support/bodies.js';
import { startStdio } from '../support/drivers.js';
import { startForge } from '../support/forge.js';
import { cost, median, peakMiB, repeat, residentMiB } from '../support/measure.js';
import { atMost } from '../support/tables.js';

const LOG_BYTES = 2 ** 30;
const ROUNDS = 3;
const CAUSE = 'totl';
const job = { id: 1, run_id: 1, name: 'build', status: 'completed', conclusion: 'failure', head_sha: SHA };

function log() {
  const [passing, failing] = [[], captured('tuning', 'gcc-undeclared')].map((failure) =>
    Buffer.from(stamped(bury(failure, 1).lines)),
  );
  const middle = Math.floor(LOG_BYTES / passing.length / 2);
  return generate(LOG_BYTES, (n) => (n === middle ? failing : passing));
}

export const routes = [
  [/^~\/actions\/jobs\/1\/logs$/, log],
  [/^~\/actions\/runs\/1$/, () => job],
  [/^~\/actions\/runs\/1\/jobs$/, () => ({ total_count: 1, jobs: [job] })],
];

async function ours(env, tool, args, expected) {
  const server = await startStdio({ env });
  const idle = residentMiB(server.pid);
  const { result, ...spent } = await cost(server.pid, () => server.call(tool, { repo: 'acme/app', ...args }));
  const overIdle = peakMiB(server.pid) - idle;
  await server.close();
  if (!result[1].includes(expected)) throw new Error(`${tool} did not show "${expected}"`);
  return { ...spent, overIdle };
}

/** The same question: any letter case, line numbers and context. grep runs in the C locale, where it is fastest. */
async function pipeline(url, pattern) {
  const script = 'TIMEFORMAT="%R %U %S"; time curl -sf --noproxy "*" "$0" | grep -a -i -n -C 2 -E "$1"';
  const { stdout, stderr } = await promisify(execFile)(
    'bash',
    ['--norc', '-c', script, `${url}/api/v1/repos/acme/app/actions/jobs/1/logs`, pattern],
    {
      env: { PATH: process.env.PATH, LC_ALL: 'C' },
    },
  );
  if (!stdout.includes(CAUSE)) throw new Error('grep did not find the failure');
  const [wall, user, system] = stderr.split(' ').map((seconds) => seconds * 1000);
  return { wallMs: wall, cpuMs: user + system };
}

export default async function logs() {
  const { url, env, close } = await startForge({ routesModule: import.meta.url });
  const rows = [];
  const add = async (title, action, rounds = ROUNDS) => {
    const samples = await repeat(rounds, action);
    rows.push([
      title,
      ...['wallMs', 'cpuMs', 'overIdle'].map((key) =>
        key in samples[0] ? median(samples.map((sample) => sample[key])) : '',
      ),
    ]);
  };
  for (const [kind, grep] of [
    ['a word', 'undeclared'],
    ['a regular expression', 'undeclared|undefined ref.*to'],
  ]) {
    await add(`\`grep\` for ${kind}`, () => ours(env, 'get_action_job_logs', { job_id: 1, grep }, CAUSE));
    await add(`\`curl \\| grep\` for ${kind}`, () => pipeline(url, grep));
  }
  await add('The tail, from a server that ignores ranges', () => ours(env, 'get_action_job_logs', { job_id: 1 }, '\n'));
  await add('`explain_ci_failure`', () => ours(env, 'explain_ci_failure', { run_id: 1 }, CAUSE), 1);
  await close();
  const targets = [atMost('Memory on a 1 GiB log', 8, Math.max(...rows.map((row) => row[3] || 0)), 'MiB over idle')];
  return [
    { title: 'A job log of 1 GiB', columns: ['Read', 'Wall time, ms', 'CPU, ms', 'MiB over idle'], rows, targets },
  ];
}
