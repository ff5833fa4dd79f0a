// How requests reach a forge: connections, bodies, redirects, retries and time-outs.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { replyJson } from '../support/http.js';
import { eventually } from '../support/programs.js';
import {
  ISSUE,
  READ,
  TOKEN,
  cancellation,
  closedPort,
  heldReplies,
  replyIssue,
  serveFor,
  startAgainst,
  startRpc,
  toolCall,
} from '../support/rpc.js';

const POOL_CAP = 32;
const BODY = JSON.stringify(ISSUE);
const sockets = (forge) => new Set(forge.requests.map((request) => request.socket)).size;

/** A forge that answers with each of `handlers` in turn, then with the last for ever, and a server that uses it. */
async function scripted(t, handlers, connection, options) {
  const forge = await serveFor(t, (...exchange) =>
    handlers[Math.min(forge.requests.length, handlers.length) - 1](...exchange),
  );
  return { forge, rpc: startAgainst(t, forge.url, connection, options) };
}

const status = (code, headers) => (request, response) => replyJson(response, { message: 'Not now' }, code, headers);
const redirect = (code, location) => (request, response) => response.writeHead(code, { location }).end('Moved');
const bytes =
  (text) =>
  ({ socket }) =>
    socket.end(text);
const reset = ({ socket }) => socket.resetAndDestroy();
const hang = () => {};
const encoded =
  (body, encoding = 'gzip') =>
  (request, response) =>
    response.writeHead(200, { 'content-encoding': encoding }).end(body);

describe('connections', { concurrency: true }, () => {
  test('a request carries the token, the configured headers and the base path', async (t) => {
    const forge = await serveFor(t);
    await startAgainst(t, `${forge.url}/git`, { headers: { 'X-Gate': 'open sesame' } }).read();
    const [{ url, headers }] = forge.requests;
    assert.equal(url, '/git/api/v1/repos/acme/app/issues/7');
    assert.deepEqual(
      [headers.authorization, headers['x-gate'], headers.host],
      [`token ${TOKEN}`, 'open sesame', `127.0.0.1:${forge.port}`],
    );
  });

  test('a name is resolved, and IPv6 works', async (t) => {
    await startAgainst(t, `http://localhost:${(await serveFor(t)).port}`).read();
    const v6 = await serveFor(t, replyIssue, { host: '::1' }).catch(() => t.diagnostic('no IPv6 on loopback'));
    if (!v6) return;
    await startAgainst(t, v6.url).read();
    assert.equal(v6.requests[0].headers.host, `[::1]:${v6.port}`);
  });

  test('a closed port is named', async (t) => {
    const port = await closedPort(t);
    const rpc = startAgainst(t, `http://127.0.0.1:${port}`);
    for (const failure of await Promise.all(Array.from({ length: 50 }, rpc.failRead)))
      assert.match(failure, new RegExp(`cannot connect to 127.0.0.1 port ${port}: connection refused`));
    assert.match(await rpc.failWrite(), /Nothing was changed/);
  });

  test('reads share one connection, errors included', async (t) => {
    const { forge, rpc } = await scripted(t, [replyIssue, status(422), replyIssue]);
    await rpc.read();
    await rpc.failRead();
    await rpc.read();
    assert.equal(sockets(forge), 1);
  });

  test('calls beyond the cap wait for a connection', async (t) => {
    const { handler, release } = heldReplies();
    const { forge, rpc } = await scripted(t, [handler]);
    const reads = Array.from({ length: 100 }, rpc.read);
    await eventually(() => forge.requests.length >= POOL_CAP);
    await rpc.request('ping');
    release();
    await Promise.all(reads);
    assert.deepEqual([forge.requests.length, sockets(forge)], [100, POOL_CAP]);
  });

  test('a write does not take a connection that has sat idle', async (t) => {
    const { forge, rpc } = await scripted(t, [replyIssue]);
    await rpc.read();
    await sleep(1000); // The idleness under test.
    await rpc.write();
    assert.equal(sockets(forge), 2);
  });

  test('a forge that hangs with a full pool does not delay another', async (t) => {
    const [stuck, well] = [await serveFor(t, hang), await serveFor(t)];
    const rpc = startRpc(t, {
      config: { connections: { stuck: { baseUrl: stuck.url, timeoutSeconds: 600 }, well: { baseUrl: well.url } } },
    });
    const ids = Array.from({ length: 100 }, (_, id) => id);
    for (const id of ids) rpc.send(toolCall(id, 'get_issue', READ));
    await eventually(() => stuck.requests.length === POOL_CAP);
    assert.equal((await rpc.call('get_issue', { ...READ, connection: 'well' })).title, ISSUE.title);
    assert.equal(rpc.lines.length, 1);
    for (const requestId of ids) rpc.send(cancellation(requestId));
  });

  test('silence times out, and is not retried', async (t) => {
    const { forge, rpc } = await scripted(t, [hang], { timeoutSeconds: 1 });
    const [read, write] = await Promise.all([rpc.failRead(), rpc.failWrite()]);
    assert.match(read, /sent nothing for 1 s.*Try again/);
    assert.match(write, /sent nothing for 1 s.*outcome is unknown/);
    assert.equal(forge.requests.length, 2);
  });

  test('the time-out counts silence, not the whole reply', async (t) => {
    const trickle = async (request, response) => {
      for (let i = 0; i < 25; i++) await sleep(100, response.write(' '));
      response.end(BODY);
    };
    await (await scripted(t, [trickle], { timeoutSeconds: 2 })).rpc.read();
  });
});

