// Every tool through every way in, on real Gitea with a small project and a large one; then whole jobs.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { forgejoActions } from '../../tests/support/forgejo-actions.js';
import { startGitea } from '../../tests/support/gitea.js';
import { proxyTo } from '../../tests/support/http.js';
import { run } from '../../tests/support/process.js';
import { inCheckout, jobs, onForgejoStandIn, onGitea } from '../support/cases.js';
import { callOnce, startHttp, startStdio } from '../support/drivers.js';
import { cost, median, repeat } from '../support/measure.js';
import { createProject } from '../support/project.js';

const SIZES = [
  { rows: 20, some: 5, logs: 1 },
  { rows: 3000, some: 200, logs: 10 },
];
const DELAY_MS = 50;

/** A proxy that counts requests, and the longest chain of them in which each began after the one before had ended. */
async function meterBefore(url) {
  const proxy = await proxyTo({ url });
  let now = {};
  proxy.intercept = async (_, response, forward) => {
    const counts = now;
    const place = counts.ended + 1;
    counts.requests++;
    counts.inSeries = Math.max(counts.inSeries, place);
    response.on('close', () => (counts.ended = Math.max(counts.ended, place)));
    if (counts.delayMs) await sleep(counts.delayMs);
    await forward();
  };
  const start = (delayMs = 0) => (now = { delayMs, requests: 0, inSeries: 0, ended: 0 });
  return { url: proxy.url, start, close: proxy.close };
}

const bytesOf = (blocks) => Buffer.byteLength(blocks.join(''));

/** Each way in, as a function from a process's options to {measure(tool, args), close()}. */
const WAYS = [
  ...[startStdio, startHttp].map((start) => async (options) => {
    const server = await start(options);
    const measure = async (tool, args) => {
      const { result, ...spent } = await cost(server.pid, () => server.call(tool, args));
      return { ...spent, bytes: bytesOf(result) };
    };
    return { measure, close: server.close };
  }),
  (options) => ({ measure: (tool, args) => callOnce(tool, args, options), close() {} }),
];

/** {tool: figures}. `place()` gives the {url, env, args} of each way in. Only stdio is delayed. */
async function timeCases(cases, defaults, place) {
  const ways = await repeat(WAYS.length, async (n) => {
    const { url, env, args } = await place();
    const meter = await meterBefore(url);
    return { meter, ...(await WAYS[n]({ env: { ...env, FORGEJO_BASE_URL: meter.url }, args, stderr: 'ignore' })) };
  });
  const figures = {};
  for (const [tool, argsFor] of Object.entries(cases)) {
    const [stdio, http, once] = await repeat(ways.length, async (n) => {
      const args = { ...defaults, ...(await argsFor(n)) };
      const counts = ways[n].meter.start(n === 0 ? DELAY_MS : 0);
      return { ...(await ways[n].measure(tool, args)), ...counts };
    });
    figures[tool] = [
      stdio.cpuMs,
      http.cpuMs,
      once.cpuMs,
      once.peakMiB,
      stdio.bytes,
      stdio.requests,
      stdio.inSeries,
      Math.round(stdio.wallMs),
    ];
  }
  for (const way of ways) await Promise.all([way.close(), way.meter.close()]);
  return figures;
}

async function timeJobs({ user, repository }) {
  const meter = await meterBefore(user.instance.url);
  const server = await startStdio({ env: { ...user.env, FORGEJO_BASE_URL: meter.url } });
  const rows = [];
  for (const [title, job] of Object.entries(jobs)) {
    const counts = meter.start(DELAY_MS);
    let [calls, sent, received] = [0, 0, 0];
    const call = async (name, more) => {
      const args = { repo: repository.fullName, ...more };
      const blocks = await server.call(name, args);
      calls++;
      sent += bytesOf([name, JSON.stringify(args)]);
      received += bytesOf(blocks);
      return blocks;
    };
    const { cpuMs, wallMs } = await cost(server.pid, () => job(call));
    rows.push([title, calls, sent, received, counts.requests, cpuMs, Math.round(wallMs)]);
  }
  await Promise.all([server.close(), meter.close()]);
  return rows;
}

