// Signals, TLS, metrics, both transports at once, and life behind a proxy.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';
import { createAuthority } from '../support/certificates.js';
import { startDaemon } from '../support/daemon.js';
import { freePort, send } from '../support/http.js';
import { run } from '../support/process.js';
import { eventually, onPath, scratch } from '../support/programs.js';
import {
  connectBothClients,
  createToken,
  dial,
  getIssue,
  legacy,
  metric,
  modern,
  post,
  postForStream,
  resultOf,
  startSlowForge,
} from '../support/streamable.js';

const ping = legacy('ping');

test('SIGTERM closes the door and idle connections, and lets calls finish', async (t) => {
  const forge = await startSlowForge(t);
  const daemon = await startDaemon({ t, env: forge.env });
  const idle = await dial(daemon);
  const call = post(daemon, getIssue(modern, 100), { headers: { connection: 'keep-alive' } });
  const held = await forge.held(100);
  daemon.child.kill('SIGTERM');
  await idle.closed;
  await assert.rejects(post(daemon, ping), { code: 'ECONNREFUSED' });
  held.release();
  assert.equal(resultOf(await call).number, 100);
  assert.equal((await call).headers.connection, 'close');
  assert.equal(await daemon.exited, 0);
});

for (const [how, limits, again] of [
  ['its deadline', { drainSeconds: 1 }],
  ['a second signal', {}, true],
]) {
  test(`a drain ends at ${how}`, async (t) => {
    const forge = await startSlowForge(t);
    const daemon = await startDaemon({ t, env: forge.env, limits });
    const calls = [getIssue(modern, 100), getIssue(legacy, 101)].map((call) => assert.rejects(post(daemon, call)));
    await Promise.all([100, 101].map(forge.held));
    daemon.child.kill('SIGTERM');
    await daemon.logged(/stopping once/);
    if (again) daemon.child.kill('SIGINT');
    await Promise.all(calls);
    assert.equal(await daemon.exited, 0);
    assert.match(daemon.log(), /cancelling the calls/);
  });
}

test('SIGHUP takes a new configuration, tokens and certificate, and keeps the old ones when any is bad', async (t) => {
  const forge = await startSlowForge(t);
  const folder = scratch();
  const write = (files) =>
    Object.entries(files).forEach(([name, content]) => fs.writeFileSync(path.join(folder, name), content));
  const generation = (name, type, limits) => {
    const { caFile, issue } = createAuthority(name);
    const { cert, key } = issue({ type });
    const daemon = { bearerTokenFile: 'bearer', tlsCertFile: 'cert', tlsKeyFile: 'key', limits };
    const config = JSON.stringify({ connections: { work: { baseUrl: forge.url, tokenFile: 'forge' } }, daemon });
    return {
      name,
      caFile,
      token: `${name}-bearer-0123456789`,
      files: { cert, key, config, bearer: `${name}-bearer-0123456789\n`, forge: `${name}-forge` },
    };
  };
  const [first, second] = [generation('first', 'rsa'), generation('second', 'ecdsa', { messageBytes: 1000 })];
  write(first.files);
  const daemon = await startDaemon({ t, token: null, args: ['--config', path.join(folder, 'config')] });
  assert.match(daemon.url, /^https:/);
  const as = ({ caFile, token }) => ({ caFile, token });
  const serves = async (current) =>
    assert.equal(resultOf(await post(daemon, getIssue(modern, 1), as(current))).title, `${current.name}-forge`);
  const reload = async (files, expected) => {
    const seen = daemon.log().length;
    write(files);
    daemon.child.kill('SIGHUP');
    await eventually(() => /reloaded|reload failed/.test(daemon.log().slice(seen)), 'the reload');
    assert.match(daemon.log().slice(seen), expected);
  };
  const inFlight = post(daemon, getIssue(modern, 100), as(first));
  const held = await forge.held(100);
  const faults = [
    [{ config: '{' }, /not valid JSON/],
    [{ key: first.files.key }, /does not belong/],
    [{ bearer: '' }, /bearer token is missing/],
    [{ forge: '' }, /cannot be used/],
    [{ config: '{}' }, /needs a restart/],
  ];
  for (const [fault, expected] of faults) {
    await reload({ ...second.files, ...fault }, expected);
    await serves(first);
  }
  await reload(second.files, /reloaded/);
  await serves(second);
  assert.equal((await post(daemon, ping, { ...as(second), token: first.token })).status, 401);
  assert.equal((await post(daemon, ping, { ...as(second), body: ' '.repeat(1001) })).status, 413);
  assert.equal((await post(daemon, ping, { ...as(second), maxVersion: 'TLSv1.2' })).status, 200);
  await assert.rejects(send(daemon.url.replace('https', 'http')));
  held.release();
  assert.equal(resultOf(await inFlight).title, 'first-forge');
});

