// Rates, caps and deadlines.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { describe, test } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import { connect } from 'node:tls';
import { createAuthority } from '../support/certificates.js';
import { startDaemon } from '../support/daemon.js';
import { eventually, scratch } from '../support/programs.js';
import {
  cancellation,
  createToken,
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
  toolCall,
  wireOf,
} from '../support/streamable.js';

const ping = legacy('ping');
const DEFAULTS = { requestsPerMinute: undefined, createRepoPerHour: undefined };

async function statuses(count, request) {
  const seen = {};
  for (let i = 0; i < count; i++) {
    const { status, headers } = await request(i);
    if (status === 429) assert.ok(headers['retry-after'] >= 1 && headers['retry-after'] <= 60);
    seen[status] = (seen[status] ?? 0) + 1;
  }
  return seen;
}

async function twoTokens(forge, ...args) {
  const env = { ...forge.env, FORGEJO_MCP_STATE_DIR: scratch() };
  return {
    env,
    alice: { token: await createToken({ env }, 'alice', ...args) },
    bob: { token: await createToken({ env }, 'bob', ...args) },
  };
}

describe('limits', { concurrency: true }, () => {
  test('120 requests a minute for each token, batches included', async (t) => {
    const { env, alice, bob } = await twoTokens({});
    const daemon = await startDaemon({ t, env, limits: DEFAULTS });
    assert.equal((await post(daemon, { message: Array(100).fill(ping.message) }, alice)).json.length, 100);
    assert.deepEqual(await statuses(22, () => post(daemon, ping, alice)), { 200: 20, 429: 2 });
    assert.equal((await post(daemon, ping, bob)).status, 200);
  });

  test('60 rejections a minute for an address, whatever it claims to forward, and valid tokens still pass', async (t) => {
    const daemon = await startDaemon({ t });
    assert.deepEqual(
      await statuses(62, (i) => post(daemon, ping, { token: 'wrong', headers: { 'x-forwarded-for': `192.0.2.${i}` } })),
      { 401: 60, 429: 2 },
    );
    assert.equal((await post(daemon, ping)).status, 200);
  });

  test('behind trusted proxies, the address is the last one that no proxy has', async (t) => {
    const daemon = await startDaemon({
      t,
      daemon: { trustedProxies: ['127.0.0.1', '10.0.0.0/9'] },
      limits: { rejectedPerMinute: 1 },
    });
    const cases = [
      ['192.0.2.1', 401],
      ['192.0.2.2', 401],
      ['198.51.100.9, 192.0.2.1, 10.127.0.1', 429],
      [['198.51.100.9', '192.0.2.2'], 429],
      ['192.0.2.1, 10.128.0.1', 401],
      ['2001:db8::1', 401],
      ['2001:db8::2', 429],
      ['junk', 401],
      [undefined, 429],
    ];
    for (const [hops, expected] of cases)
      assert.equal(
        (await post(daemon, ping, { token: 'wrong', headers: { 'x-forwarded-for': hops } })).status,
        expected,
        `${hops}`,
      );
  });

  test('5 new repositories an hour for an account', async (t) => {
    const forge = await startSlowForge(t);
    const { env, alice, bob } = await twoTokens(forge, '--scope', 'elevated');
    const daemon = await startDaemon({
      t,
      env: { ...env, FORGEJO_MCP_ELEVATED: '1', FORGEJO_MCP_ELEVATED_TOKEN: 'elevated-token' },
      limits: DEFAULTS,
    });
    const create = (caller) => post(daemon, toolCall(legacy, 'create_repo', { name: 'new' }), caller);
    for (let i = 0; i < 5; i++) resultOf(await create(alice));
    assert.match(
      (await create(alice)).json.result.content[0].text,
      /5 new repositories an hour is reached; try again in \d+ min/,
    );
    resultOf(await create(bob));
    assert.equal(forge.requests.filter(({ method }) => method === 'POST').length, 6);
  });

  test('calls in flight are capped for each caller, who can still cancel', async (t) => {
    const forge = await startSlowForge(t);
    const { env, alice, bob } = await twoTokens(forge);
    const daemon = await startDaemon({ t, env, limits: { callsInFlight: 2 } });
    alice.headers = { 'mcp-session-id': 'one' };
    assert.equal((await post(daemon, { message: Array(3).fill(ping.message) }, alice)).status, 429);
    const calls = [100, 101].map((number) => post(daemon, getIssue(legacy, number, number), alice));
    const [, second] = await Promise.all([100, 101].map(forge.held));
    assert.deepEqual(await statuses(1, () => post(daemon, ping, alice)), { 429: 1 });
    assert.equal((await post(daemon, ping, bob)).status, 200);
    await post(daemon, cancellation(100), alice);
    await calls[0];
    assert.equal((await post(daemon, ping, alice)).status, 200);
    second.release();
    resultOf(await calls[1]);
  });

  test('messages end at 16 MiB, and heads at 16 KiB', async (t) => {
    const daemon = await startDaemon({ t });
    const padded = (bytes) => JSON.stringify(ping.message).padEnd(bytes);
    assert.equal((await post(daemon, ping, { body: padded(16 << 20) })).status, 200);
    const tooLarge = padded((16 << 20) + 1);
    const cases = [
      [headOf(daemon, `Content-Length: ${tooLarge.length}`), 413],
      [`${headOf(daemon, 'Transfer-Encoding: chunked')}${tooLarge.length.toString(16)}\r\n${tooLarge}`, 413],
      [headOf(daemon, `X-Long: ${'x'.repeat(16 << 10)}`), 431],
      [`GET /${'x'.repeat(16 << 10)} HTTP/1.1\r\n`, 414],
    ];
    for (const [bytes, status] of cases) {
      const client = await dial(daemon);
      client.socket.write(bytes);
      assert.equal(Number((await client.until(/^HTTP\/1.1 (\d+)/))[1]), status);
      client.socket.destroy();
    }
  });

  test('at the cap, an idle connection gives way, and a working one does not', async (t) => {
    const forge = await startSlowForge(t);
    const daemon = await startDaemon({ t, env: forge.env, limits: { connections: 2 } });
    const idle = await dial(daemon);
    const calls = [];
    for (const number of [100, 101]) {
      calls.push(post(daemon, getIssue(legacy, number)));
      await forge.held(number);
    }
    await idle.closed;
    const { status, headers } = await post(daemon, ping);
    assert.deepEqual([status, headers['retry-after']], [503, '1']);
    for (const number of [100, 101]) (await forge.held(number)).release();
    (await Promise.all(calls)).forEach(resultOf);
  });

  test('buffered bytes are capped over all connections, and given back', async (t) => {
    const daemon = await startDaemon({ t, limits: { bufferedBytes: 300000 } });
    const body = JSON.stringify(ping.message).padEnd(200000);
    const first = await dial(daemon);
    first.socket.write(headOf(daemon, 'Content-Length: 200001') + body);
    await eventually(
      async () => (await metric(daemon, 'forgejo_mcp_http_buffered_bytes')) === body.length,
      'the body to arrive',
    );
    assert.equal((await post(daemon, ping, { body })).status, 503);
    first.socket.write(' ');
    await first.until(/^HTTP\/1.1 200/);
    assert.equal((await post(daemon, ping, { body })).status, 200);
    assert.equal(await metric(daemon, 'forgejo_mcp_http_buffered_bytes'), 0);
  });

  test('a small message of many values counts as what it takes once parsed', async (t) => {
    const daemon = await startDaemon({ t, limits: { bufferedBytes: 1000000 } });
    const listening = await postForStream(
      daemon,
      modern('subscriptions/listen', { notifications: {}, padding: Array(20000).fill(0) }),
    );
    assert.equal((await post(daemon, ping)).status, 503);
    listening.response.destroy();
    await eventually(async () => (await post(daemon, ping)).status === 200, 'the room to be given back');
    assert.equal(await metric(daemon, 'forgejo_mcp_http_buffered_bytes'), 0);
  });

  test("one caller's running calls cannot take all of the room", async (t) => {
    const { env, alice, bob } = await twoTokens({});
    const daemon = await startDaemon({ t, env, limits: { bufferedBytes: 1000000 } });
    await postForStream(
      daemon,
      modern('subscriptions/listen', { notifications: {}, padding: 'x'.repeat(600000) }),
      alice,
    );
    const status = async (request, caller) => (await post(daemon, request, caller)).status;
    assert.deepEqual(
      [await status(ping, alice), await status(cancellation(9), alice), await status(ping, bob)],
      [429, 202, 200],
    );
  });

  test('large bodies leave the last sixteenth of the room to small ones', async (t) => {
    const { env, alice, bob } = await twoTokens({});
    const daemon = await startDaemon({ t, env, limits: { bufferedBytes: 1600000 } });
    const status = async (bytes) =>
      (await post(daemon, legacy('ping', { _meta: { padding: 'x'.repeat(bytes) } }), bob)).status;
    const { socket } = await dial(daemon);
    socket.write(headOf(alice, 'Content-Length: 2000000') + ' '.repeat(1460000));
    await eventually(async () => (await metric(daemon, 'forgejo_mcp_http_buffered_bytes')) >= 1460000);
    assert.deepEqual([await status(100000), await status(60000)], [503, 200]);
    socket.destroy();
  });

  test("one caller's long messages are refused by their heads once they would take too much", async (t) => {
    const { env, alice, bob } = await twoTokens({});
    const daemon = await startDaemon({ t, env, limits: { bufferedBytes: 4000000 } });
    const announce = async (caller) => {
      const client = await dial(daemon);
      client.socket.write(headOf(caller, 'Content-Length: 1200000', 'Expect: 100-continue'));
      return { ...client, status: (await client.until(/^HTTP\/1.1 (\d+)/))[1] };
    };
    const clients = [await announce(alice), await announce(alice), await announce(alice), await announce(bob)];
    assert.deepEqual(
      clients.map(({ status }) => status),
      ['100', '100', '429', '100'],
    );
    for (const { socket } of clients) socket.destroy();
    await eventually(async () => (await post(daemon, ping, alice)).status === 200, 'the room to be given back');
  });

  test('requests sent ahead of a reply cannot fill the server', async (t) => {
    const forge = await startSlowForge(t);
    const daemon = await startDaemon({ t, env: forge.env, limits: { bufferedBytes: 16384 } });
    const client = await dial(daemon);
    client.socket.write(wireOf(daemon, getIssue(legacy, 100)) + wireOf(daemon, ping).repeat(100));
    const { release } = await forge.held(100);
    assert.equal((await post(daemon, ping)).status, 200);
    release();
    await client.closed;
    assert.deepEqual(client.text().match(/HTTP\/1.1 \d+|Connection: close/g), ['HTTP/1.1 200', 'Connection: close']);
  });

  test('one caller’s slow requests do not make another wait for a connection to the forge', async (t) => {
    const forge = await startSlowForge(t);
    const { env, alice, bob } = await twoTokens(forge);
    const daemon = await startDaemon({ t, env });
    const numbers = Array.from({ length: 40 }, (_, i) => 100 + i);
    const slow = numbers.map((number) => post(daemon, getIssue(modern, number, number), alice));
    await eventually(() => forge.requests.length >= 32, 'the pool to fill');
    assert.equal(resultOf(await post(daemon, getIssue(modern, 1), bob)).number, 1);
    assert.equal(forge.requests.length, 33, 'the connection that was opened for bob is not alice’s to use');
    await Promise.all(numbers.map(async (number) => (await forge.held(number)).release()));
    assert.deepEqual(
      (await Promise.all(slow)).map((reply) => resultOf(reply).number),
      numbers,
    );
  });

  test('TLS handshakes take turns with other work, and their sessions count as memory', async (t) => {
    const { caFile, issue } = createAuthority();
    const { certFile, keyFile } = issue();
    const [tls, count, sessionBytes] = [{ tlsCertFile: certFile, tlsKeyFile: keyFile }, 60, 44 * 1024];
    const daemon = { ...(await startDaemon({ t, daemon: tls })), caFile };
    const ca = fs.readFileSync(caFile);
    const open = (options) => {
      const socket = connect({ host: '127.0.0.1', ca, ...options }).on('error', () => {});
      t.after(() => socket.destroy());
      return socket;
    };
    const established = open({ port: daemon.port });
    await once(established, 'secureConnect');
    const waiting = Array.from({ length: count }, () => net.connect(daemon.port, '127.0.0.1'));
    await eventually(async () => (await metric(daemon, 'forgejo_mcp_http_connections')) > count + 1);

    // The daemon wakes to find all the hellos, and then a ping. Its replies arrive in the order of its work.
    daemon.child.kill('SIGSTOP');
    let secured = 0;
    const handshakes = waiting.map((socket) => once(open({ socket }), 'secureConnect').then(() => secured++));
    await setImmediate();
    established.write(wireOf(daemon, ping), () => daemon.child.kill('SIGCONT'));
    await once(established, 'data');
    assert.ok(secured < count / 2, `the ping waited for ${secured} handshakes`);
    await Promise.all(handshakes);
    assert.ok((await metric(daemon, 'forgejo_mcp_http_buffered_bytes')) > count * sessionBytes);

    const small = { ...(await startDaemon({ t, daemon: tls, limits: { bufferedBytes: 8 * sessionBytes } })), caFile };
    for (let i = 0; i < 10; i++) await once(open({ port: small.port }), 'secureConnect');
    assert.equal(await metric(small, 'forgejo_mcp_http_connections'), 4);
  });

  test('slow senders get 408, and idle connections are closed', async (t) => {
    const daemon = await startDaemon({ t, limits: { stallSeconds: 1, idleSeconds: 2 } });
    const trickle = async (start) => {
      const client = await dial(daemon);
      client.socket.write(start);
      const dripping = setInterval(() => client.socket.write('x'), 100);
      await client.closed;
      clearInterval(dripping);
      assert.match(client.text(), /^HTTP\/1.1 408 /);
    };
    await Promise.all([
      trickle('POST /mcp HTTP/1.1\r\nX-Slow: '),
      trickle(headOf(daemon, 'Content-Length: 100000')),
      (await dial(daemon)).closed,
    ]);
  });

  test('a client that stops reading holds one reply at most, and then loses its connection', async (t) => {
    const daemon = await startDaemon({ t, limits: { stallSeconds: 2 } });
    const client = await dial(daemon);
    // The id comes back in the reply, so these outgrow the sockets' own buffers.
    client.socket.pause().write(wireOf(daemon, legacy('ping', {}, 'x'.repeat(1 << 20))).repeat(32));
    let most = 0;
    await eventually(async () => {
      most = Math.max(most, await metric(daemon, 'forgejo_mcp_http_buffered_bytes'));
      return most > 0 && (await metric(daemon, 'forgejo_mcp_http_connections')) === 1;
    }, 'the reader to be dropped');
    assert.ok(most < 2 << 20, `${most} bytes were buffered`);
    client.socket.destroy();
  });
});
