// The token store: what an earlier release wrote to it, another process's lock on it, and a slow disk under it.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { createClock } from '../support/clock.js';
import { startDaemon } from '../support/daemon.js';
import { replyJson, serve } from '../support/http.js';
import { run } from '../support/process.js';
import { eventually, root, scratch } from '../support/programs.js';
import { connectApp, createPerson, openAccount, plainBrowser, startSignInServer } from '../support/sign-in.js';
import { modern, post, resultOf, toolCall } from '../support/streamable.js';

const alice = await createPerson();

/** Runs SQL in another process, which keeps its transaction open until the returned function is called. */
async function holdStore({ stateDir }, sql) {
  const script = `import sqlite3, sys
store = sqlite3.connect(sys.argv[1], isolation_level=None)
store.executescript(sys.argv[2])
print(flush=True)
sys.stdin.read()`;
  const child = spawn('python3', ['-c', script, path.join(stateDir, 'tokens.db'), sql]);
  const exited = once(child, 'exit');
  await Promise.race([once(child.stdout, 'data'), exited.then(() => assert.fail(`${child.stderr.read()}`))]);
  return async () => {
    child.stdin.end();
    await exited;
  };
}

/** Starts a request that has to write, and returns {reply, settled()}. */
function begin(reply) {
  let settled = false;
  return { reply: reply.finally(() => (settled = true)), settled: () => settled };
}

// The first release wrote the fixture, with its clock set to 2100 and a stand-in forge like the one here. The forge's
// URL is part of what was encrypted, so the port is fixed.
test('every kind of row in a store of version 2 still works', async (t) => {
  const fixture = path.join(root, 'tests/fixtures/store/version-2');
  assert.equal(fs.readFileSync(`${fixture}/tokens.db`).readUInt32BE(60), 2, "SQLite's user_version");
  const saved = JSON.parse(fs.readFileSync(`${fixture}/secrets.json`));
  const stateDir = scratch();
  fs.cpSync(fixture, stateDir, { recursive: true });

  const ids = { alice: 1, bob: 2, operator: 3 };
  const forge = await serve(({ path: route, body, headers }, response) => {
    if (route.endsWith('/access_token')) {
      const form = new URLSearchParams(`${body}`);
      const login = form.get('code') ?? form.get('refresh_token').replace('refresh-of-', '');
      const claims = Buffer.from(JSON.stringify({ gnt: ids[login] })).toString('base64url');
      return replyJson(response, { access_token: `new.${claims}.${login}`, refresh_token: `refresh-of-${login}` });
    }
    if (route.endsWith('/version'))
      return replyJson(response, { version: '1.25.5' }, /forgejo/.test(route) ? 404 : 200);
    if (forge.refusesOldTokens && headers.authorization.includes('e30.')) return replyJson(response, {}, 401);
    const login = headers.authorization.split('.').at(-1);
    return replyJson(response, { id: ids[login], login });
  });
  forge.close();
  // A run of this file for another forge may have the port for a moment.
  const listen = () => once(forge.server.listen(20302, '127.0.0.1').unref(), 'listening').catch(() => undefined);
  await eventually(listen, 'port 20302 to be free');
  const connection = { baseUrl: 'http://127.0.0.1:20302', token: 'token.of.operator' };
  const config = {
    publicUrl: 'https://mcp.example.test',
    connections: { work: connection, other: connection },
    oauth: { connection: 'work', clientId: 'application', clientSecret: 'application-secret' },
  };
  const daemon = await startDaemon({ t, token: null, config, daemon: { stateDir } });
  t.after(forge.close);
  const call = (token, name, args) => post(daemon, toolCall(modern, name, args), { token });
  const loginOf = async (token, args = {}) => resultOf(await call(token, 'get_user', args)).login;
  const browser = plainBrowser();
  const exchange = async (fields) =>
    JSON.parse((await browser.visit(`${daemon.origin}/oauth/token`, { client_id: saved.client, ...fields })).text);
  const refresh = (refresh_token) => exchange({ grant_type: 'refresh_token', refresh_token });

  await t.test("the operator's tokens keep their scope and connections", async () => {
    assert.equal(await loginOf(saved.operatorToken, { connection: 'work' }), 'operator');
    assert.equal(await loginOf(saved.confinedReader, { connection: 'other' }), 'operator');
    assert.ok((await call(saved.confinedReader, 'get_user', { connection: 'work' })).json.result.isError);
    assert.match((await call(saved.confinedReader, 'create_issue', { repo: 'a/b', title: 'No' })).text, /read-only/);
  });

  await t.test("access tokens, personal tokens, and the forge's encrypted tokens", async () => {
    for (const token of [saved.access, saved.previousAccess, saved.personalToken])
      assert.equal(await loginOf(token), 'alice');
    assert.match((await call(saved.personalToken, 'create_issue', { repo: 'a/b', title: 'No' })).text, /read-only/);
    forge.refusesOldTokens = true;
    daemon.child.kill('SIGHUP');
    await daemon.logged(/reloaded/);
    assert.equal(await loginOf(saved.access), 'alice');
  });

  await t.test('a session, and clients whether or not they were used', async () => {
    browser.cookies.set('__Host-forgejo_mcp_session', saved.session);
    assert.match((await browser.visit(`${daemon.origin}/account`)).text, /Signed in as alice.*Assistant.*Büro/);
    for (const client of [saved.client, saved.unusedClient]) {
      const query = `response_type=code&code_challenge_method=S256&code_challenge=${saved.verifier}`;
      assert.equal((await browser.visit(`${daemon.origin}/oauth/authorize?client_id=${client}&${query}`)).status, 200);
    }
  });

  await t.test('a code and a refresh token are redeemed, and a spent one is known', async () => {
    const redeemed = await exchange({
      grant_type: 'authorization_code',
      code: saved.code,
      code_verifier: saved.verifier,
    });
    assert.deepEqual([redeemed.scope, await loginOf(redeemed.access_token)], ['read', 'alice']);
    const renewed = await refresh(saved.refresh);
    assert.deepEqual([renewed.scope, await loginOf(renewed.access_token)], ['read write', 'alice']);
    assert.match((await refresh(saved.spentRefresh)).error_description, /used before/);
  });

  await t.test('the token of a person whose sign-in had expired works after their next', async () => {
    assert.equal((await call(saved.dormantToken, 'get_user', {})).status, 401);
    const state = (await browser.visit(`${daemon.origin}/account/sign-in`)).location.searchParams.get('state');
    await browser.visit(`${daemon.origin}/oauth/callback?code=bob&state=${state}`);
    assert.equal(await loginOf(saved.dormantToken), 'bob');
  });
});