test('/metrics is well-formed, and counts', async (t) => {
  const daemon = await startDaemon({ t, env: (await startSlowForge(t)).env });
  await post(daemon, getIssue(modern, 1));
  await post(daemon, getIssue(modern, 'x'));
  await post(daemon, ping, { token: 'wrong' });
  const { text } = await send(`${daemon.origin}/metrics`, { headers: { authorization: `Bearer ${daemon.token}` } });
  for (const line of text.trimEnd().split('\n'))
    assert.match(line, /^(# (HELP|TYPE) \w+ .+|\w+(\{(\w+="[^"]*",?)+\})? [\d.]+)$/);
  const expected = {
    'tool_calls_total{tool="get_issue",outcome="ok"}': 1,
    'tool_calls_total{tool="get_issue",outcome="error"}': 1,
    'http_responses_total{status="401"}': 1,
    'message_seconds_bucket{le="+Inf"}': 2,
  };
  for (const [series, value] of Object.entries(expected))
    assert.equal(await metric(daemon, `forgejo_mcp_${series}`), value, series);
});

test('--stdio serves both transports, and ends with its input', async (t) => {
  const daemon = await startDaemon({ t, args: ['--stdio'] });
  daemon.child.stdin.write(`${JSON.stringify(ping.message)}\n`);
  assert.deepEqual(JSON.parse((await once(daemon.child.stdout, 'data'))[0]).result, {});
  assert.equal((await post(daemon, ping)).status, 200);
  daemon.child.stdin.end();
  assert.equal(await daemon.exited, 0);
});

const nginx = onPath('nginx') ?? ['/usr/sbin/nginx'].find((file) => fs.existsSync(file));

async function startNginx(t, daemons) {
  const [folder, port] = [scratch(), await freePort()];
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (kind) => `${kind}_temp_path ${folder}/${kind};`,
  );
  fs.writeFileSync(
    path.join(folder, 'nginx.conf'),
    `daemon off; master_process off; pid ${folder}/pid; events {}
    http { access_log off; ${temporary.join(' ')}
      upstream daemons { ${daemons.map((daemon) => `server 127.0.0.1:${daemon.port};`).join(' ')} }
      server { listen 127.0.0.1:${port}; location / { proxy_pass http://daemons; proxy_set_header Host $host; } } }`,
  );
  const child = spawn(nginx, ['-p', folder, '-c', 'nginx.conf', '-e', 'error.log'], { stdio: 'inherit' });
  t.after(() => child.kill());
  await eventually(() => send(`http://127.0.0.1:${port}/healthz`).catch(() => false), 'nginx');
  return `http://127.0.0.1:${port}/mcp`;
}

test(
  'two daemons behind nginx serve one client in turn',
  { skip: !nginx && !process.env.CI && 'nginx is not installed' },
  async (t) => {
    const forge = await startSlowForge(t);
    const env = { ...forge.env, FORGEJO_MCP_STATE_DIR: scratch() };
    const token = await createToken({ env }, 'shared');
    const daemons = await Promise.all(
      ['first-daemon', 'second-daemon'].map((name) =>
        startDaemon({ t, env: { ...env, FORGEJO_TOKEN: name }, limits: { keepAliveSeconds: 1 } }),
      ),
    );
    const url = await startNginx(t, daemons);
    const clients = await connectBothClients(t, { url, token });
    const servedBy = async ({ callTool }) =>
      JSON.parse((await callTool('get_issue', { repo: 'acme/app', index: 1 })).content[0].text).title;
    for (const client of clients) {
      const seen = new Set();
      for (let i = 0; i < 6; i++) seen.add(await servedBy(client));
      assert.equal(seen.size, 2);
    }

    const stream = await postForStream({ url, token }, getIssue(modern, 100));
    await eventually(() => stream.text().includes('keep-alive'), 'a keep-alive through the proxy');
    (await forge.held(100)).release();
    await stream.ended;
    assert.equal(stream.events().length, 1);

    await daemons[0].stop();
    for (const client of [...clients, ...clients]) assert.equal(await servedBy(client), 'second-daemon');
  },
);

test('a port that is in use is a failure, which a service manager retries, and not bad usage', async (t) => {
  const holder = net.createServer().listen(0, '127.0.0.1');
  t.after(() => holder.close());
  await once(holder, 'listening');
  const { code, stderr } = await run(['serve', '--no-auth', '--listen', `127.0.0.1:${holder.address().port}`]);
  assert.deepEqual([code, /cannot listen/.test(stderr)], [1, true], stderr);
});
