// The same work, side by side with Node servers and with a bare C relay.
import assert from 'node:assert/strict';
import { contenders, installPeers, startFloor } from '../support/contenders.js';
import { startForge } from '../support/forge.js';
import { cost, cpuMs, median, peakMiB, repeat, residentMiB } from '../support/measure.js';

const REPOSITORY = { owner: 'acme', repo: 'app' };
const DIFF_BYTES = 3_600_000;
const CONNECTIONS = 64;
const STARTS = 9;
// Node compiles hot code as it goes, so the rounds that count come after several that do not.
const WARM_ROUNDS = 5;
const ROUNDS = 7;

const ISSUE = { tool: 'issue', route: 'issues/1', calls: 400, args: (index) => ({ index }) };
const PAGE = { tool: 'page', route: 'issues?limit=50', calls: 80, args: (page) => ({ page, limit: 50 }) };

/** Medians of CPU and memory at the first tool list, for each contender. */
async function starting(forge) {
  const samples = await repeat(STARTS, () =>
    repeat(contenders.length, async (i) => {
      const server = await contenders[i].stdio(forge);
      await server.request('tools/list');
      const sample = { cpu: cpuMs(server.pid), memory: residentMiB(server.pid) };
      await server.close();
      return sample;
    }),
  );
  const of = (key) => contenders.map((_, i) => median(samples.map((round) => round[i][key])));
  return { cpu: of('cpu'), memory: of('memory') };
}

/** CPU milliseconds per call for each contender, then the floor. They take turns, so that noise falls on all alike. */
async function calling(forge, work, connections) {
  const servers = await Promise.all(contenders.map((each) => (connections ? each.http?.(forge, connections) : each.stdio(forge))));
  if (!forge.caFile) servers.push(await startFloor(forge, work.route, connections));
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
  const rounds = await repeat(WARM_ROUNDS + ROUNDS, () => repeat(servers.length, (i) => servers[i] && round(servers[i], contenders[i])));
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
  for (let args = { index: DIFF_BYTES, max_bytes: 256 * 1024 }; args; ) {
    const blocks = await server.call(name, { ...REPOSITORY, ...args });
    bytes += Buffer.byteLength(blocks.at(-1));
    args = blocks.length > 1 && JSON.parse(blocks[0]).next;
  }
  assert.ok(bytes >= DIFF_BYTES, `only ${bytes} bytes of the diff arrived`);
  return peakMiB(server.pid);
}

const pageBytes = async (server, name) => Buffer.byteLength((await server.call(name, { ...REPOSITORY, ...PAGE.args(1) }))[0]);

/** `costs` are in the order of the contenders, then the floor; `show` turns one into the row's unit. */
function row(measure, costs, show = (value) => value) {
  const [own, ...peers] = costs.slice(0, contenders.length);
  const floor = costs[contenders.length];
  const best = Math.min(...peers.filter(Boolean));
  return [measure, ...[own, ...peers, floor].map((value) => value && show(value)), best / own, floor && own / floor];
}

export default async function sideBySide() {
  installPeers();
  const [plain, secure] = await Promise.all([startForge(), startForge({ secure: true })]);
  const start = await starting(plain);
  const rows = [
    row('CPU from spawn to `tools/list`, ms', start.cpu),
    row('Idle memory, MiB', start.memory),
    row('CPU per `get_issue` over http, ms', await calling(plain, ISSUE)),
    row('CPU per `get_issue` over https, ms', await calling(secure, ISSUE)),
    row('CPU per page of 50 issues over http, ms', await calling(plain, PAGE)),
    row('CPU per page of 50 issues over https, ms', await calling(secure, PAGE)),
    row('Result of a page of 50 issues, bytes', await fresh(plain, 'page', pageBytes)),
    row(`Daemon calls per CPU-second, ${CONNECTIONS} connections`, await calling(plain, { ...ISSUE, calls: 1280 }, CONNECTIONS), (ms) => Math.round(1000 / ms)),
    row('Peak memory on a 3.6 MB diff, MiB', await fresh(plain, 'diff', readWholeDiff)),
  ];
  await Promise.all([plain.close(), secure.close()]);
  const columns = ['Measure', ...contenders.map(({ name }) => name), 'C floor', 'Times cheaper than the better peer', 'Times the floor'];
  const note = 'Medians, against a stand-in forge on loopback. The floor is called over HTTP in every row, parses the forge’s reply and returns nothing of it.';
  return [{ title: 'Side by side', columns, rows, note }];
}
