// Streamable HTTP as it is on the wire, in both eras.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { startDaemon } from '../support/daemon.js';
import { createRepository, createUser, git } from '../support/forge.js';
import { send } from '../support/http.js';
import { eventually, scratch } from '../support/programs.js';
import {
  cancellation,
  connectBothClients,
  dial,
  getIssue,
  headOf,
  legacy,
  metric,
  modern,
  post,
  postForStream,
  resultOf,
  startSlowForge,
  wireOf,
} from '../support/streamable.js';

const ping = legacy('ping');

test('each era has its status codes, and routing headers must agree with the body', async (t) => {
  const forge = await startSlowForge(t);
  const daemon = await startDaemon({ t, env: forge.env });
  const call = getIssue(modern, 1);
  const cases = [
    [modern('ping'), {}, 404, -32601],
    [legacy('no/such'), {}, 200, -32601],
    [ping, { body: '{"jsonrpc":' }, 400, -32700],
    [ping, { body: '' }, 400, -32700],
    [ping, { headers: { 'mcp-protocol-version': '2099-01-01' } }, 400, -32022],
    [call, { headers: { 'mcp-name': 'list_issues' } }, 400, -32020],
    [call, { headers: { 'mcp-name': undefined } }, 400, -32020],
    [call, { headers: { 'mcp-method': undefined } }, 400, -32020],
    [call, { headers: { 'mcp-protocol-version': undefined } }, 400, -32020],
    [call, { headers: { 'mcp-name': ['get_issue', 'list_issues'] } }, 400, -32600],
    [getIssue(legacy, 1), { headers: { 'mcp-method': 'tools/list' } }, 400, -32020],
    [ping, { headers: { 'content-type': 'text/plain' } }, 415, -32600],
    [ping, { headers: { 'content-type': undefined } }, 415, -32600],
    [ping, { headers: { 'content-encoding': 'gzip' } }, 415, -32600],
    [ping, { headers: { accept: 'text/html' } }, 406, -32600],
    [modern('subscriptions/listen'), { headers: { accept: 'application/json' } }, 406, -32600],
    [ping, { method: 'GET', body: undefined }, 405, -32600],
    [ping, { method: 'DELETE', body: undefined }, 405, -32600],
    [ping, { path: '/other' }, 404, -32600],
  ];
  for (const [request, options, ...expected] of cases) {
    const { status, json } = await post(daemon, request, options);
    assert.deepEqual([status, json.error.code], expected, JSON.stringify([request, options]));
  }
  assert.deepEqual(forge.requests, []);
  const headers = { 'mcp-name': `=?base64?${btoa('get_issue')}?=`, 'content-type': 'Application/JSON; charset=utf-8' };
  assert.equal(resultOf(await post(daemon, call, { headers })).number, 1);
  const notified = await post(daemon, { message: { jsonrpc: '2.0', method: 'notifications/initialized' } });
  assert.deepEqual([notified.status, notified.text], [202, '']);
  const batch = await post(daemon, { message: [ping.message, getIssue(legacy, 2, 2).message] });
  assert.deepEqual(
    batch.json.map(({ id }) => id),
    [1, 2],
  );
  const streamed = await post(daemon, ping, { headers: { accept: 'text/event-stream' } });
  assert.equal(streamed.text, 'event: message\ndata: {"jsonrpc":"2.0","id":1,"result":{}}\n\n');
});

