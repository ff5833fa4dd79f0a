// A stand-in forge on loopback that answers far faster than a real one. It runs in a thread of its own, so that a large
// reply does not hold up the driver. Any owner and repository exist.
import { constants } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { Readable, pipeline } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker, parentPort, workerData } from 'node:worker_threads';
import { createAuthority } from '../../tests/support/certificates.js';
import { SHA, diffText, issue, pullRequest, repository, user } from './bodies.js';

const ISSUE_COUNT = 10_000_000;
// As Gitea's own HTTPS chooses: AES-128-GCM, unless the client puts ChaCha20 first.
const CIPHER_CHOICE = {
  ciphers: 'TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256',
  secureOptions: constants.SSL_OP_PRIORITIZE_CHACHA,
};
const pages = new Map();

/** Pages differ in number alone, so each size is serialised once. */
function issuePage({ query, response }) {
  const limit = Math.min(50, Number(query.get('limit') ?? 30));
  if (!pages.has(limit))
    pages.set(limit, Buffer.from(JSON.stringify(Array.from({ length: limit }, (_, i) => issue(i + 1)))));
  response.setHeader('content-type', 'application/json;charset=utf-8').setHeader('x-total-count', ISSUE_COUNT);
  return pages.get(limit);
}

const usualRoutes = [
  [/^\/version$/, () => ({ version: '1.25.5' })],
  [
    /^\/settings\/api$/,
    () => ({
      max_response_items: 50,
      default_paging_num: 30,
      default_git_trees_per_page: 1000,
      default_max_blob_size: 10485760,
    }),
  ],
  [/^\/user$/, () => user(1)],
  [/^~$/, repository],
  [/^~\/git\/commits\/[^/]+$/, () => ({ sha: SHA })],
  [/^~\/issues$/, issuePage],
  [/^~\/issues\/(\d+)$/, (_, number) => issue(Number(number))],
  [/^~\/pulls\/(\d+)$/, (_, number) => pullRequest(Number(number))],
  [/^~\/pulls\/(\d+)\.diff$/, (_, bytes) => diffText(Number(bytes))],
];

function reply(response, body, count) {
  if (body[Symbol.toStringTag] === 'Generator') {
    pipeline(
      Readable.from(body).on('data', (piece) => count(Buffer.byteLength(piece))),
      response,
      () => {},
    );
    return;
  }
  const isText = typeof body === 'string' || Buffer.isBuffer(body);
  if (!isText) response.setHeader('content-type', 'application/json;charset=utf-8');
  const content = isText ? body : JSON.stringify(body);
  count(Buffer.byteLength(content));
  response.end(content);
}

async function serveRoutes({ routesModule, tls, delayMs, counters }) {
  const routes = [...(routesModule ? (await import(routesModule)).routes : []), ...usualRoutes];
  const listener = async (request, response) => {
    Atomics.add(counters, 0, 1n);
    if (delayMs) await sleep(delayMs);
    const [path, query] = request.url.split('?');
    const short = path.replace(/^\/api\/v1/, '').replace(/^\/repos\/[^/]+\/[^/]+/, '~');
    const [pattern, handler] = routes.find(([each]) => each.test(short)) ?? [];
    response.statusCode = handler ? 200 : 404;
    response.setHeader('content-type', 'text/plain; charset=utf-8');
    const body = handler
      ? await handler({ request, response, query: new URLSearchParams(query) }, ...short.match(pattern).slice(1))
      : { message: `the stand-in has no ${short}` };
    if (body !== undefined) reply(response, body, (bytes) => Atomics.add(counters, 1, BigInt(bytes)));
  };
  const server = tls ? https.createServer({ ...tls, ...CIPHER_CHOICE }, listener) : http.createServer(listener);
  server.keepAliveTimeout = 60_000;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  parentPort.postMessage(server.address().port);
}

// Not awaited: the routes' module may import this one.
if (workerData?.counters) serveRoutes(workerData);

/**
 * Returns {url, env, caFile, requests(), bytesSent(), close()}. `delayMs` is added to each round trip.
 * The diff of pull request N is N bytes long, rounded up to a whole file.
 *
 * `routesModule` is the URL of a module, usually the suite's own, that exports `routes`: [[pattern, handler]], tried
 * first. A pattern sees the path without /api/v1, and with ~ for /repos/OWNER/REPO. A handler gets
 * ({request, response, query}, ...captures) and returns JSON, a string, a Buffer, a generator of either (streamed
 * with back-pressure), or nothing if it answers by itself.
 */
export async function startForge({ secure = false, delayMs = 0, routesModule } = {}) {
  const { caFile, issue: certify } = secure ? createAuthority() : {};
  const { cert, key } = certify?.() ?? {};
  const counters = new BigInt64Array(new SharedArrayBuffer(16));
  const tls = secure && { cert: cert.toString(), key: key.toString() };
  const worker = new Worker(new URL(import.meta.url), { workerData: { routesModule, tls, delayMs, counters } });
  const [port] = await once(worker, 'message');
  const url = `${secure ? 'https' : 'http'}://127.0.0.1:${port}`;
  return {
    url,
    caFile,
    env: { FORGEJO_BASE_URL: url, FORGEJO_TOKEN: 'benchmark-token', ...(secure && { SSL_CERT_FILE: caFile }) },
    requests: () => Number(Atomics.load(counters, 0)),
    bytesSent: () => Number(Atomics.load(counters, 1)),
    close: () => worker.terminate(),
  };
}
