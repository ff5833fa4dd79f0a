// A stand-in forge on loopback that answers far faster than a real one. It runs in a thread of its own, so that a large
// reply does not hold up the driver. Any owner and repository exist.
import { once } from 'node:events';
import http from 'node:http';
import { Readable, pipeline } from 'node:stream';
import { Worker, parentPort, workerData } from 'node:worker_threads';
import { SHA, diffText, issue, pullRequest, repository, user } from './bodies.js';

const ISSUE_COUNT = 10_000_000;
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

function reply(response, body) {
  if (body[Symbol.toStringTag] === 'Generator') {
    pipeline(Readable.from(body), response, () => {});
    return;
  }
  const isText = typeof body === 'string' || Buffer.isBuffer(body);
  if (!isText) response.setHeader('content-type', 'application/json;charset=utf-8');
  response.end(isText ? body : JSON.stringify(body));
}

async function serveRoutes({ routesModule, counters }) {
  const routes = [...(routesModule ? (await import(routesModule)).routes : []), ...usualRoutes];
  const listener = async (request, response) => {
    Atomics.add(counters, 0, 1n);
    const [path, query] = request.url.split('?');
    const short = path.replace(/^\/api\/v1/, '').replace(/^\/repos\/[^/]+\/[^/]+/, '~');
    const [pattern, handler] = routes.find(([each]) => each.test(short)) ?? [];
    response.statusCode = handler ? 200 : 404;
    response.setHeader('content-type', 'text/plain; charset=utf-8');
    const body = handler
      ? await handler({ request, response, query: new URLSearchParams(query) }, ...short.match(pattern).slice(1))
      : { message: `the stand-in has no ${short}` };
    if (body !== undefined) reply(response, body);
  };
  const server = http.createServer(listener);
  server.keepAliveTimeout = 60_000;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  parentPort.postMessage(server.address().port);
}

// Not awaited: the routes' module may import this one.
if (workerData?.counters) serveRoutes(workerData);

/**
 * Returns {url, env, requests(), close()}.
 * The diff of pull request N is N bytes long, rounded up to a whole file.
 *
 * `routesModule` is the URL of a module, usually the suite's own, that exports `routes`: [[pattern, handler]], tried
 * first. A pattern sees the path without /api/v1, and with ~ for /repos/OWNER/REPO. A handler gets
 * ({request, response, query}, ...captures) and returns JSON, a string, a Buffer, a generator of either (streamed
 * with back-pressure), or nothing if it answers by itself. That module finds `upstream` in its workerData.
 */
export async function startForge({ routesModule, upstream } = {}) {
  const counters = new BigInt64Array(new SharedArrayBuffer(8));
  const worker = new Worker(new URL(import.meta.url), { workerData: { routesModule, upstream, counters } });
  const [port] = await once(worker, 'message');
  const url = `http://127.0.0.1:${port}`;
  return {
    url,
    env: { FORGEJO_BASE_URL: url, FORGEJO_TOKEN: 'benchmark-token' },
    requests: () => Number(Atomics.load(counters, 0)),
    close: () => worker.terminate(),
  };
}
