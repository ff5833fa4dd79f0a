// How long what a sign-in leaves behind lasts, and how much of it there can be. The daemon's clock is put forward.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { createClock } from '../support/clock.js';
import { unique } from '../support/forge.js';
import { eventually } from '../support/programs.js';
import {
  approveAtForge,
  beginFlow,
  connectApp,
  createPerson,
  openAccount,
  startSignInServer,
} from '../support/sign-in.js';
import { dial } from '../support/streamable.js';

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
  assert.equal((await flow.redeem((await alice.visit(early)).location.searchParams.get('code'))).status, 200);
  await skip(13 * MINUTE);
  assert.match((await alice.visit(late)).text, /invalid_state/);
  assert.match((await account.page()).text, /Signed in as/);
  await skip(HOUR - 15 * MINUTE);
  assert.match((await account.submit({ action: 'create', name: 'late', access: 'read' })).text, /session_expired/);
});

test('an unused client lasts a day, an idle app thirty days, and a token and a used client ninety', async () => {
  const unused = await beginFlow(server, { client_id: (await server.register()).json.client_id });
  const [idle, busy] = [await connectApp(server, alice), await connectApp(server, alice)];
  const personal = await (await openAccount(server, alice)).createToken('laptop');
  await skip(DAY);
  assert.match((await alice.visit(unused.url)).text, /invalid_client/);
  const renewed = (await busy.flow.refresh(busy.refresh)).json;
  await skip(29 * DAY);
  assert.equal((await idle.flow.refresh(idle.refresh)).json.error, 'invalid_grant');
  assert.equal((await busy.flow.refresh(renewed.refresh_token)).status, 200);
  assert.equal(await server.status(personal), 200);
  await skip(60 * DAY);
  assert.equal(await server.status(personal), 401);
  assert.equal((await alice.visit(busy.flow.url)).status, 200);
  await skip(30 * DAY);
  assert.match((await alice.visit(busy.flow.url)).text, /invalid_client/);
  server.clientId = undefined;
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

test('of more than 10,000 sign-ins under way, the oldest gives way', async () => {
  const begin = async () => approveAtForge(alice, await alice.visit(`${server.origin}/account/sign-in`));
  const [oldest, second] = [await begin(), await begin()];
  const connection = await dial(server);
  const head = 'GET /account/sign-in HTTP/1.1\r\nHost: localhost\r\n';
  connection.socket.write(`${`${head}\r\n`.repeat(9998)}${head}Connection: close\r\n\r\n`);
  await connection.closed;
  assert.match((await alice.visit(oldest)).text, /invalid_state/);
  assert.equal((await alice.visit(second)).status, 303);
});
