// One process serves mixed calls over HTTP and stdio, while clients and the forge hang up and it is reloaded.
// Memory and descriptors are read between rounds, when nothing is in flight.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { startDaemon } from '../tests/support/daemon.js';
import { eventually, scratch } from '../tests/support/programs.js';
import { onLines } from '../tests/support/rpc.js';
import { cancellation, createToken, legacy, modern, toolCall, wireOf } from '../tests/support/streamable.js';
import { startForge } from './support/forge.js';
import { cpuMs, residentMiB } from './support/measure.js';

const [calls, minutes] = process.argv.slice(2).map(Number);
const ROUNDS = 20;
const WARM_UP_ROUNDS = 5;
const CLIENTS = 16;
const RELOAD_EVERY = 1999;
const HANG_UP_EVERY = 101;
/** Over a million calls, this shows a leak of two bytes a call. */
const ALLOWED_GROWTH_MIB = 1;

const repo = 'acme/app';
/** [weight, tool, arguments, what the reply must hold] */
const KINDS = [
  [20, 'get_issue', { repo, index: 7 }, 'Scheduler stalls'],
  [4, 'list_issues', { repo, labels: ['bug'], limit: 2 }, 'next_page'],
  [4, 'get_file_content', { repo, path: 'a.c', start_line: 40 }, 'total_49'],
  [1, 'get_pull_request_diff', { repo, index: 1, max_bytes: 2000 }, 'diff --git'],
  [4, 'get_action_job_logs', { repo, job_id: 1, grep: 'error' }, 'the last one'],
  [4, 'create_issue_comment', { repo, index: 1, body: 'Seen' }, '{\\"id\\":1'],
  [1, 'create_issue_comment', { repo, index: 2, body: 'Lost' }, 'outcome is unknown'],
  [2, 'get_milestone', { repo, id: 9 }, 'Not found'],
  [4, 'call_read_tool', { name: 'get_user' }, 'user1'],
  [4, 'find_tools', { query: 'wiki' }, 'get_wiki_page'],
  [8, 'get_issue', { repo, idnex: 7 }, 'Did you mean'],
  [3, 'get_isue', {}, '-32602'],
];
const MIX = KINDS.flatMap(([weight, ...kind]) => Array(weight).fill(kind));
const neverEnding = (era, id) => toolCall(era, 'list_issue_comments', { repo, index: 3 }, id);

/** A client is {ask(request), abandon(id), close()}. This one parses little, since Node's own would set the pace. */
function httpClient(daemon, token) {
  let socket, answer;
  const open = () => {
    let text = '';
    socket = net.connect(daemon.port, '127.0.0.1').setEncoding('latin1');
    socket.on('data', (chunk) => {
      text += chunk;
      const bodyAt = text.indexOf('\r\n\r\n') + 4;
      if (bodyAt < 4 || text.length < bodyAt + Number(text.match(/content-length: (\d+)/i)[1])) return;
      answer(text);
      text = '';
    });
  };
  const write = (request) => {
    if (!socket) open();
    socket.write(
      wireOf({ token }, request, ...Object.entries(request.routing ?? {}).map(([name, value]) => `${name}: ${value}`)),
    );
  };
  const close = () => {
    socket?.destroy();
    socket = undefined;
  };
  return {
    ask: (request) => new Promise((resolve) => ((answer = resolve), write(request))),
    async abandon(id) {
      write(neverEnding(modern, id));
      await sleep(id % 5);
      close();
    },
    close,
  };
}

function stdioClient({ child }) {
  const waiting = new Map();
  const write = ({ message }) => child.stdin.write(`${JSON.stringify(message)}\n`);
  onLines(child.stdout, (line) => {
    const { id } = JSON.parse(line);
    waiting.get(id)?.(line);
    waiting.delete(id);
  });
  return {
    ask: (request) => new Promise((resolve) => waiting.set(request.message.id, resolve) && write(request)),
    async abandon(id) {
      write(neverEnding(legacy, id));
      await sleep(id % 5);
      write(cancellation(id));
    },
    close: () => {},
  };
}

setTimeout(() => assert.fail(`the calls did not end within ${minutes} minutes`), minutes * 60_000).unref();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

const forge = await startForge({ routesModule: new URL('support/soak-routes.js', import.meta.url).href });
const env = { ...forge.env, FORGEJO_MCP_STATE_DIR: scratch() };
const personal = await createToken({ env }, 'soak');
const daemon = await startDaemon({ env, args: ['--stdio'] });
const { pid } = daemon.child;
const descriptors = () => fs.readdirSync(`/proc/${pid}/fd`).length;
const stdio = stdioClient(daemon);
const clients = Array.from({ length: CLIENTS }, (_, i) =>
  i % 2 ? stdio : httpClient(daemon, i % 4 ? personal : daemon.token),
);
let made = 0;

async function work(client, until) {
  while (made < until) {
    const id = ++made;
    const [tool, args, expected] = MIX[id % MIX.length];
    if (id % RELOAD_EVERY === 0) daemon.child.kill('SIGHUP');
    if (id % HANG_UP_EVERY === 0) await client.abandon(id);
    const reply = await client.ask(toolCall(id % 2 ? modern : legacy, tool, args, -id));
    if (!reply.includes(expected)) assert.fail(`${tool} gave ${reply}`);
  }
}

/** A reload closes the idle connections to the forge, so all that is left should be what an idle daemon holds. */
async function comeToRest(idleDescriptors) {
  clients.forEach((client) => client.close());
  daemon.child.kill('SIGHUP');
  await eventually(() => descriptors() <= idleDescriptors, `the descriptors to fall to ${idleDescriptors}`, 20);
}

// From the first reload on, SQLite keeps one spare descriptor of the token store.
daemon.child.kill('SIGHUP');
await daemon.logged(/reloaded/);
const idle = descriptors();
const memory = [];
for (let round = 1; round <= ROUNDS; round++) {
  await Promise.all(clients.map((client) => work(client, (calls * round) / ROUNDS)));
  await comeToRest(idle);
  memory.push(residentMiB(pid));
  console.log(
    `${made} calls: ${memory.at(-1).toFixed(2)} MiB, ${descriptors()} descriptors, ${(cpuMs(pid) / 1000).toFixed(1)} CPU-seconds`,
  );
}
const growth = Math.min(...memory.slice(-3)) - Math.max(...memory.slice(0, WARM_UP_ROUNDS));
const reloads = daemon.log().split('reloaded the configuration').length - 1;
console.log(
  `${Math.floor(made / HANG_UP_EVERY)} more calls abandoned, ${reloads} reloads, ${forge.requests()} requests to the forge; memory changed by ${growth.toFixed(2)} MiB`,
);
assert.ok(reloads >= ROUNDS, 'the reloads did not happen');
assert.ok(growth <= ALLOWED_GROWTH_MIB, 'memory grew');
await Promise.all([daemon.stop(), forge.close()]);