async function timeTools(project) {
  const { user, repository } = project;
  const { url } = user.instance;
  const env = { ...user.env, FORGEJO_MCP_ELEVATED: '1', FORGEJO_MCP_ELEVATED_TOKEN: await user.newToken() };
  const standIn = async () => {
    const forge = await forgejoActions('17.0.0');
    return { url: forge.env.FORGEJO_BASE_URL, env: forge.env };
  };
  return {
    ...(await timeCases(onGitea(project), { repo: repository.fullName }, () => ({ url, env }))),
    ...(await timeCases(onForgejoStandIn(), { repo: 'acme/app' }, standIn)),
    ...(await timeCases(inCheckout(project), {}, () => ({ url, env, args: ['--workspace', repository.clone] }))),
  };
}

const FIGURES = [
  'CPU over stdio, ms',
  'CPU over HTTP, ms',
  'CPU of `call`, ms',
  'Peak of `call`, MiB',
  'Result, bytes',
  'Requests',
  'In series',
  'Wall time, ms',
];

export default async function everyTool() {
  const names = JSON.parse((await run(['tools', '--json'])).stdout).map(({ name }) => name);
  const instance = await startGitea({
    settings: { queue: { TYPE: 'channel' }, indexer: { ISSUE_INDEXER_TYPE: 'db' } },
  });
  const [small, large] = await repeat(SIZES.length, async (i) => {
    const project = await createProject(instance, SIZES[i]);
    const figures = await timeTools(project);
    assert.deepEqual(
      Object.keys(figures).sort(),
      names.toSorted(),
      'bench/support/cases.js must have a case for each tool',
    );
    return { figures, jobs: await timeJobs(project) };
  });
  await instance.stop();

  const spread = (column) =>
    [small, large].flatMap(({ figures }) => {
      const most = names.reduce((best, name) => (figures[name][column] > figures[best][column] ? name : best));
      return [median(names.map((name) => figures[name][column])), figures[most][column], `\`${most}\``];
    });
  const perTool = (title, { figures }) => ({
    title,
    folded: true,
    columns: ['Tool', ...FIGURES],
    rows: names.map((name) => [`\`${name}\``, ...figures[name]]),
  });
  const [{ rows: few }, { rows, some }] = SIZES;
  return [
    {
      title: 'Whole jobs',
      columns: [
        'Job',
        'Project',
        'Calls',
        'Bytes from the model',
        'Bytes to the model',
        'Requests',
        'CPU, ms',
        'Wall time, ms',
      ],
      rows: Object.entries({ small, large }).flatMap(([size, each]) =>
        each.jobs.map(([title, ...figures]) => [title, size, ...figures]),
      ),
      note: `On Gitea, with ${DELAY_MS} ms added to each round trip. The large project has ${rows} issues, files and comments on one issue, ${rows / 2} labels and changed files, and ${some} each of branches, releases, milestones, commits, checks and review comments. The small one has ${few} issues and files.`,
    },
    {
      title: `All ${names.length} tools`,
      columns: ['Per call', 'Small: median', 'Most', 'By', 'Large: median', 'Most', 'By'],
      rows: FIGURES.map((title, column) => [title, ...spread(column)]),
      note: `One call of each tool by each way in, so a single figure is rough. \`call\` is counted from spawn to exit, with any git that it runs. Bytes, requests and wall time are those over stdio, with ${DELAY_MS} ms added to each round trip; wall time includes Gitea's own work. Cancelling and rerunning use a stand-in for Forgejo.`,
    },
    perTool('Each tool on the small project', small),
    perTool('Each tool on the large project', large),
  ];
}
