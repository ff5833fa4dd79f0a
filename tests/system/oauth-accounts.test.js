// What becomes of a person's grants as the forge, the configuration and the daemon change under them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, afterEach, test } from 'node:test';
import { plainForge, unique } from '../support/forge.js';
import { open, proxyTo, replyJson, send } from '../support/http.js';
import { eventually } from '../support/programs.js';
import {
  approveAtForge,
  beginFlow,
  confirmAccount,
  connectApp,
  createPerson,
  openAccount,
  revokeAtForge,
  setSuspended,
  startSignInServer,
} from '../support/sign-in.js';
import { modern, post, postForStream, resultOf } from '../support/streamable.js';

const proxy = await proxyTo(plainForge);
const [server, alice, bob] = await Promise.all([
  startSignInServer({ forgeUrl: proxy.url, limits: { keepAliveSeconds: 1 } }),
  createPerson(),
  createPerson(),
]);
after(() => server.stop());
afterEach(() => (proxy.intercept = undefined));

const TOKEN_PATH = '/login/oauth/access_token';
const refreshes = () =>
  proxy.requests.filter(({ path: route, body }) => route === TOKEN_PATH && body.includes('grant_type=refresh_token'));
const loginOf = async (token) => resultOf(await server.call(token, 'get_user')).login;

async function refusalOf(token) {
  const { status, json } = await post(server, modern('tools/list'), { token });
  return [status, json.error];
}

/** Connects an app while the forge's token seems to last a second, so that the next request has to renew it. */
async function connectWithStaleToken(person) {
  let forgeToken;
  proxy.intercept = async ({ path: route, headers, body }, response, forward) => {
    if (route !== TOKEN_PATH) return forward();
    const tokens = JSON.parse((await send(plainForge.url + route, { method: 'POST', headers, body })).text);
    forgeToken = tokens.access_token;
    return replyJson(response, { ...tokens, expires_in: 1 });
  };
  const app = await connectApp(server, person);
  proxy.intercept = undefined;
  return { ...app, forgeToken };
}

/** Holds back the daemon's requests for tokens, and returns the function that lets them go on. */
function holdRefreshes() {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  proxy.intercept = async ({ path: route }, _, forward) => (route === TOKEN_PATH ? released.then(forward) : forward());
  return release;
}

test("the forge's token is refreshed once however many calls race, and is not a token of ours", async () => {
  const app = await connectWithStaleToken(alice);
  assert.equal(await server.status(app.forgeToken), 401);
  const before = refreshes().length;
  const release = holdRefreshes();
  const calls = Array.from({ length: 20 }, () => loginOf(app.access));
  await eventually(() => refreshes().length > before, 'the refresh');
  await server.request('/healthz');
  release();
  assert.deepEqual(await Promise.all(calls), Array(20).fill(alice.name));
  assert.equal(await loginOf(app.access), alice.name);
  assert.equal(refreshes().length, before + 1);
});

test('a refresh is saved although its caller has gone and the daemon has reloaded', async () => {
  const app = await connectWithStaleToken(alice);
  const before = refreshes().length;
  const release = holdRefreshes();
  const leaving = new AbortController();
  const gone = assert.rejects(
    open(server.url, { method: 'POST', headers: { authorization: `Bearer ${app.access}` }, signal: leaving.signal }),
  );
  await eventually(() => refreshes().length > before, 'the refresh');
  leaving.abort();
  await gone;
  await server.reload();
  release();
  await eventually(async () => (await server.status(app.access)) === 200, 'the token to work');
  assert.equal(refreshes().length, before + 1);
});

