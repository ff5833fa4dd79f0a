// Streamable HTTP by hand, for what the official clients would never send or would hide, and a forge to go with it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { open, replyJson, send, serve } from './http.js';
import { run } from './process.js';
import { eventually } from './programs.js';

const MODERN = '2026-07-28';

/** A handshake-era request, as the options of `post`. */
export const legacy = (method, params, id = 1) => ({ message: { jsonrpc: '2.0', id, method, params } });

/** A modern request with its routing headers. */
export function modern(method, params = {}, id = 1) {
  const _meta = {
    ...params._meta,
    'io.modelcontextprotocol/protocolVersion': MODERN,
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  return {
    ...legacy(method, { ...params, _meta }, id),
    routing: { 'mcp-protocol-version': MODERN, 'mcp-method': method, 'mcp-name': params.name },
  };
}

export const toolCall = (era, name, args, id) => era('tools/call', { name, arguments: args }, id);
export const getIssue = (era, index, id) => toolCall(era, 'get_issue', { repo: 'acme/app', index }, id);
export const cancellation = (requestId) => ({
  message: { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId } },
});

function requestOptions(daemon, { message, routing }, { token = daemon.token, headers, ...options } = {}) {
  const all = {
    'content-type': 'application/json',
    authorization: token ? `Bearer ${token}` : undefined,
    ...routing,
    ...headers,
  };
  const defined = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
  return { method: 'POST', headers: defined, body: JSON.stringify(message), caFile: daemon.caFile, ...options };
}

/** `send`'s reply, with `json` if it is that. Options: {token, headers} and `send`'s; an undefined header is left out. */
export async function post(daemon, request, options) {
  const reply = await send(daemon.url, requestOptions(daemon, request, options));
  return { ...reply, json: reply.headers['content-type'] === 'application/json' ? JSON.parse(reply.text) : undefined };
}

/** The same, for a reply that is a stream: {headers, text(), ended, response}. */
export async function postForStream(daemon, request, options) {
  const response = await open(
    daemon.url,
    requestOptions(daemon, request, {
      ...options,
      headers: { accept: 'application/json, text/event-stream', ...options?.headers },
    }),
  );
  let text = '';
  response
    .setEncoding('utf8')
    .on('data', (chunk) => (text += chunk))
    .on('error', () => {});
  const events = () => [...text.matchAll(/^data: (.*)\n/gm)].map(([, json]) => JSON.parse(json));
  return {
    headers: response.headers,
    text: () => text,
    events,
    ended: new Promise((resolve) => response.on('close', resolve)),
    response,
  };
}

/** The JSON of a tool's successful result. */
export function resultOf({ status, text, json }) {
  assert.ok(status === 200 && !json.result.isError, text);
  return JSON.parse(json.result.content[0].text);
}

/** A bare connection: {socket, text(), until(pattern), closed}. */
export async function dial({ port }) {
  const socket = net.connect(port, '127.0.0.1').on('error', () => {});
  await once(socket, 'connect');
  let text = '';
  socket.setEncoding('latin1').on('data', (chunk) => (text += chunk));
  const until = (pattern) => eventually(() => text.match(pattern), `${pattern} from the daemon`);
  return { socket, text: () => text, until, closed: new Promise((resolve) => socket.on('close', resolve)) };
}

/** The head of a POST, with further header lines. */
export const headOf = ({ token }, ...lines) =>
  [
    'POST /mcp HTTP/1.1',
    'Host: localhost',
    `Authorization: Bearer ${token}`,
    'Content-Type: application/json',
    ...lines,
    '',
    '',
  ].join('\r\n');

export function wireOf(daemon, { message }, ...lines) {
  const body = JSON.stringify(message);
  return headOf(daemon, `Content-Length: ${body.length}`, ...lines) + body;
}

/** The two official clients on a daemon that is already running, each as {callTool(name, args, requestOptions)}. */
export async function connectBothClients(t, { url, token }) {
  const [{ Client }, { StreamableHTTPClientTransport }, v2] = await Promise.all(
    ['sdk/client/index.js', 'sdk/client/streamableHttp.js', 'client'].map(
      (name) => import(`@modelcontextprotocol/${name}`),
    ),
  );
  const identity = { name: 'tests', version: '0' };
  const [first, second] = [
    new Client(identity),
    new v2.Client(identity, { versionNegotiation: { mode: { pin: MODERN } } }),
  ];
  for (const [client, Transport] of [
    [first, StreamableHTTPClientTransport],
    [second, v2.StreamableHTTPClientTransport],
  ]) {
    t.after(() => client.close());
    await client.connect(
      new Transport(new URL(url), { requestInit: { headers: { authorization: `Bearer ${token}` } } }),
    );
  }
  return [
    { callTool: (name, args, options) => first.callTool({ name, arguments: args }, undefined, options) },
    { callTool: (name, args, options) => second.callTool({ name, arguments: args }, options) },
  ];
}

/** The value of one series at /metrics. */
export async function metric(daemon, series) {
  const { text } = await send(`${daemon.origin}/metrics`, {
    caFile: daemon.caFile,
    headers: { authorization: `Bearer ${daemon.token}` },
  });
  return Number(
    text
      .split('\n')
      .find((line) => line.startsWith(`${series} `))
      ?.slice(series.length),
  );
}

/** Runs `token create` and returns the token. */
export async function createToken(options, name, ...args) {
  const { code, stdout, stderr } = await run(['token', 'create', name, ...args], options);
  assert.equal(code, 0, stderr);
  return stdout.trim();
}

/**
 * A forge whose issues have the token that fetched them as their title. Issues from 100 up are held back until
 * `(await held(number)).release()`; its `dropped` resolves if the daemon gives up first.
 */
export async function startSlowForge(t) {
  const holds = new Map();
  const forge = await serve(({ method, path, headers, json }, response) => {
    const number = Number(path.match(/\/issues\/(\d+)$/)?.[1]);
    const release = () => replyJson(response, { number, title: headers.authorization?.split(' ')[1], state: 'open' });
    if (method === 'POST') replyJson(response, { id: 1, number: 1, ...json }, 201);
    else if (path.endsWith('/repos/acme/app')) replyJson(response, { full_name: 'acme/app', has_issues: true });
    else if (!number) replyJson(response, { message: 'not found' }, 404);
    else if (number < 100) release();
    else holds.set(number, { release, dropped: once(response, 'close') });
  });
  t.after(forge.close);
  const held = (number) => eventually(() => holds.get(number), `the request for issue ${number}`);
  return { ...forge, held, env: { FORGEJO_BASE_URL: forge.url, FORGEJO_TOKEN: 'the-operators-token' } };
}
