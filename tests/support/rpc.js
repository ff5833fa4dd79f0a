// Raw JSON-RPC over stdio, for what the official clients would never send or would hide.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { replyJson, serve } from './http.js';
import { start } from './process.js';

/** Calls `receive` with each line of a stream. Unlike readline, it ends a line at "\n" alone. */
export function onLines(stream, receive) {
  let rest = '';
  stream.setEncoding('utf8').on('data', (chunk) => {
    const lines = chunk.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop();
    lines.forEach(receive);
  });
}

export const message = (id, method, params) => ({ jsonrpc: '2.0', id, method, params });
export const toolCall = (id, name, args) => message(id, 'tools/call', { name, arguments: args });
export const cancellation = (requestId) => message(undefined, 'notifications/cancelled', { requestId });

/** Starts a server with {env, args, config, cwd}. When test `t` ends, so does its input, and it must exit cleanly. */
export function startRpc(t, options) {
  const child = start(options);
  const closed = once(child, 'close');
  const lines = [];
  const unread = [];
  let log = '';
  let ids = 0;
  child.stderr.on('data', (chunk) => (log += chunk));
  onLines(child.stdout, (line) => {
    lines.push(line);
    unread.push(JSON.parse(line));
  });
  const rpc = {
    child,
    /** Everything that it has written. */
    lines,
    log: () => log,
    /** Writes a line: a string as it is, anything else as JSON. */
    send: (line) => child.stdin.write(`${typeof line === 'string' ? line : JSON.stringify(line)}\n`),
    /** The first unread message that `matches`. */
    async next(matches = () => true) {
      while (!unread.some(matches)) {
        const [event] = await Promise.race([once(child.stdout, 'data'), closed]);
        assert.equal(typeof event, 'string', `the server exited: ${log}`);
      }
      return unread.splice(unread.findIndex(matches), 1)[0];
    },
    request(method, params) {
      const id = `request-${++ids}`;
      rpc.send(message(id, method, params));
      return rpc.next((reply) => reply.id === id);
    },
    /** The JSON of a call that must succeed. */
    call: async (name, args) => JSON.parse(await outcome(name, args, false)),
    /** The message of a call that must fail. */
    fail: (name, args) => outcome(name, args, true),
    /** Ends its input, and resolves to its exit code. */
    async end() {
      child.stdin.end();
      return (await closed)[0];
    },
  };
  async function outcome(name, args, isError) {
    const { result, error } = await rpc.request('tools/call', { name, arguments: args });
    assert.equal(
      result && Boolean(result.isError),
      isError,
      `${name} gave ${error?.message ?? result.content[0].text}`,
    );
    return result.content[0].text;
  }
  child.stdout.setMaxListeners(0);
  t.after(async () => assert.equal(await rpc.end(), 0, log));
  return rpc;
}

export const TOKEN = 'token-0123456789abcdef';
/** Arguments of get_issue, and of create_issue_comment: one read and one write, of one request each. */
export const READ = { repo: 'acme/app', index: 7 };
export const WRITE = { ...READ, body: 'Once only' };
export const ISSUE = { id: 70, number: 7, title: 'Stalls', state: 'open' };
export const replyIssue = (request, response) => replyJson(response, ISSUE, request.method === 'POST' ? 201 : 200);

/** A handler like replyIssue that answers nothing until `release()`. */
export function heldReplies() {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  return { handler: (request, response) => released.then(() => replyIssue(request, response)), release };
}

/** A loopback server that is closed when test `t` ends. */
export async function serveFor(t, handler = replyIssue, options = {}) {
  const server = await serve(handler, options);
  t.after(server.close);
  return server;
}

/** A port that refuses connections. The near end of a connection holds it, so that no other test can listen there. */
export async function closedPort(t) {
  const socket = net
    .connect({ host: '127.0.0.1', port: (await serveFor(t)).port, localAddress: '127.0.0.1' })
    .on('error', () => {});
  t.after(() => socket.destroy());
  await once(socket, 'connect');
  return socket.localPort;
}

/** A server with one connection, and the short forms `read`, `write`, `failRead` and `failWrite`. */
export function startAgainst(t, baseUrl, connection = {}, options = {}) {
  const rpc = startRpc(t, { ...options, config: { connections: { forge: { baseUrl, token: TOKEN, ...connection } } } });
  return Object.assign(rpc, {
    read: async () => assert.equal((await rpc.call('get_issue', READ)).title, ISSUE.title),
    write: async () => assert.equal((await rpc.call('create_issue_comment', WRITE)).id, ISSUE.id),
    failRead: () => rpc.fail('get_issue', READ),
    failWrite: () => rpc.fail('create_issue_comment', WRITE),
  });
}
