// Small HTTP pieces for tests, all on loopback.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { buffer } from 'node:stream/consumers';
import { standInRecorder } from './request-log.js';

export async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Starts a request and resolves to the response stream. `path`, if given, is sent exactly as it is. */
export function open(url, { body, caFile, ...options } = {}) {
  return new Promise((resolve, reject) => {
    const transport = url.startsWith('https') ? https : http;
    transport
      .request(url, { agent: false, ca: caFile && fs.readFileSync(caFile), ...options }, resolve)
      .on('error', reject)
      .end(body);
  });
}

/** One whole request: {status, headers, body, text}. Redirects are not followed. */
export async function send(url, options) {
  const response = await open(url, options);
  const body = await buffer(response);
  return { status: response.statusCode, headers: response.headers, body, text: body.toString() };
}

export function replyJson(response, value, status = 200, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value));
}

/**
 * A server that records its requests as {method, url, path, query, headers, body, json} and passes each to
 * `handler(request, response)`. `tls` holds https.createServer's options. It never keeps the process alive.
 */
export async function serve(handler, { tls, host = '127.0.0.1', requestLog = process.env.TEST_REQUEST_LOG } = {}) {
  const requests = [];
  const recorder = standInRecorder(requestLog);
  const listener = async (incoming, response) => {
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const { method, url, headers, socket } = incoming;
    const [path, query] = url.split('?');
    const json = body.length > 0 && headers['content-type']?.includes('json') ? JSON.parse(body) : undefined;
    requests.push({ method, url, path, query: new URLSearchParams(query), headers, body, json, socket });
    recorder.record(requests.at(-1), response);
    await handler(requests.at(-1), response);
  };
  const server = tls ? https.createServer(tls, listener) : http.createServer(listener);
  server.on('connection', (socket) => socket.unref());
  await once(server.listen(0, host).unref(), 'listening');
  const { port } = server.address();
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  return {
    url: `${tls ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}:${port}`,
    port,
    requests,
    recorder,
    server,
    close,
  };
}

/**
 * A recording proxy in front of a forge. Set `intercept` to a function (request, response, forward) to answer in its
 * place; `forward()` passes the request on.
 */
export async function proxyTo({ url, caFile }) {
  const proxy = await serve(async (request, response) => {
    const forward = async () => {
      const { method, headers, body } = request;
      const agent = proxy.recorder.leaveToForge(request) ? {} : { 'user-agent': 'stand-in' };
      const upstream = await open(url, {
        method,
        path: request.url,
        headers: { ...headers, ...agent, host: new URL(url).host },
        body,
        caFile,
      });
      response.writeHead(upstream.statusCode, { ...upstream.headers, connection: 'keep-alive' });
      response.on('close', () => upstream.destroy());
      upstream.on('error', () => response.destroy()).pipe(response);
    };
    await (proxy.intercept ? proxy.intercept(request, response, forward) : forward());
  });
  return proxy;
}