test('Host and Origin must be this server, or configured', async (t) => {
  const settings = { publicNames: ['MCP.internal'], allowedOrigins: ['https://app.example.test'] };
  const daemon = await startDaemon({ t, config: { publicUrl: 'https://mcp.example.test' }, daemon: settings });
  const status = async (headers) => (await post(daemon, ping, { headers })).status;
  for (const host of ['localhost:1', '[::1]', 'mcp.example.test', 'mcp.internal:8443'])
    assert.equal(await status({ host }), 200, host);
  for (const host of ['evil.test', 'localhost.evil.test', 'evil.test@localhost', 'localhost/evil'])
    assert.equal(await status({ host }), 403, host);
  for (const origin of [daemon.origin, 'https://mcp.example.test', 'https://app.example.test'])
    assert.equal(await status({ origin }), 200, origin);
  for (const origin of ['https://evil.test', 'null', '', 'http://localhost:1', 'http://mcp.example.test'])
    assert.equal(await status({ origin }), 403, origin);
  const preflight = await send(daemon.url, { method: 'OPTIONS', headers: { origin: 'https://app.example.test' } });
  assert.deepEqual(
    [preflight.status, preflight.headers['access-control-allow-origin']],
    [204, 'https://app.example.test'],
  );
  assert.equal((await send(`${daemon.origin}/healthz`, { headers: { host: 'any.test' } })).text, '{"status":"ok"}\n');
});

test('plain curl works, and so do Expect, chunks, pipelining and HTTP/1.0', async (t) => {
  const daemon = await startDaemon({ t });
  const body = JSON.stringify(ping.message);
  for (const extra of [['-H', 'Accept:'], ['--http1.0'], ['--http2'], ['-H', 'Transfer-Encoding: chunked']]) {
    const args = [
      '-sS',
      '--noproxy',
      '*',
      ...extra,
      '-H',
      `Authorization: Bearer ${daemon.token}`,
      '-H',
      'Content-Type: application/json',
      '-d',
      body,
      daemon.url,
    ];
    assert.deepEqual(JSON.parse(execFileSync('curl', args)).result, {}, extra.join(' '));
  }
  const patient = await dial(daemon);
  patient.socket.write(headOf(daemon, `Content-Length: ${body.length}`, 'Expect: 100-continue'));
  await patient.until(/^HTTP\/1.1 100 Continue\r\n\r\n$/);
  patient.socket.write(body);
  await patient.until(/200 OK.*"result"/s);

  const unwanted = await dial(daemon);
  unwanted.socket.write(headOf({ token: 'wrong' }, 'Content-Length: 10', 'Expect: 100-continue'));
  await unwanted.until(/^HTTP\/1.1 401 .*Connection: close/s);
  unwanted.socket.destroy();

  // The body of a refused request is skipped, even if it looks like a request.
  const smuggled = wireOf(daemon, legacy('ping', {}, 'smuggled'));
  const eager = await dial(daemon);
  eager.socket.write(
    wireOf(daemon, ping) +
      headOf({ token: 'wrong' }, `Content-Length: ${smuggled.length}`) +
      smuggled +
      wireOf(daemon, legacy('ping', {}, 3), 'Connection: close'),
  );
  await eager.closed;
  assert.deepEqual(eager.text().match(/HTTP\/1.1 \d+|"id":[^,]+/g), [
    'HTTP/1.1 200',
    '"id":1',
    'HTTP/1.1 401',
    'HTTP/1.1 200',
    '"id":3',
  ]);

  for (const malformed of [
    'nonsense\r\n\r\n',
    headOf(daemon, 'Content-Length: 2', 'Transfer-Encoding: chunked'),
    'GET /mcp HTTP/1.1\r\n\r\n',
  ]) {
    const client = await dial(daemon);
    client.socket.write(malformed);
    await client.until(/^HTTP\/1.1 400 /);
    client.socket.destroy();
  }
});

test('a long call becomes a stream with keep-alives, for a client that asks for streams', async (t) => {
  const forge = await startSlowForge(t);
  const daemon = await startDaemon({ t, env: forge.env, limits: { keepAliveSeconds: 1 } });
  const plain = post(daemon, getIssue(modern, 100));
  const stream = await postForStream(daemon, getIssue(modern, 101));
  assert.deepEqual([stream.headers['content-type'], stream.headers['x-accel-buffering']], ['text/event-stream', 'no']);
  await eventually(() => stream.text().startsWith(': keep-alive\n\n: keep-alive\n\n'), 'two keep-alives');
  for (const number of [100, 101]) (await forge.held(number)).release();
  await stream.ended;
  assert.match(stream.events()[0].result.content[0].text, /"number":101/);
  assert.equal(resultOf(await plain).number, 100);
});