test('a forge that is down, or a wrong client secret, costs nobody their grant', async () => {
  const app = await connectWithStaleToken(alice);
  proxy.intercept = (_, response) => replyJson(response, {}, 500);
  assert.deepEqual(await refusalOf(app.access), [502, 'temporarily_unavailable']);
  assert.equal((await app.flow.refresh(app.refresh)).status, 502);
  proxy.intercept = undefined;
  await server.reload({ clientSecret: 'not-the-secret' });
  assert.deepEqual(await refusalOf(app.access), [502, 'temporarily_unavailable']);
  await server.logged(/gave no OAuth token.*client secret/);
  await server.reload();
  assert.equal(await loginOf((await app.flow.refresh(app.refresh)).json.access_token), alice.name);
});

test('revoking the application at the forge ends access, and signing in again does not bring it back', async () => {
  for (const noticed of [true, false]) {
    const app = await connectApp(server, bob);
    const personal = await (await openAccount(server, bob)).createToken('laptop');
    await revokeAtForge(bob, server);
    const { status, json } = await server.call(app.access, 'get_user');
    assert.ok(status === 401 || json.result.isError);
    if (noticed) {
      await server.reload();
      assert.equal(await server.status(app.access), 401);
    }
    assert.equal(await loginOf((await connectApp(server, bob)).access), bob.name);
    assert.deepEqual([await server.status(app.access), await server.status(personal)], [401, 401]);
    assert.equal((await app.flow.refresh(app.refresh)).json.error, 'invalid_grant');
  }
});

test('the allow lists apply at sign-in and to existing grants', async (t) => {
  t.after(() => server.reload());
  const [ofAlice, ofBob] = [await connectApp(server, alice), await connectApp(server, bob)];
  const statuses = async () => [await server.status(ofAlice.access), await server.status(ofBob.access)];
  await server.reload({ allowUsers: [alice.name.toUpperCase()] });
  assert.deepEqual(await statuses(), [200, 403]);
  assert.deepEqual(await refusalOf(ofBob.access), [403, 'account_not_allowed']);
  const { status, text } = await (await beginFlow(server)).signIn(bob);
  assert.deepEqual([status, text.includes('account_not_allowed')], [403, true]);

  for (const visibility of ['private', 'public']) {
    const { username } = await bob.api('POST', '/orgs', { username: unique('org'), visibility });
    await server.reload({ allowOrgs: [unique('none'), username] });
    assert.deepEqual(await statuses(), [403, 200], visibility);
  }
  await server.reload({ allowUsers: [] });
  assert.deepEqual(await statuses(), [403, 403]);
});

test('a stream ends when its person leaves the allow lists, or the application changes', async (t) => {
  t.after(() => server.reload());
  const listen = async (person) =>
    postForStream(server, modern('subscriptions/listen', { notifications: {} }), {
      token: (await connectApp(server, person)).access,
    });
  const [ofAlice, ofBob] = [await listen(alice), await listen(bob)];
  await server.reload({ allowUsers: [alice.name] });
  await eventually(() => ofBob.response.closed, "the end of Bob's stream");
  const heard = ofAlice.text().length;
  await eventually(() => ofAlice.text().slice(heard).includes('keep-alive'), 'a further keep-alive');
  await server.reload({ clientId: 'another' });
  await eventually(() => ofAlice.response.closed, "the end of Alice's stream");
});

test('suspended and inactive accounts have codes of their own', async () => {
  const app = await connectApp(server, bob);
  await setSuspended(bob, true);
  await server.reload();
  assert.deepEqual(await refusalOf(app.access), [403, 'account_suspended']);
  await setSuspended(bob, false);

  // Gitea says this only where it confirms addresses by mail.
  proxy.intercept = (_, response) => replyJson(response, { message: 'This account is not activated.' }, 403);
  await server.reload();
  assert.deepEqual(await refusalOf(app.access), [403, 'account_inactive']);
  proxy.intercept = undefined;
  await server.reload();
  assert.equal(await loginOf(app.access), bob.name);
});

