// Records the requests that the program sends to forges, real or stand-in, as one line of JSON each.
// tests/run.js checks them against the API descriptions: see request-check.js.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import { Duplex } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import tls from 'node:tls';

const KEPT_CHARACTERS = 100;

const isFromProgram = ({ headers }) => /^forgejo-mcp\b/.test(headers['user-agent'] ?? '');

function summarize({ method, url, headers }, body) {
  const shorten = (_, value) => (typeof value === 'string' ? value.slice(0, KEPT_CHARACTERS) : value);
  const isJson = body.length > 0 && headers['content-type']?.includes('json');
  return { method, url, json: isJson ? JSON.parse(body, shorten) : undefined };
}

const append = (file, entry) => fs.appendFileSync(file, `${JSON.stringify(entry)}\n`);

/** The entries of a log, from the byte `start` on. */
export const readRequests = (file, start = 0) =>
  fs
    .readFileSync(file)
    .toString('utf8', start)
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

/**
 * Returns a listening server that passes bytes to and from the forge at `port` unchanged, so that the program still
 * meets the forge's own HTTP, and parses a copy of what clients send. With `caFile`, both sides use TLS.
 */
export async function recordInFrontOf({ port, caFile, keyFile }, file) {
  fs.writeFileSync(file, '');
  const parser = http.createServer({ maxHeaderSize: 1 << 20 }, async (request, response) => {
    if (isFromProgram(request)) {
      const body = await buffer(request).catch(() => undefined);
      if (body) append(file, summarize(request, body));
    }
    response.end();
  });
  const cert = caFile && fs.readFileSync(caFile);
  const socketOptions = { allowHalfOpen: true, noDelay: true };
  const relay = (client) => {
    const forge = (cert ? tls : net).connect({ host: '127.0.0.1', port, ca: cert, ...socketOptions }).setNoDelay();
    const copy = new Duplex({ read() {}, write: (_chunk, _encoding, done) => done() });
    parser.emit('connection', copy);
    client.on('data', (chunk) => copy.destroyed || copy.push(chunk)).on('close', () => copy.push(null));
    client.on('error', () => forge.destroy()).pipe(forge);
    forge.on('error', () => client.destroy()).pipe(client);
  };
  const server = cert
    ? tls.createServer({ cert, key: fs.readFileSync(keyFile), ...socketOptions }, relay)
    : net.createServer(socketOptions, relay);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

/**
 * Records for one stand-in, under the version that it last gave at /api/v1/version. Requests wait until it has given
 * one, so a server that plays no Gitea or Forgejo leaves nothing. Returns {record, leaveToForge}.
 */
export function standInRecorder(file) {
  const waiting = new Map();
  const recorder = {
    /** Forgets a request that a proxy passes on, unless the proxy plays another version than the forge behind it. */
    leaveToForge(request) {
      if (recorder.version) return false;
      waiting.delete(request);
      return true;
    },
    record(request, response) {
      if (!file || !isFromProgram(request) || !request.path.includes('/api/v1/')) return;
      if (request.path.endsWith('/api/v1/version')) {
        const end = response.end.bind(response);
        response.end = (text, ...rest) => {
          recorder.version = String(text).match(/^\{"version":"([^"]+)"/)?.[1];
          flush();
          return end(text, ...rest);
        };
        return;
      }
      waiting.set(request, summarize(request, request.body));
      flush();
    },
  };
  function flush() {
    if (!recorder.version) return;
    for (const entry of waiting.values()) append(file, { ...entry, version: recorder.version });
    waiting.clear();
  }
  return recorder;
}
