// What the daemon costs: calls on one CPU-second, and connections that only sit there.
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { startDaemon } from '../../tests/support/daemon.js';
import { scratch } from '../../tests/support/programs.js';
import {
  createToken,
  getIssue,
  legacy,
  metric,
  modern,
  post,
  resultOf,
  wireOf,
} from '../../tests/support/streamable.js';
import { startForge } from '../support/forge.js';
import { cpuPerCall, repeat, residentMiB } from '../support/measure.js';

const IDLE_CONNECTIONS = 10000;
const BUSY_CONNECTIONS = 64;

async function callsPerCpuSecond(daemon, token) {
  const agent = new http.Agent({ keepAlive: true, maxSockets: BUSY_CONNECTIONS });
  const call = async (index) => resultOf(await post(daemon, getIssue(modern, index), { agent, token }));
  const ms = await cpuPerCall(daemon.child.pid, call, { calls: 4000, rounds: 3, concurrency: BUSY_CONNECTIONS });
  agent.destroy();
  return Math.round(1000 / ms);
}

/** Each connection has been used, as a client's would have. */
async function idleMemory(daemon) {
  const openUsed = async () => {
    const socket = net.connect(daemon.port, '127.0.0.1');
    socket.write(wireOf(daemon, legacy('ping')));
    await once(socket, 'data');
    return socket;
  };
  const sockets = (
    await Promise.all(Array.from({ length: 100 }, () => repeat(IDLE_CONNECTIONS / 100, openUsed)))
  ).flat();
  const open = await metric(daemon, 'forgejo_mcp_http_connections');
  if (open <= IDLE_CONNECTIONS) throw new Error(`only ${open} connections were held; raise ulimit -n`);
  const memory = residentMiB(daemon.child.pid);
  sockets.forEach((socket) => socket.destroy());
  return memory;
}

export default async function daemonCosts() {
  const forge = await startForge();
  const env = { ...forge.env, FORGEJO_MCP_STATE_DIR: scratch() };
  const personal = await createToken({ env }, 'bench');
  const daemon = await startDaemon({ env });
  const rows = [
    ['Memory when started', residentMiB(daemon.child.pid), 'MiB'],
    [`Memory with ${IDLE_CONNECTIONS.toLocaleString('en')} idle connections`, await idleMemory(daemon), 'MiB'],
    ['`get_issue` with the static token', await callsPerCpuSecond(daemon, daemon.token), 'calls per CPU-second'],
    ['`get_issue` with a personal token', await callsPerCpuSecond(daemon, personal), 'calls per CPU-second'],
  ];
  await Promise.all([daemon.stop(), forge.close()]);
  const note = `Plain HTTP on loopback; calls come over ${BUSY_CONNECTIONS} connections. Memory is the process's, without the kernel's share of each socket.`;
  return [{ title: 'The daemon', columns: ['Measure', 'Result', 'Unit'], rows, note }];
}
