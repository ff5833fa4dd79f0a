// CPU and memory beside the peer: over stdio, against a real forge on HTTPS.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { rootCertificates } from 'node:tls';
import { createRepository, createUser } from '../../tests/support/forge.js';
import { scratch } from '../../tests/support/programs.js';
import { PROSE } from '../support/bodies.js';
import { startStdio } from '../support/drivers.js';
import { cost, cpuMs, median, repeat, residentMiB } from '../support/measure.js';
import { PEER, WITHOUT_PEER, hasPeer, startPeer } from '../support/peer.js';
import { startRealForge } from '../support/real-forge.js';
import { atLeast } from '../support/tables.js';

const ISSUES = 50;
const STARTS = 15;
const ROUNDS = 7;

const contenders = [
  { start: startStdio, issue: 'get_issue', page: 'list_issues' },
  ...(hasPeer ? [{ start: startPeer, issue: 'get_issue_by_index', page: 'list_repo_issues' }] : []),
];

/** Each call checks its result, so that neither server can win by doing less. */
function callsOn({ owner, repo }) {
  const titlesIn = (blocks) => new Set(blocks.join('').match(/Scheduler stalls \d+/g)).size;
  return {
    issue: async (server, tools, n = 0) =>
      assert.equal(titlesIn(await server.call(tools.issue, { owner, repo, index: 1 + (n % ISSUES) })), 1),
    page: async (server, tools) =>
      assert.equal(titlesIn(await server.call(tools.page, { owner, repo, limit: ISSUES })), ISSUES),
  };
}

async function createIssues(user) {
  const { name, api } = await createRepository(user);
  const labels = await repeat(
    2,
    async (n) => (await api('POST', '/labels', { name: `kind-${n}`, color: '#ee0701' })).id,
  );
  const milestone = (await api('POST', '/milestones', { title: 'v2.0' })).id;
  await repeat(ISSUES, (n) =>
    api('POST', '/issues', {
      title: `Scheduler stalls ${n}`,
      body: PROSE.repeat(3),
      labels,
      milestone,
      assignees: [user.name],
    }),
  );
  return { owner: user.name, repo: name };
}

/** The median of `measure(contender, i)` for each contender. They take turns, so that noise falls on both alike. */
async function inTurns(rounds, measure) {
  const samples = await repeat(rounds, () => repeat(contenders.length, (i) => measure(contenders[i], i)));
  return (pick = (sample) => sample) => contenders.map((_, i) => median(samples.map((round) => pick(round[i]))));
}

function firstAnswer(env, call) {
  return inTurns(STARTS, async (contender) => {
    const server = await contender.start({ env });
    await server.request('tools/list');
    await call(server, contender);
    const sample = { cpu: cpuMs(server.pid), memory: residentMiB(server.pid) };
    await server.close();
    return sample;
  });
}

async function cpuPerCall(env, call, calls) {
  const servers = await repeat(contenders.length, (i) => contenders[i].start({ env }));
  const round = async (contender, i) =>
    (await cost(servers[i].pid, () => repeat(calls, (n) => call(servers[i], contender, n)))).cpuMs / calls;
  await inTurns(1, round);
  const medians = await inTurns(ROUNDS, round);
  await Promise.all(servers.map((server) => server.close()));
  return medians();
}

/** Part of what a start costs is the system's and this driver's, whatever the program. */
async function cpuOfStartingCat() {
  const cat = spawn('cat');
  cat.stdin.write('\n');
  await once(cat.stdout, 'data');
  const cpu = cpuMs(cat.pid);
  cat.stdin.end();
  return cpu;
}

/** A bundle like a system's, with the forge's certificate last. */
function withPublicRoots(caFile) {
  const file = path.join(scratch(), 'roots.pem');
  fs.writeFileSync(file, [...rootCertificates, fs.readFileSync(caFile)].join('\n'));
  return file;
}

export default async function besideThePeer() {
  const forge = await startRealForge({ https: true });
  const user = await createUser(forge);
  const { issue, page } = callsOn(await createIssues(user));
  const oneRoot = await firstAnswer(user.env, issue);
  const allRoots = await firstAnswer({ ...user.env, SSL_CERT_FILE: withPublicRoots(forge.caFile) }, issue);
  const measures = [
    ['CPU from spawn to the first answer', 'ms', 15, oneRoot(({ cpu }) => cpu)],
    [`The same with ${rootCertificates.length} public roots`, 'ms', 15, allRoots(({ cpu }) => cpu)],
    ['CPU per `get_issue`', 'ms', 6, await cpuPerCall(user.env, issue, 100)],
    [`CPU per page of ${ISSUES} issues`, 'ms', 10, await cpuPerCall(user.env, page, 15)],
    ['Memory after the first answer', 'MiB', 6, allRoots(({ memory }) => memory)],
  ];
  await forge.stop();
  const floor = median(await repeat(STARTS, cpuOfStartingCat));
  return [
    {
      title: 'CPU and memory beside the peer',
      columns: ['Measure', 'forgejo-mcp', PEER, 'Times less'],
      rows: measures.map(([measure, unit, , [own, peer]]) => [`${measure}, ${unit}`, own, peer, peer && peer / own]),
      targets: measures
        .filter(() => hasPeer)
        .map(([measure, , goal, [own, peer]]) => atLeast(measure, goal, peer / own, 'times less')),
      note: `Medians, over stdio, against ${forge.title} on its own HTTPS with an RSA certificate. The first answer is that of \`get_issue\`, after \`initialize\` and \`tools/list\`. Starting \`cat\` in the same way takes ${floor.toFixed(2)} ms. Memory is the resident set, with the public roots.${WITHOUT_PEER}`,
    },
  ];
}
