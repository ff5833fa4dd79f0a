// How long what a sign-in leaves behind lasts, and how much of it there can be. The daemon's clock is put forward.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { createClock } from '../support/clock.js';
import { unique } from '../support/forge.js';
import { eventually } from '../support/programs.js';
import {
  approveAtForge,
  beginFlow,
  confirmAccount,
  connectApp,
  createPerson,
  hiddenFields,
  openAccount,
  startSignInServer,
} from '../support/sign-in.js';

const [MINUTE, HOUR, DAY] = [60, 3600, 86400];
const clock = createClock({ calendar: true });
const [server, alice] = await Promise.all([startSignInServer({ env: clock.env }), createPerson()]);
after(() => server.stop());

async function skip(seconds) {
  clock.advance(seconds);
  // The timers that came due fire now, and not under the next request to the forge.
  await eventually(() => server.request('/healthz').catch(() => undefined), 'the daemon to wake');
}

test('a code lasts two minutes, a trip to the forge fifteen, and a session an hour', async () => {
  const flow = await beginFlow(server);
  const account = await openAccount(server, alice);
  const [early, late] = [
    await approveAtForge(alice, await flow.consent(alice)),
    await approveAtForge(alice, await flow.consent(alice)),
  ];
  const code = await flow.code(alice);
  await skip(2 * MINUTE);
  assert.equal((await flow.redeem(code)).json.error, 'invalid_grant');
  assert.equal((await flow.redeem((await confirmAccount(alice, early)).location.searchParams.get('code'))).status, 200);
  await skip(13 * MINUTE);
  const { href } = (await alice.visit(late)).location;
  const expired = await alice.visit(href);
  assert.match(expired.text, /invalid_state/);
  const { location } = await alice.visit(href, { ...hiddenFields(expired), decision: 'cancel' });
  assert.equal(location.searchParams.get('error'), 'access_denied', 'the way back to the app');
  assert.match((await account.page()).text, /Signed in as/);
  await skip(HOUR - 15 * MINUTE);
  assert.match((await account.submit({ action: 'create', name: 'late', access: 'read' })).text, /session_expired/);
});

const assertInvalidGrant = ({ status, json }) => assert.deepEqual([status, json.error], [400, 'invalid_grant']);

test('refresh tokens rotate, and reusing one before the last revokes the grant', async () => {
  const first = await connectApp(server, alice);
  const second = (await first.flow.refresh(first.refresh)).json;
  assert.deepEqual(
    [
      await server.status(first.access),
      await server.status(second.access_token),
      await server.status(second.refresh_token),
    ],
    [200, 200, 401],
  );
  assertInvalidGrant(await first.flow.refresh(second.access_token));
  await skip(10);
  const third = (await first.flow.refresh(second.refresh_token)).json;
  assert.equal(await server.status(third.access_token), 200);
  assertInvalidGrant(await first.flow.refresh(first.refresh));
  assert.equal(await server.status(third.access_token), 401);
  assertInvalidGrant(await first.flow.refresh(third.refresh_token));
});

test('the previous refresh token gets the same answer for a minute, and then revokes the grant', async () => {
  const app = await connectApp(server, alice);
  const { json } = await app.flow.refresh(app.refresh);
  await skip(30);
  assert.deepEqual((await app.flow.refresh(app.refresh)).json, json);
  await skip(30);
  assert.equal((await app.flow.refresh(app.refresh)).json.error, 'invalid_grant');
  assert.equal(await server.status(json.access_token), 401);
});

test('an idle app lasts thirty days and a token ninety, but a registration stays', async () => {
  const unused = await beginFlow(server, { client_id: (await server.register()).json.client_id });
  const [idle, busy] = [await connectApp(server, alice), await connectApp(server, alice)];
  const personal = await (await openAccount(server, alice)).createToken('laptop');
  await skip(DAY);
  const renewed = (await busy.flow.refresh(busy.refresh)).json;
  await skip(29 * DAY);
  assert.equal((await idle.flow.refresh(idle.refresh)).json.error, 'invalid_grant');
  assert.equal((await busy.flow.refresh(renewed.refresh_token)).status, 200);
  assert.equal(await server.status(personal), 200);
  await skip(60 * DAY);
  assert.equal(await server.status(personal), 401);
  await skip(400 * DAY);
  await server.register();
  for (const flow of [unused, busy.flow]) assert.equal((await flow.redeem(await flow.code(alice))).status, 200);
});

test('leaving an allowed organisation is noticed within a minute, with no reload', async (t) => {
  t.after(() => server.reload());
  const { username } = await alice.api('POST', '/orgs', { username: unique('org') });
  await server.reload({ allowOrgs: [username] });
  const { access } = await connectApp(server, alice);
  await alice.api('DELETE', `/orgs/${username}`);
  await skip(MINUTE);
  assert.equal(await server.status(access), 403);
});

test('a person has at most 100 tokens, and the next displaces none', async () => {
  const account = await openAccount(server, alice);
  const first = await account.createToken('first');
  for (let count = 1; count < 100; count++) await account.createToken(`token ${count}`);
  assert.match(
    (await account.submit({ action: 'create', name: 'one more', access: 'read' })).text,
    /You have 100 tokens/,
  );
  assert.equal(await server.status(first), 200);
});