describe('bodies', { concurrency: true }, () => {
  const zipped = gzipSync(BODY);
  const inChunks = (body, headers) => (request, response) => {
    response.writeHead(200, headers);
    for (const byte of Buffer.from(body)) response.write(Buffer.of(byte));
    response.end();
  };
  const good = {
    'a chunk for each byte': inChunks(BODY),
    gzip: encoded(zipped),
    'gzip with a chunk for each byte': inChunks(zipped, { 'content-encoding': 'gzip' }),
    'gzip that inflates a thousandfold': encoded(
      gzipSync(JSON.stringify({ ignored: Array(20_000).fill('x'.repeat(500)), ...ISSUE })),
    ),
    'two gzip members': encoded(Buffer.concat([gzipSync(BODY.slice(0, 9)), gzipSync(BODY.slice(9))])),
    'a body that ends with the connection': bytes(`HTTP/1.0 200 OK\r\n\r\n${BODY}`),
    'an interim reply first': bytes(
      `HTTP/1.1 103 Early Hints\r\nContent-Type: text/html\r\nContent-Encoding: br\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: ${BODY.length}\r\n\r\n${BODY}`,
    ),
  };
  const bad = {
    'corrupt gzip': [encoded(Buffer.concat([zipped.subarray(0, -8), Buffer.alloc(8)])), /gzip data is corrupt/],
    'gzip without its end': [encoded(zipped.subarray(0, -4)), /gzip data was cut off/],
    'another compression': [encoded(BODY, 'br'), /something other than gzip/],
    'a login page': [
      (request, response) => response.writeHead(200, { 'content-type': 'text/html' }).end('<html>'),
      /an HTML page.*login page/,
    ],
    'half a document': [(request, response) => response.end(BODY.slice(0, -1)), /not the expected JSON/],
    'an empty body': [(request, response) => response.end(), /not the expected JSON/],
    'a list for an object': [(request, response) => response.end('[]'), /not an object/],
    'another protocol': [bytes('SSH-2.0-OpenSSH_9.2\r\n'), /not valid HTTP/],
    'endless headers': [
      bytes(`HTTP/1.1 200 OK\r\n${'X-Filler: 0123456789\r\n'.repeat(5000)}`),
      /headers exceed 64 KiB/,
    ],
  };

  test('every way of framing gives the same result', async (t) => {
    const { forge, rpc } = await scripted(t, Object.values(good));
    for (const name of Object.keys(good)) await assert.doesNotReject(rpc.read, name);
    assert.equal(forge.requests[0].headers['accept-encoding'], 'gzip');
  });

  test('a damaged reply is an error that names the damage, and the next call works', async (t) => {
    const { rpc } = await scripted(t, [...Object.values(bad).map(([handler]) => handler), replyIssue]);
    for (const [name, [, explanation]] of Object.entries(bad)) assert.match(await rpc.failRead(), explanation, name);
    await rpc.read();
  });
});

describe('retries', { concurrency: true }, () => {
  const cutOff = bytes(`HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n{"title":"half of another`);
  const faults = {
    429: status(429),
    502: status(502),
    503: status(503),
    504: status(504),
    'a reset': reset,
    'a close': bytes(''),
    'a reply that is cut off': cutOff,
  };

  for (const [name, fault] of Object.entries(faults)) {
    test(`after ${name}, a read is repeated and a write is not`, async (t) => {
      const { forge, rpc } = await scripted(t, [fault, replyIssue, fault]);
      await rpc.read();
      assert.match(await rpc.failWrite(), name === '429' ? /rate limit/ : /outcome is unknown/);
      assert.deepEqual(
        forge.requests.map((request) => request.method),
        ['GET', 'GET', 'POST'],
      );
    });
  }

  test('a list that is cut off and read again holds each row once', async (t) => {
    const rows = JSON.stringify([1, 2, 3].map((number) => ({ ...ISSUE, number })));
    const head = `HTTP/1.1 200 OK\r\nX-Total-Count: 3\r\nContent-Length: ${rows.length}\r\n\r\n`;
    const { rpc } = await scripted(t, [bytes(head + rows.slice(0, -20)), bytes(head + rows)]);
    assert.deepEqual(
      (await rpc.call('list_issues', { repo: READ.repo })).items.map((row) => row.number),
      [1, 2, 3],
    );
  });

  test('retries end', async (t) => {
    const { forge, rpc } = await scripted(t, [status(503)]);
    assert.match(await rpc.failRead(), /HTTP 503.*Not now.*try again later/);
    assert.equal(forge.requests.length, 4);
  });

  test('a 500 is not retried', async (t) => {
    const { forge, rpc } = await scripted(t, [status(500)]);
    assert.match(await rpc.failRead(), /HTTP 500/);
    assert.equal(forge.requests.length, 1);
  });

  test('a short Retry-After is waited out, and a long one is reported', async (t) => {
    const { forge, rpc } = await scripted(t, [
      status(429, { 'retry-after': 1 }),
      replyIssue,
      status(429, { 'retry-after': 3600 }),
    ]);
    const started = performance.now();
    await rpc.read();
    assert.ok(performance.now() - started > 950);
    assert.match(await rpc.failRead(), /try again in 3600 s/);
    assert.equal(forge.requests.length, 3);
  });
});