test('grants survive a restart and kill -9, and need the key', async () => {
  const account = await openAccount(server, alice);
  for (const signal of ['SIGTERM', 'SIGKILL']) {
    const app = await connectApp(server, alice);
    const personal = await account.createToken(signal);
    const rotated = (await app.flow.refresh(app.refresh)).json;
    server.child.kill(signal);
    await server.exited;
    await server.start();
    assert.deepEqual([await loginOf(rotated.access_token), await loginOf(personal)], [alice.name, alice.name]);
    assert.equal((await app.flow.refresh(rotated.refresh_token)).status, 200);
  }
  const personal = await account.createToken('before the key was lost');
  fs.rmSync(path.join(server.stateDir, 'oauth.key'));
  await server.reload();
  assert.equal(await server.status(personal), 401);
  await openAccount(server, alice);
  assert.equal(await loginOf(personal), alice.name);
});

test('the limit on requests is shared by all grants of an account', async (t) => {
  const limited = await startSignInServer({ t, limits: { requestsPerMinute: 6 } });
  const [first, second, other] = [
    await connectApp(limited, alice),
    await connectApp(limited, alice),
    await connectApp(limited, bob),
  ];
  const statuses = await Promise.all(
    [first, second, first, second, first, second, first].map(({ access }) => limited.status(access)),
  );
  assert.deepEqual(statuses.sort(), [200, 200, 200, 200, 200, 200, 429]);
  assert.equal(await limited.status(other.access), 200);
});

test('an app that spends its allowance of refreshes can still be revoked, and still shows reuse', async (t) => {
  const limited = await startSignInServer({ t, limits: { requestsPerMinute: 6 } });
  const [runaway, stolen, account] = [
    await connectApp(limited, alice),
    await connectApp(limited, alice),
    await openAccount(limited, alice),
  ];
  const thief = (await stolen.flow.refresh(stolen.refresh)).json;
  let reply = { json: { refresh_token: runaway.refresh } };
  for (let count = 0; count < 6; count++) reply = await runaway.flow.refresh(reply.json.refresh_token);
  assert.deepEqual([reply.status, reply.headers['retry-after'] > 0], [429, true]);

  // All of a grant's refresh tokens begin alike, so this stands for one that was replaced long ago.
  assert.equal((await stolen.flow.refresh(`${stolen.refresh}0`)).json.error, 'invalid_grant');
  assert.equal(await limited.status(thief.access_token), 401);
  const [, id] = (await account.page()).text.match(/value="(\d+)" aria-label="Revoke/);
  assert.equal((await account.submit({ action: 'revoke', id })).status, 303);
  assert.doesNotMatch((await account.page()).text, /aria-label="Revoke/);
  const more = await Promise.all([
    account.page(),
    account.page(),
    account.page(),
    alice.visit(runaway.flow.url),
    alice.visit(runaway.flow.url),
  ]);
  assert.equal(
    more.filter(({ status }) => status === 429).length,
    2,
    'the account page and the consent page have limits too',
  );
});

test('a sign-in that fails after the forge has issued new tokens leaves the person’s apps working', async () => {
  const app = await connectWithStaleToken(alice);
  proxy.intercept = ({ path: route }, response, forward) =>
    route.endsWith('/user') ? replyJson(response, {}, 500) : forward();
  assert.equal((await (await beginFlow(server)).signIn(alice)).status, 502);
  proxy.intercept = undefined;
  const before = refreshes().length;
  assert.deepEqual([await loginOf(app.access), refreshes().length], [alice.name, before]);
});

test('a sign-in that is at the forge, and a refresh whose response was lost, outlast a crash', async () => {
  const app = await connectApp(server, alice);
  const lost = (await app.flow.refresh(app.refresh)).json;
  const flow = await beginFlow(server);
  const back = await approveAtForge(alice, await flow.consent(alice));
  server.child.kill('SIGKILL');
  await server.exited;
  await server.start();
  assert.deepEqual((await app.flow.refresh(app.refresh)).json, lost);
  const { location } = await confirmAccount(alice, back);
  assert.equal((await flow.redeem(location.searchParams.get('code'))).status, 200);
});