test("while another process holds the write lock, calls, reloads and the forge's renewals go on", async (t) => {
  const clock = createClock({ calendar: true });
  const server = await startSignInServer({ t, env: clock.env });
  const command = (...args) => run(['token', ...args], { env: { FORGEJO_MCP_STATE_DIR: server.stateDir } });
  const operator = (await command('create', 'laptop')).stdout.trim();
  const app = await connectApp(server, alice);
  const account = await openAccount(server, alice);
  const personal = await account.createToken('laptop');
  const release = await holdStore(server, 'BEGIN IMMEDIATE');
  t.after(release);

  // Half of the forge token's hour has passed, so the next call renews it.
  clock.advance(31 * 60);
  await eventually(() => server.request('/healthz').catch(() => undefined), 'the daemon to wake');
  for (const token of [operator, app.access, personal]) assert.equal(await server.status(token), 200);
  await server.reload();
  assert.equal(resultOf(await server.call(personal, 'get_user')).login, alice.name);
  assert.match((await account.page()).text, /Signed in as/);
  assert.match((await command('list')).stdout, /laptop/);

  const refusal = begin(app.flow.refresh(app.refresh));
  assert.deepEqual([await server.status(personal), refusal.settled()], [200, false]);
  await eventually(async () => {
    clock.advance(1);
    return refusal.settled();
  }, 'the refresh to give up');
  assert.equal((await refusal.reply).status, 503);

  const refresh = app.flow.refresh(app.refresh);
  await release();
  assert.equal(await server.status((await refresh).json.access_token), 200);
  // Forgejo accepts only its latest refresh token, so this shows that the renewal was saved.
  await server.stop();
  clock.advance(31 * 60);
  await server.start();
  assert.equal(resultOf(await server.call(personal, 'get_user')).login, alice.name);
});

test('while the disk does not flush, only the request that writes waits', async (t) => {
  const [library, stall] = [path.join(scratch(), 'slow-disk.so'), path.join(scratch(), 'stall')];
  execFileSync('cc', ['-shared', '-fPIC', '-o', library, path.join(root, 'tests/support/slow-disk.c')]);
  const { ASAN_OPTIONS } = createClock().env;
  const server = await startSignInServer({ t, env: { LD_PRELOAD: library, STALL_FILE: stall, ASAN_OPTIONS } });
  const [first, second] = [await connectApp(server, alice), await connectApp(server, alice)];
  fs.writeFileSync(stall, '');
  const refresh = begin(first.flow.refresh(first.refresh));
  await eventually(() => fs.statSync(stall).size > 0, 'a flush');
  await server.reload();
  assert.deepEqual([await server.status(second.access), refresh.settled()], [200, false]);
  fs.rmSync(stall);
  assert.equal((await refresh.reply).status, 200);
});

test('a flood of registrations displaces only clients that were never authorized', async (t) => {
  const server = await startSignInServer({ t });
  const app = await connectApp(server, alice);
  const { client_id: unused } = (await server.register()).json;
  const flood = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9999)
    INSERT INTO clients (id, name, redirect_uris, last_active) SELECT i, 'Flood', '[]', strftime('%s') FROM n`;
  const release = await holdStore(server, flood);
  await release();
  const unusedUrl = app.flow.url.replace(server.clientId, unused);
  assert.equal((await alice.visit(unusedUrl)).status, 200);
  await server.register();
  assert.deepEqual([(await alice.visit(app.flow.url)).status, (await alice.visit(unusedUrl)).status], [200, 400]);
});

test('of more than 10,000 sign-ins under way, the oldest gives way', async (t) => {
  const server = await startSignInServer({ t });
  const start = async () => (await alice.visit(`${server.origin}/account/sign-in`)).location.searchParams.get('state');
  const [oldest, second] = [await start(), await start()];
  const flood = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9998)
    INSERT INTO sign_ins (hash, browser_hash, expires) SELECT i, i, strftime('%s') + 900 FROM n`;
  const release = await holdStore(server, flood);
  await release();
  await start();
  const status = async (state) => (await alice.visit(`${server.origin}/oauth/continue?state=${state}`)).status;
  assert.deepEqual([await status(oldest), await status(second)], [400, 200]);
});
