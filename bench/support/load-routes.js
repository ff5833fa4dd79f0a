// The forge of the load suite. What is too large to make on a real forge in good time is made up here. Other reads go to
// the real forge once and are then answered from memory, so that the forge does not compete with the daemon for cores.
import { pipeline } from 'node:stream/promises';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { workerData } from 'node:worker_threads';
import { gzipSync } from 'node:zlib';
import { send } from '../../tests/support/http.js';
import { PROSE, SHA, codeLines, issue, user } from './bodies.js';
import { range } from './measure.js';

export const WRITE_HOLD_MS = 2000;
export const REVIEW_HOLD_MS = 100;
/** Pull requests, by the comments in each of their 100 reviews. */
export const PULLS = { fewComments: 1, manyComments: 2 };
/** Commits that only this module has. */
export const COMMITS = { longMessage: 'a'.repeat(40), manyFiles: 'b'.repeat(40), hugeArchive: 'c'.repeat(40) };
const REVIEWS = 100;
const TIME = '2026-03-04T05:06:07Z';

const made = new Map();
const onlyOnce = (key, make) => (made.has(key) ? made : made.set(key, make())).get(key);

function asJson({ request, response }, make) {
  response.setHeader('content-type', 'application/json');
  return onlyOnce(request.url, () => Buffer.from(JSON.stringify(make())));
}

function reviews(context, pull) {
  const limit = Math.min(50, Number(context.query.get('limit') ?? 30));
  const first = (Number(context.query.get('page') ?? 1) - 1) * limit;
  const comments_count = Number(pull) === PULLS.manyComments ? 100 : 1;
  const review = (n) => ({ id: n + 1, user: user(2), state: 'COMMENT', comments_count, submitted_at: TIME });
  context.response.setHeader('x-total-count', REVIEWS);
  return asJson(context, () =>
    range(REVIEWS)
      .slice(first, first + limit)
      .map(review),
  );
}

async function reviewComments(context, pull, review) {
  const many = Number(pull) === PULLS.manyComments;
  if (!many) await sleep(REVIEW_HOLD_MS);
  return asJson(context, () =>
    range(many ? 100 : 1).map((n) => ({
      id: review * 100 + n,
      pull_request_review_id: Number(review),
      user: user(2),
      path: `src/file${review}.c`,
      position: n + 1,
      body: 'Why this?',
      diff_hunk: `@@ -0,0 +${n + 1} @@\n+line`,
      created_at: TIME,
    })),
  );
}

const fileCount = (sha) => (sha === COMMITS.manyFiles ? 112_000 : 1000);
const filePath = (n) => `vendor/package${n % 997}/source/generated/file${n}.c`;

const commit = (context, sha) =>
  asJson(context, () => ({
    sha,
    commit: { message: PROSE.repeat(sha === COMMITS.longMessage ? 120 : 1), author: { name: 'Bench', date: TIME } },
    parents: [{ sha: SHA }],
    files:
      context.query.get('files') === 'false'
        ? null
        : range(fileCount(sha)).map((n) => ({ filename: filePath(n), status: 'added' })),
  }));

function commitDiff(_, sha) {
  const added = (name) =>
    `diff --git a/${name} b/${name}\nnew file mode 100644\n--- /dev/null\n+++ b/${name}\n@@ -0,0 +1 @@\n+line\n`;
  return onlyOnce(`${sha}.diff`, () => Buffer.from(range(fileCount(sha)).map(filePath).map(added).join('')));
}

function tarHeader(name, size) {
  const header = Buffer.alloc(512);
  header.write(name);
  header.write('0000644', 100);
  header.write(size.toString(8).padStart(11, '0'), 124);
  header.write(`        ${name.endsWith('/') ? 5 : 0}`, 148);
  header.write('ustar\x0000', 257);
  header.write(
    `${header
      .reduce((sum, byte) => sum + byte)
      .toString(8)
      .padStart(6, '0')}\0`,
    148,
  );
  return header;
}

const [ARCHIVED_FILES, ARCHIVED_BYTES] = [360, 512 * 1024];
let downloads = 0;

function hugeTree() {
  const entry = (n) => ({ path: `file${n}.c`, mode: '100644', type: 'blob', size: ARCHIVED_BYTES, sha: SHA });
  return { sha: SHA, tree: range(ARCHIVED_FILES).map(entry), truncated: false, total_count: ARCHIVED_FILES };
}

/** Members of a gzip file follow one another, so the content is compressed only once. */
function hugeArchive() {
  downloads++;
  return onlyOnce('archive', () => {
    const content = gzipSync(Buffer.alloc(ARCHIVED_BYTES, codeLines(8000)));
    const members = range(ARCHIVED_FILES).flatMap((n) => [
      gzipSync(tarHeader(`app/file${n}.c`, ARCHIVED_BYTES)),
      content,
    ]);
    return Buffer.concat([gzipSync(tarHeader('app/', 0)), ...members, gzipSync(Buffer.alloc(1024))]);
  });
}

/**
 * A real forge serves a small request beside large ones. This one has a single thread, so it moves only one slice of
 * one large body in each turn. Otherwise the small caller would wait here, and the daemon be blamed.
 */
const SLICE_BYTES = 256 * 1024;
let lastTurn = Promise.resolve();
const nextTurn = () => (lastTurn = lastTurn.then(() => setImmediate()));

async function* inTurns(body) {
  for (let at = 0; at < body.length; at += SLICE_BYTES) {
    await nextTurn();
    yield body.subarray(at, at + SLICE_BYTES);
  }
}

async function receive(request) {
  const pieces = request[Symbol.asyncIterator]();
  while (!(await pieces.next()).done) await nextTurn();
}

/** The daemon drops the connection of a download that has to wait. */
const sendInTurns = (response, body) => pipeline(inTurns(body), response).catch(() => {});

async function passOn({ request, response }) {
  if (request.method !== 'GET') {
    await Promise.all([receive(request).catch(() => {}), sleep(WRITE_HOLD_MS)]);
    response.statusCode = 201;
    // The forge repeats the content of each file that it has written.
    const file = () => ({ path: 'large.c', sha: SHA, content: Buffer.alloc(7_500_000, PROSE).toString('base64') });
    const written = asJson({ request, response }, () => ({ commit: { sha: SHA, parents: [] }, files: [file()] }));
    return sendInTurns(response, written);
  }
  const { authorization } = request.headers;
  const reply = await onlyOnce(request.url, () =>
    send(workerData.upstream + request.url, { headers: { authorization } }),
  );
  return sendInTurns(response.writeHead(reply.status, reply.headers), reply.body);
}

const ownCommit = `(${Object.values(COMMITS).join('|')})`;
export const routes = [
  [/^\/downloads$/, () => ({ downloads })],
  [/^~\/issues\/(\d+)$/, (_, number) => issue(Number(number))],
  [/^~\/pulls\/(\d+)\/reviews$/, reviews],
  [/^~\/pulls\/(\d+)\/reviews\/(\d+)\/comments$/, reviewComments],
  [new RegExp(`^~/git/commits/${ownCommit}$`), commit],
  [new RegExp(`^~/git/commits/${ownCommit}\\.diff$`), commitDiff],
  [new RegExp(`^~/archive/${COMMITS.hugeArchive}`), hugeArchive],
  [new RegExp(`^~/git/trees/${COMMITS.hugeArchive}`), hugeTree],
  [/./, passOn],
];