test('both official clients get progress while a call runs, and can cancel it', async (t) => {
  const user = await createUser();
  const repository = await createRepository(user, { auto_init: true });
  const sha = (await repository.api('GET', '/branches/main')).commit.id;
  await repository.api('POST', `/statuses/${sha}`, { context: 'build', state: 'pending' });
  const daemon = await startDaemon({ t, env: user.env });
  for (const [i, { callTool }] of (await connectBothClients(t, daemon)).entries()) {
    const giveUp = new AbortController();
    const messages = [];
    const onprogress = ({ message }) => messages.push(message) && giveUp.abort();
    await assert.rejects(
      callTool('build_watch', { repo: repository.fullName, ref: 'main' }, { onprogress, signal: giveUp.signal }),
    );
    assert.match(messages[0], /0 of 1 checks/);
    await eventually(
      async () =>
        (await metric(daemon, 'forgejo_mcp_tool_calls_total{tool="build_watch",outcome="cancelled"}')) === i + 1,
      'the cancellation',
    );
  }
});

test('a subscription stays open as a stream, until SIGTERM ends it in good order', async (t) => {
  const cwd = scratch();
  const daemon = await startDaemon({ t, cwd });
  const stream = await postForStream(
    daemon,
    modern('subscriptions/listen', { notifications: { toolsListChanged: true } }, 9),
  );
  await post(daemon, modern('tools/list'));
  git(cwd, 'init', '-q');
  await eventually(() => stream.text().includes('tools/list_changed'), 'the change');
  await daemon.stop();
  await stream.ended;
  assert.ok(stream.response.complete);
  assert.equal(stream.events()[0].method, 'notifications/subscriptions/acknowledged');
  assert.deepEqual([stream.events().at(-1).id, stream.events().at(-1).result.resultType], [9, 'complete']);
});

test('closing the connection cancels a modern call, but a handshake-era call needs its notification', async (t) => {
  const forge = await startSlowForge(t);
  const daemon = await startDaemon({ t, env: forge.env });
  const session = (await post(daemon, legacy('initialize', { protocolVersion: '2025-11-25' }))).headers[
    'mcp-session-id'
  ];
  assert.match(session, /^[0-9a-f]{32}$/);
  const headers = { 'mcp-session-id': session };
  const leaving = new AbortController();
  const gone = [getIssue(modern, 100), getIssue(legacy, 101, 'a'), getIssue(legacy, 102, 'b')].map((call) =>
    assert.rejects(post(daemon, call, { headers, signal: leaving.signal })),
  );
  const [first, second, third] = await Promise.all([100, 101, 102].map(forge.held));
  leaving.abort();
  await Promise.all([...gone, first.dropped]);
  await eventually(
    async () => (await metric(daemon, 'forgejo_mcp_http_connections')) === 1,
    'the connections to close',
  );
  assert.equal(await metric(daemon, 'forgejo_mcp_messages_in_flight'), 2);
  const held = await metric(daemon, 'forgejo_mcp_http_buffered_bytes');
  assert.ok(held > 2 * JSON.stringify(getIssue(legacy, 101, 'a').message).length);
  assert.equal((await post(daemon, cancellation('a'), { headers })).status, 202);
  await second.dropped;
  assert.equal(await metric(daemon, 'forgejo_mcp_http_buffered_bytes'), held / 2);
  third.release();
  await eventually(
    async () => (await metric(daemon, 'forgejo_mcp_tool_calls_total{tool="get_issue",outcome="ok"}')) === 1,
    'the third call to end',
  );
  assert.equal(await metric(daemon, 'forgejo_mcp_tool_calls_total{tool="get_issue",outcome="cancelled"}'), 2);
  assert.equal(await metric(daemon, 'forgejo_mcp_http_buffered_bytes'), 0);
});