describe('redirects', { concurrency: true }, () => {
  test('within the origin, they keep the method, the body and the token', async (t) => {
    const codes = [301, 302, 307, 308];
    const { forge, rpc } = await scripted(t, [
      ...codes.map((code) => redirect(code, `../${code}/comments`)),
      replyIssue,
    ]);
    await rpc.write();
    assert.equal(forge.requests.at(-1).url, '/api/v1/repos/acme/app/issues/308/comments');
    for (const { method, json, headers } of forge.requests)
      assert.deepEqual([method, json, headers.authorization], ['POST', { body: 'Once only' }, `token ${TOKEN}`]);
  });

  test('a read follows to another origin without credentials, and a write does not follow', async (t) => {
    const other = await serveFor(t);
    const { rpc } = await scripted(t, [redirect(307, `${other.url}/blob?signature=abc`)], {
      headers: { 'X-Gate': 'open sesame' },
    });
    await rpc.read();
    assert.match(await rpc.failWrite(), /not sent to another origin.*Nothing was changed/);
    assert.deepEqual(
      other.requests.map((request) => request.url),
      ['/blob?signature=abc'],
    );
    assert.doesNotMatch(JSON.stringify(other.requests[0].headers), new RegExp(`${TOKEN}|sesame`));
  });

  test('another origin cannot send a request back home with the token', async (t) => {
    const other = await serveFor(t, (...exchange) =>
      redirect(302, `${forge.url}/api/v1/repos/acme/app/issues/8`)(...exchange),
    );
    const { forge, rpc } = await scripted(t, [redirect(302, other.url), replyIssue]);
    await rpc.read();
    assert.deepEqual(
      forge.requests.map((request) => request.headers.authorization),
      [`token ${TOKEN}`, undefined],
    );
  });

  test('a write that is answered with 303 is not sent again', async (t) => {
    const { forge, rpc } = await scripted(t, [redirect(303, '/done')]);
    assert.match(await rpc.failWrite(), /outcome is unknown/);
    assert.equal(forge.requests.length, 1);
  });

  test('another scheme and a loop are refused', async (t) => {
    const { forge, rpc } = await scripted(t, [redirect(302, 'about:blank'), redirect(302, '7')]);
    assert.match(await rpc.failRead(), /did not lead to an http or https URL/);
    assert.match(await rpc.failRead(), /too many redirects/);
    assert.equal(forge.requests.length, 7);
  });
});

test('a large write arrives whole, and one that is refused early does not spoil the next', async (t) => {
  const body = Array.from({ length: 1 << 20 }, (_, n) => n).join();
  const received = [];
  const forge = http.createServer(async (request, response) => {
    if (received.push('') === 1) return replyJson(response, { message: 'That is too much' }, 413);
    received[1] = (await json(request)).body;
    replyIssue(request, response);
  });
  await once(forge.listen(0, '127.0.0.1'), 'listening');
  t.after(() => forge.close());
  const rpc = startAgainst(t, `http://127.0.0.1:${forge.address().port}`);
  assert.match(await rpc.fail('create_issue_comment', { ...READ, body }), /413|too much/);
  await rpc.call('create_issue_comment', { ...READ, body });
  assert.ok(received[1] === body, 'the body was changed');
});

test('a token that the forge quotes reaches neither an error nor the log', async (t) => {
  const quote = (code, wrap) => (request, response) =>
    response
      .writeHead(code)
      .end(wrap(`bad credentials: ${request.headers.authorization}, gate ${request.headers['x-gate']}`));
  const handlers = [
    quote(401, (message) => JSON.stringify({ message })),
    quote(400, String),
    quote(400, (text) => `${'word '.repeat(113)}${text}`),
  ];
  const { rpc } = await scripted(
    t,
    handlers,
    { headers: { 'X-Gate': 'open-sesame' } },
    { args: ['--log-level', 'debug'] },
  );
  assert.match(await rpc.failRead(), /HTTP 401.*token \[redacted\], gate \[redacted\].*configure a new one/);
  assert.match(await rpc.failRead(), /token \[redacted\]/);
  assert.match(await rpc.failRead(), /word \w+ credentials: token \.\.\./);
  await rpc.end();
  assert.match(rpc.log(), /GET 127/);
  assert.doesNotMatch(rpc.log() + rpc.lines, /token-0|sesame/);
});
