// The same work, side by side with Node servers and with a bare C relay.
import assert from 'node:assert/strict';
import { contenders, installPeers, startFloor } from '../support/contenders.js';
import { startForge } from '../support/forge.js';
import { cost, cpuMs, median, peakMiB, repeat, residentMiB } from '../support/measure.js';
import { atLeast, atMost } from '../support/tables.js';

const REPOSITORY = { owner: 'acme', repo: 'app' };
const DIFF_BYTES = 3_600_000;
const CONNECTIONS = 64;
const STARTS = 7;
// Node compiles hot code as it goes, so the rounds that count come after several that do not.
const WARM_ROUNDS = 5;
const ROUNDS = 5;

const ISSUE = { tool: 'issue', route: 'issues/1', calls: 400, args: (index) => ({ index }) };
const PAGE = { tool: 'page', route: 'issues?limit=50', calls: 80, args: (page) => ({ page, limit: 50 }) };

async function listing(contender, forge) {
  const server = await contender.stdio(forge);
  await server.request('tools/list');
  return server;
}

/** Median CPU up to the first tool list, for each contender. */
async function starting(forge) {
  const samples = await repeat(STARTS, () =>
    repeat(contenders.length, async (i) => {
      const server = await listing(contenders[i], forge);
      const cpu = cpuMs(server.pid);
      await server.close();
      return cpu;
    }),
  );
  return contenders.map((_, i) => median(samples.map((round) => round[i])));
}

/**
 * CPU milliseconds per call for each contender. Over plain HTTP the floor follows, and in a row for stdio our daemon
 * too, since the floor has no stdio. They take turns, so that noise falls on all alike.
 */
async function calling(forge, work, connections) {
  const servers = await Promise.all(
    contenders.map((each) => (connections ? each.http?.(forge, connections) : each.stdio(forge))),
  );
  if (!forge.caFile) servers.push(await startFloor(forge, work.route, connections));
  if (!forge.caFile && !connections) servers.push(await contenders[0].http(forge));
  const callers = connections ?? 1;
  const each = Math.ceil(work.calls / callers);
  let n = 0;
  const round = async (server, { tools } = contenders[0]) => {
    const before = forge.requests();
    const call = async () => void (await server.call(tools[work.tool], { ...REPOSITORY, ...work.args(++n) }));
    const spent = await cost(server.pid, () => Promise.all(Array.from({ length: callers }, () => repeat(each, call))));
    assert.ok(forge.requests() - before >= each * callers, 'a cache answered');
    return spent.cpuMs / (each * callers);
  };
  const rounds = await repeat(WARM_ROUNDS + ROUNDS, () =>
    repeat(servers.length, (i) => servers[i] && round(servers[i], contenders[i])),
  );
  await Promise.all(servers.map((server) => server?.close()));
  return servers.map((server, i) => server && median(rounds.slice(WARM_ROUNDS).map((costs) => costs[i])));
}

/** The result of `measure(server, toolName)` on a fresh process of each contender that has the tool. */
function fresh(forge, tool, measure) {
  return repeat(contenders.length, async (i) => {
    if (!contenders[i].tools[tool]) return undefined;
    const server = await contenders[i].stdio(forge);
    const result = await measure(server, contenders[i].tools[tool]);
    await server.close();
    return result;
  });
}

/** A server that cuts its answer is asked for the rest, so that each delivers the whole diff. */
async function readWholeDiff(server, name) {
  let bytes = 0;
  for (let args = { index: DIFF_BYTES, max_bytes: 256 * 1024 }; args;) {
    const blocks = await server.call(name, { ...REPOSITORY, ...args });
    bytes += Buffer.byteLength(blocks.at(-1));
    args = blocks.length > 1 && JSON.parse(blocks[0]).next;
  }
  assert.ok(bytes >= DIFF_BYTES, `only ${bytes} bytes of the diff arrived`);
  return peakMiB(server.pid);
}

const pageBytes = async (server, name) =>
  Buffer.byteLength((await server.call(name, { ...REPOSITORY, ...PAGE.args(1) }))[0]);

/** `costs` are as `calling` orders them. `times` and `overFloor` are the targets; `show` turns a cost into the row's unit. */
function compare(measure, unit, costs, { times, overFloor, show = (value) => value } = {}) {
  const [own, ...peers] = costs.slice(0, contenders.length);
  const [floor, ownDaemon = own] = costs.slice(contenders.length);
  const ratio = Math.min(...peers.filter(Boolean)) / own;
  return {
    row: [
      `${measure}, ${unit}`,
      ...[own, ...peers, floor].map((value) => value && show(value)),
      ratio,
      floor && ownDaemon / floor,
    ],
    targets: [
      times && { ...atLeast(measure, times, ratio, 'times better'), charted: true },
      overFloor && atMost(measure, overFloor, ownDaemon / floor, 'times the floor’s cost'),
    ].filter(Boolean),
  };
}

export default async function sideBySide() {
  installPeers();
  const [plain, secure] = await Promise.all([startForge(), startForge({ secure: true })]);
  // Node gives memory back after some idle seconds, so these are looked at last.
  const idle = await Promise.all(contenders.map((contender) => listing(contender, plain)));
  const daemonCalls = { ...ISSUE, calls: 20 * CONNECTIONS };
  const [first, ...others] = [
    compare('CPU from spawn to `tools/list`', 'ms', await starting(plain), { times: 40 }),
    compare('CPU per `get_issue`, http', 'ms', await calling(plain, ISSUE), { times: 10 }),
    compare('CPU per `get_issue`, https', 'ms', await calling(secure, ISSUE), { times: 10 }),
    compare('CPU per page of 50 issues, http', 'ms', await calling(plain, PAGE), { times: 10, overFloor: 1.5 }),
    compare('CPU per page of 50 issues, https', 'ms', await calling(secure, PAGE), { times: 10 }),
    compare('Result of a page of 50 issues', 'bytes', await fresh(plain, 'page', pageBytes)),
    compare(
      `Daemon throughput, ${CONNECTIONS} connections`,
      'calls per CPU-second',
      await calling(plain, daemonCalls, CONNECTIONS),
      { times: 10, overFloor: 2, show: (ms) => Math.round(1000 / ms) },
    ),
    compare('Peak memory on a 3.6 MB diff', 'MiB', await fresh(plain, 'diff', readWholeDiff), { times: 15 }),
  ];
  const comparisons = [
    first,
    compare(
      'Idle memory',
      'MiB',
      idle.map(({ pid }) => residentMiB(pid)),
      { times: 15 },
    ),
    ...others,
  ];
  await Promise.all([plain, secure, ...idle].map((each) => each.close()));
  return [
    {
      title: 'Side by side',
      columns: [
        'Measure',
        ...contenders.map(({ name }) => name),
        'C floor',
        'Times better than the better peer',
        'Times the floor’s cost',
      ],
      rows: comparisons.map(({ row }) => row),
      targets: comparisons.flatMap(({ targets }) => targets),
      note: 'Calls come over stdio, except in the daemon’s row; http and https are how the forge is reached. The floor has no stdio, so the last column compares it with our daemon.',
    },
  ];
}
