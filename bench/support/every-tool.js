// Every tool through every way in, on a real forge with a project of a chosen size; then whole jobs.
import { run } from '../../tests/support/process.js';
import { countRoundTrips } from '../../tests/support/round-trips.js';
import { inCheckout, jobs, onForge } from './cases.js';
import { WAYS_IN, startStdio } from './drivers.js';
import { cost, median, repeat } from './measure.js';
import { createProject } from './project.js';
import { startRealForge } from './real-forge.js';
import { atMost } from './tables.js';

const DELAY_MS = 50;
const FIGURES = {
  'CPU over stdio, ms': ([stdio]) => stdio.cpuMs,
  'CPU over HTTP, ms': ([, http]) => http.cpuMs,
  'CPU of `call`, ms': ([, , once]) => once.cpuMs,
  'Peak of `call`, MiB': ([, , once]) => once.peakMiB,
  'Result, bytes': ([stdio]) => bytesOf(stdio.result),
  Requests: ([stdio]) => stdio.requests,
  'In series over stdio': ([stdio]) => stdio.inSeries,
  'In series over HTTP': ([, http]) => http.inSeries,
  'In series of `call`': ([, , once]) => once.inSeries,
};

const bytesOf = (blocks) => Buffer.byteLength(blocks.join(''));

async function startBehindProxy(start, { user }, { env, args } = {}) {
  const proxy = await countRoundTrips(user.instance, { delayMs: DELAY_MS });
  const server = await start({ env: { ...user.env, ...env, FORGEJO_BASE_URL: proxy.url }, args, stderr: 'ignore' });
  return { server, proxy, close: () => Promise.all([server.close(), proxy.close()]) };
}

/** {tool: a sample for each way in, or the error that it gave}. A forge need not have what every tool needs. */
async function timeCases(project, cases, defaults, options) {
  const starts = Object.values(WAYS_IN);
  const ways = await repeat(starts.length, (n) => startBehindProxy(starts[n], project, options));
  const outcomes = {};
  for (const [tool, argsFor] of Object.entries(cases)) {
    outcomes[tool] = await repeat(ways.length, async (n) => {
      const args = { ...defaults, ...(await argsFor(n, ways[n].proxy.url)) };
      const { result: spent, ...trips } = await ways[n].proxy.count(() => ways[n].server.measure(tool, args));
      return { ...spent, ...trips };
    }).catch((error) => error);
  }
  for (const way of ways) await way.close();
  return outcomes;
}

async function timeJobs(project) {
  const { server, proxy, close } = await startBehindProxy(startStdio, project);
  const rows = [];
  for (const [title, job] of Object.entries(jobs)) {
    let [calls, sent, received] = [0, 0, 0];
    const call = async (name, more) => {
      const args = { repo: project.repository.fullName, ...more };
      const blocks = await server.call(name, args);
      calls++;
      sent += bytesOf([name, JSON.stringify(args)]);
      received += bytesOf(blocks);
      return blocks;
    };
    rows.push(
      await proxy
        .count(() => cost(server.pid, () => job(call)))
        .then(
          ({ result, requests, inSeries }) => [title, calls, sent, received, requests, inSeries, result.cpuMs],
          (error) => [`${title}: failed (${brief(error)})`],
        ),
    );
  }
  await close();
  return rows;
}

const brief = (error) => error.message.slice(0, 120).replace(/[|\n]/g, ' ');

/** The tables of a suite. `size` is that of createProject. */
export async function timeEveryTool(sizeName, size, { mostInSeries } = {}) {
  const names = JSON.parse((await run(['tools', '--json'])).stdout).map(({ name }) => name);
  const forge = await startRealForge();
  const project = await createProject(forge, size);
  const { user, repository } = project;
  const env = { FORGEJO_MCP_ELEVATED: '1', FORGEJO_MCP_ELEVATED_TOKEN: await user.newToken() };
  const outcomes = {
    ...(await timeCases(project, onForge(project), { repo: repository.fullName }, { env })),
    ...(await timeCases(
      project,
      inCheckout(project),
      {},
      { env: { ...env, FORGEJO_MCP_PUSH: '1' }, args: ['--workspace', repository.clone] },
    )),
  };
  const jobRows = await timeJobs(project);
  await forge.stop();

  const measured = names.filter((name) => Array.isArray(outcomes[name]));
  const unmeasured = names.filter((name) => !measured.includes(name));
  const spread = (figure) => {
    const of = (name) => figure(outcomes[name]);
    const most = measured.reduce((best, name) => (of(name) > of(best) ? name : best));
    return [median(measured.map(of)), of(most), `\`${most}\``];
  };
  const slow = measured.filter((name) => outcomes[name].some(({ inSeries }) => inSeries > mostInSeries));
  const perTool = (tools) => ({
    columns: ['Tool', ...Object.keys(FIGURES)],
    rows: tools.map((name) => [`\`${name}\``, ...Object.values(FIGURES).map((figure) => figure(outcomes[name]))]),
  });
  return [
    {
      title: `Whole jobs on the ${sizeName} project`,
      columns: ['Job', 'Calls', 'Bytes from the model', 'Bytes to the model', 'Requests', 'In series', 'CPU, ms'],
      rows: jobRows,
      note: `On ${forge.title}. The project has ${size.rows} issues, files and comments on one issue, half as many labels and changed files, and ${size.some} each of branches, releases, milestones, commits, checks and review comments.`,
    },
    {
      title: `Each tool on the ${sizeName} project`,
      ...perTool(measured),
      note: `One call by each way in, with ${DELAY_MS} ms added to each request, so a single figure of CPU is rough. \`call\` is counted from spawn to exit, with any git that it runs.`,
    },
    {
      title: `${measured.length} of ${names.length} tools on the ${sizeName} project`,
      columns: ['Per call', 'Median', 'Most', 'By'],
      rows: Object.entries(FIGURES).map(([title, figure]) => [title, ...spread(figure)]),
      targets: mostInSeries && [
        atMost(`Tools with more than ${mostInSeries} round trips in series`, 0, slow.length, 'tools'),
      ],
      note: slow.length > 0 && `More than ${mostInSeries} in series by some way in: ${slow.join(', ')}.`,
    },
    {
      title: 'Tools that were not measured',
      columns: ['Tool', 'Why'],
      rows: unmeasured.map((name) => [
        `\`${name}\``,
        outcomes[name] ? brief(outcomes[name]) : 'bench/support/cases.js has no case',
      ]),
    },
  ];
}
