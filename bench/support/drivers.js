// Thin JSON-RPC drivers for the three ways in. Their options are those of the tests, {env, args, config, cwd}, and
// `command` for a program other than ours. A session is {pid, request, call, measure, close}; `call` throws on a tool error.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { freePort, send } from '../../tests/support/http.js';
import { launchOptions } from '../../tests/support/process.js';
import { eventually, program, root } from '../../tests/support/programs.js';
import { onLines } from '../../tests/support/rpc.js';
import { cost } from './measure.js';

export const benchFolder = path.resolve(root, process.env.BENCH_FOLDER ?? 'build/bench');
const HELLO = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'bench', version: '0' } };

const running = new Set();
process.on('exit', () => running.forEach((child) => child.kill('SIGKILL')));

function launch(options, stdio) {
  const { command, args, env, cwd } = launchOptions(options);
  const child = spawn(options.command ?? command, args, { env, cwd, stdio });
  running.add(child);
  const exited = once(child, 'exit').then(() => running.delete(child));
  return { child, exited };
}

function session({ child, exited }, exchange) {
  let id = 0;
  const request = async (method, params) => {
    const { result, error } = await exchange({ jsonrpc: '2.0', id: ++id, method, params });
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  };
  /** The text blocks of the result. */
  const call = async (name, args = {}) => {
    const { isError, content } = await request('tools/call', { name, arguments: args });
    if (isError) throw new Error(`${name}: ${content[0].text}`);
    return content.map((block) => block.text);
  };
  const close = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  const measure = (name, args) => cost(child.pid, () => call(name, args));
  return { pid: child.pid, request, call, measure, close };
}

/** A server on stdio, after its handshake. */
export async function startStdio(options = {}) {
  const server = launch(options, ['pipe', 'pipe', options.stderr ?? 'inherit']);
  const waiting = new Map();
  const write = (message) => server.child.stdin.write(`${JSON.stringify(message)}\n`);
  onLines(server.child.stdout, (line) => {
    const message = JSON.parse(line);
    waiting.get(message.id)?.(message);
    waiting.delete(message.id);
  });
  server.exited.then(() => waiting.forEach((answer) => answer({ error: { message: 'the server exited' } })));
  const stdio = session(
    server,
    (message) => new Promise((resolve) => waiting.set(message.id, resolve) && write(message)),
  );
  await stdio.request('initialize', HELLO);
  write({ jsonrpc: '2.0', method: 'notifications/initialized' });
  return stdio;
}

/**
 * A daemon on loopback, after its handshake, reached over at most `connections` kept-alive connections; the session also has its `url`.
 */
export async function startHttp({ connections = 1, args = [], ...options } = {}) {
  const address = `127.0.0.1:${await freePort()}`;
  const url = `http://${address}/mcp`;
  const all = ['serve', '--no-auth', '--log-level', 'error', '--listen', address, ...args];
  const server = launch({ ...options, args: all }, ['ignore', 'ignore', options.stderr ?? 'inherit']);
  const agent = new http.Agent({ keepAlive: true, maxSockets: connections });
  const headers = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    'mcp-protocol-version': HELLO.protocolVersion,
  };
  const exchange = async (message) => {
    const reply = await send(url, { method: 'POST', agent, headers, body: JSON.stringify(message) });
    if (reply.status !== 200) throw new Error(`HTTP ${reply.status}: ${reply.text}`);
    return JSON.parse(
      reply.headers['content-type'].includes('event-stream')
        ? reply.text
            .match(/^data: ?.+$/gm)
            .at(-1)
            .slice(5)
        : reply.text,
    );
  };
  const daemon = { ...session(server, exchange), url };
  const notYet = (error) => {
    if (error.code !== 'ECONNREFUSED' || server.child.exitCode !== null) throw error;
  };
  await eventually(() => daemon.request('initialize', HELLO).catch(notYet), 'the daemon to listen');
  return daemon;
}

/** One `forgejo-mcp call`, from spawn to exit: {stdout, cpuMs, peakMiB, wallMs}. Its child processes are counted. */
export async function callOnce(name, args = {}, options = {}) {
  const started = performance.now();
  const command = path.join(benchFolder, 'support/rusage');
  const { child, exited } = launch(
    { ...options, command, args: [program, 'call', name, '--args', '-', ...(options.args ?? [])] },
    ['pipe', 'pipe', 'pipe', 'pipe'],
  );
  child.stdin.end(JSON.stringify(args));
  const [stdout, stderr, usage] = await Promise.all([...child.stdio.slice(1).map(text), exited]);
  if (child.exitCode !== 0) throw new Error(`${name}: ${stderr}`);
  const [microseconds, kibibytes] = usage.split(' ').map(Number);
  return { stdout, cpuMs: microseconds / 1000, peakMiB: kibibytes / 1024, wallMs: performance.now() - started };
}

/** A session in which each call is a process of its own. */
function startCommandLine(options) {
  const measure = async (name, args) => {
    const { stdout, ...spent } = await callOnce(name, args, options);
    return { result: [stdout], ...spent };
  };
  return { measure, call: async (name, args) => (await measure(name, args)).result, close() {} };
}

export const WAYS_IN = { stdio: startStdio, HTTP: startHttp, 'Command line': startCommandLine };
