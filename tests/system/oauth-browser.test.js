// Signing in as people do it: Chromium, a real forge and the official clients. SCREENSHOTS=folder keeps each page.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import * as v2 from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { chromium } from 'playwright-core';
import { createClock } from '../support/clock.js';
import { createRepository, createUser, plainForge } from '../support/forge.js';
import { PASSWORD } from '../support/forge-server.js';
import { proxyTo, serve } from '../support/http.js';
import { eventually, onPath } from '../support/programs.js';
import { beginFlow, setSuspended, startSignInServer } from '../support/sign-in.js';

const executablePath = process.env.CHROMIUM ?? onPath('chromium') ?? onPath('chromium-browser');
const skip = !executablePath && !process.env.CI && 'chromium is not installed';
const OFFLINE = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--no-proxy-server',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];
const MARKUP = '<i>"Tom" & Co</i>';

/** Checks that the page fits a phone. */
async function inspect(page, name) {
  for (const [width, colorScheme] of [
    [360, 'dark'],
    [820, 'dark'],
    [820, 'light'],
  ]) {
    await page.setViewportSize({ width, height: 480 });
    await page.emulateMedia({ colorScheme });
    assert.ok(
      await page.evaluate('document.documentElement.scrollWidth <= innerWidth'),
      `${name} is wider than ${width}`,
    );
    if (process.env.SCREENSHOTS)
      await page.screenshot({
        path: path.join(process.env.SCREENSHOTS, `${name}-${width}-${colorScheme}.png`),
        fullPage: true,
      });
  }
  assert.notEqual(
    await page.evaluate('getComputedStyle(document.body).maxWidth'),
    'none',
    'the content policy admits the style',
  );
}

/** Tabs to the control and presses a key on it, as someone without a mouse does. */
async function press(page, control, key = 'Enter') {
  await control.waitFor();
  await page.waitForLoadState();
  for (let tabs = 0; !(await control.evaluate((element) => element.matches(':focus'))); tabs++) {
    assert.ok(tabs < 40, `Tab does not reach ${control}`);
    await page.keyboard.press('Tab');
  }
  await page.keyboard.press(key);
}

const button = (page, name) => page.getByRole('button', { name });
const link = (page, name) => page.getByRole('link', { name });
const heading = (page, name) => page.getByRole('heading', { name }).waitFor();

/** Clicks twice at one place on the screen, whatever is there by the second time. */
async function clickTwice(page, control, pauseMs) {
  await control.hover();
  const { x, y, width, height } = await control.boundingBox();
  const input = await page.context().newCDPSession(page);
  const click = (clickCount) =>
    Promise.all(
      ['mousePressed', 'mouseReleased'].map((type) =>
        input.send('Input.dispatchMouseEvent', {
          type,
          x: x + width / 2,
          y: y + height / 2,
          button: 'left',
          clickCount,
        }),
      ),
    );
  await Promise.all([click(1), new Promise((resolve) => setTimeout(resolve, pauseMs)).then(() => click(2))]);
}

async function logInAtForge(page, user) {
  await page.fill('#user_name', user.name);
  await page.fill('#password', PASSWORD);
  await page.press('#password', 'Enter');
}

/** Leaves the forge's session behind, as its own Sign out does. */
const logOutAtForge = (page) => page.context().clearCookies({ name: /^(?!forgejo_mcp_)/ });

/** Takes a new official client through discovery, registration, consent and sign-in. */
async function connectThroughBrowser({ t, server, library, page, user, name }) {
  const home = await serve((_, response) => response.end('Connected'));
  const redirectUrl = `${home.url}/callback`;
  const saved = {};
  const authProvider = {
    redirectUrl,
    clientMetadata: { client_name: name, redirect_uris: [redirectUrl], token_endpoint_auth_method: 'none' },
    redirectToAuthorization: (url) => page.goto(url.href),
  };
  for (const key of ['clientInformation', 'tokens', 'codeVerifier', 'discoveryState']) {
    authProvider[key] = () => saved[key];
    authProvider[`save${key[0].toUpperCase()}${key.slice(1)}`] = (value) => void (saved[key] = value);
  }
  const newTransport = () => new library.StreamableHTTPClientTransport(new URL(server.url), { authProvider });
  const newClient = () =>
    new library.Client(
      { name: 'tests', version: '0' },
      library === v2 ? { versionNegotiation: { mode: { pin: '2026-07-28' } } } : {},
    );
  const transport = newTransport();
  await assert.rejects(newClient().connect(transport), /Unauthorized/i);

  assert.equal(await page.textContent('h1'), `Connect ${name}?`);
  assert.equal(await page.textContent('.destination b'), new URL(home.url).host);
  await press(page, button(page, 'Allow and sign in'));
  await logInAtForge(page, user);
  await page.click('#authorize-app');
  await press(page, button(page, `Continue as ${user.name}`));
  await page.waitForURL(`${redirectUrl}?*`);
  const { searchParams } = new URL(page.url());
  await transport.finishAuth(library === v2 ? searchParams : searchParams.get('code'));

  const client = newClient();
  await client.connect(newTransport());
  t.after(() => client.close());
  return { saved, call: (tool, args) => client.callTool({ name: tool, arguments: args }) };
}

test('people sign in with a browser, and each acts as themself', { skip }, async (t) => {
  const proxy = await proxyTo(plainForge);
  const clock = createClock({ calendar: true });
  const [browser, server, alice, bob, carol, home] = await Promise.all([
    chromium.launch({ executablePath, args: OFFLINE }),
    startSignInServer({ forgeUrl: proxy.url, env: { FORGEJO_MCP_ELEVATED: '1', ...clock.env } }),
    createUser(),
    createUser(),
    createUser(),
    serve((_, response) => response.end('Back in the app')),
  ]);
  t.after(() => Promise.all([browser.close(), server.stop()]));
  const repository = await createRepository(alice, { private: true });
  const repo = repository.fullName;
  const [page, otherPage] = [await (await browser.newContext()).newPage(), await browser.newPage()];
  for (const each of [page, otherPage]) each.setDefaultTimeout(90_000);
  const account = `${server.origin}/account`;

  const ofAlice = await connectThroughBrowser({ t, server, library: v2, page, user: alice, name: MARKUP });
  const library = { Client, StreamableHTTPClientTransport };
  const ofBob = await connectThroughBrowser({ t, server, library, page: otherPage, user: bob, name: 'Second' });

  /** Registers an app anew, and consents to it. Returns its flow. */
  async function consent(tab, client_name, access) {
    const redirect_uri = `${home.url}/callback`;
    const { client_id } = (await server.register({ client_name, redirect_uris: [redirect_uri] })).json;
    const flow = await beginFlow(server, { client_id, redirect_uri });
    await tab.goto(flow.url);
    if (access === 'Read only') await press(tab, tab.getByRole('radio', { checked: true }), 'ArrowUp');
    await press(tab, button(tab, 'Allow and sign in'));
    return flow;
  }
  async function arrival(tab) {
    await tab.waitForURL(`${home.url}/callback?*`);
    return new URL(tab.url()).searchParams;
  }
  async function confirm(tab, flow, user = alice) {
    await press(tab, button(tab, `Continue as ${user.name}`));
    return (await flow.redeem((await arrival(tab)).get('code'))).json.access_token;
  }
  const connect = async (name, access) => confirm(page, await consent(page, name, access));
  async function openAccountPage(user = alice) {
    await page.goto(account);
    await press(page, link(page, 'Sign in at'));
    await press(page, button(page, `Continue as ${user.name}`));
    await heading(page, `Signed in as ${user.name}`);
  }
  async function passTime(seconds) {
    clock.advance(seconds);
    await eventually(() => server.request('/healthz').catch(() => undefined), 'the daemon to wake');
  }
  const rows = (name) => page.getByRole('listitem').filter({ hasText: name });

  await t.test('an issue is authored by the person, and hidden from another', async () => {
    const { number } = JSON.parse(
      (await ofAlice.call('create_issue', { repo, title: 'From an assistant' })).content[0].text,
    );
    assert.equal((await repository.api('GET', `/issues/${number}`)).user.login, alice.name);
    const denied = await ofBob.call('get_issue', { repo, index: number });
    assert.ok(denied.isError && !denied.content[0].text.includes('From an assistant'));
  });

  await t.test('calls that find the access token expired at the same time all succeed', async () => {
    for (const [{ saved, call }, user] of [
      [ofAlice, alice],
      [ofBob, bob],
    ]) {
      const first = saved.tokens;
      for (const length of [20, 2]) {
        const before = saved.tokens;
        saved.tokens = { ...before, access_token: `${before.access_token}0` };
        for (const result of await Promise.all(Array.from({ length }, () => call('get_user', {}))))
          assert.equal(JSON.parse(result.content[0].text).login, user.name);
      }
      assert.notEqual(saved.tokens.refresh_token, first.refresh_token);
    }
  });

  await t.test('an app that lost the reply to its refresh gets the same tokens again', async () => {
    const { saved, call } = ofAlice;
    const expired = { ...saved.tokens, access_token: `${saved.tokens.access_token}0` };
    // After ten seconds, a refresh replaces the tokens that the last one gave.
    await passTime(11);
    const received = [];
    for (let tries = 0; tries < 2; tries++) {
      saved.tokens = expired;
      assert.equal(JSON.parse((await call('get_user', {})).content[0].text).login, alice.name);
      received.push(saved.tokens.refresh_token);
    }
    assert.notEqual(received[0], expired.refresh_token);
    assert.equal(received[1], received[0]);
  });

  await t.test('a token is made and copied by keyboard, and a name in use costs no choice', async () => {
    await page.goto(server.origin);
    await inspect(page, 'welcome');
    await openAccountPage();
    const name = page.getByLabel('Name');
    await name.fill('Taken');
    await name.press('Enter');
    await press(page, link(page, 'Done'));
    await press(page, name, 'Home');
    await page.keyboard.type('Taken');
    await press(page, page.getByLabel('Expires in'), 'Home');
    await press(page, page.getByLabel('Read and write'), 'ArrowUp');
    await press(page, button(page, 'Create token'));
    await page.locator('input:focus[aria-invalid][aria-describedby=error][value=Taken]').waitFor();
    assert.match(await page.textContent('#error'), /already have a token of that name/);
    await inspect(page, 'token-error');
    await page.keyboard.press('Control+a');
    await page.keyboard.type(MARKUP);
    await page.keyboard.press('Enter');

    await page.locator('#token:focus').waitFor();
    const expiry = new Date(Date.now() + 7 * 86400_000).toISOString().slice(0, 10);
    assert.match(await page.textContent('section'), new RegExp(`Read only.*Expires ${expiry}`));
    const token = await page.inputValue('#token');
    for (const key of ['Control+a', 'Control+c']) await page.keyboard.press(key);
    await inspect(page, 'token');
    assert.deepEqual(JSON.parse(await page.inputValue('details[open] textarea')).mcpServers.forgejo, {
      type: 'http',
      url: server.url,
      headers: { Authorization: `Bearer ${token}` },
    });
    assert.match((await server.call(token, 'create_issue', { repo, title: 'No' })).text, /access is read-only/);

    await page.reload();
    assert.match(await page.textContent('main'), /The token works, and was shown only once/);
    assert.ok(!(await page.content()).includes(token));
    await press(page, link(page, 'Done'));
    await press(page, name, 'Control+v');
    assert.equal(await name.inputValue(), token, 'the clipboard');
    assert.deepEqual(await page.locator('li b').allTextContents(), [MARKUP, MARKUP, 'Taken']);
    await name.clear();
    await inspect(page, 'account');
  });

  await t.test('a double click makes one token and shows it, and revokes one app and names it', async () => {
    const kept = await connect('Kept');
    for (const pause of [0, 20, 250]) {
      const doomed = await connect(`App ${pause}`);
      await page.goto(account);
      await clickTwice(page, button(page, `Revoke App ${pause}`), pause);
      await heading(page, `Revoked App ${pause}`);
      assert.deepEqual([await server.status(doomed), await server.status(kept)], [401, 200]);

      await page.goto(account);
      await page.getByLabel('Name').fill(`Token ${pause}`);
      await clickTwice(page, button(page, 'Create token'), pause);
      await heading(page, `Your token Token ${pause}`);
      assert.equal(await server.status(await page.inputValue('#token')), 200);
    }
    await page.goto(account);
    assert.equal(await rows(/Token \d/).count(), 3);
    await press(page, button(page, 'Revoke Kept'));
    await heading(page, 'Revoked Kept');
    await inspect(page, 'revoked');
  });

  await t.test('a click that comes as the page appears confirms no account', async () => {
    const animations = await page.context().newCDPSession(page);
    await animations.send('Animation.enable');
    await animations.send('Animation.setPlaybackRate', { playbackRate: 0 });
    const flow = await consent(page, 'Hasty');
    const { x, y } = await button(page, 'Continue as').boundingBox();
    await page.mouse.click(x + 20, y + 10);
    await page.reload();
    await animations.send('Animation.setPlaybackRate', { playbackRate: 1 });
    assert.equal(await server.status(await confirm(page, flow)), 200);
  });

  await t.test('reconnecting an app replaces its wider grant, unless the person keeps that', async () => {
    const wide = await connect('Editor');
    const flow = await consent(page, 'Editor', 'Read only');
    await heading(page, 'Continue as');
    await inspect(page, 'confirm');
    const narrow = await confirm(page, flow);
    assert.deepEqual([await server.status(wide), await server.status(narrow)], [401, 200]);
    const another = await consent(page, 'Editor');
    await press(page, page.getByLabel('Replace its earlier connection'), 'Space');
    assert.deepEqual([await server.status(await confirm(page, another)), await server.status(narrow)], [200, 200]);
  });

  await t.test('a sign-in outlasts a restart', async () => {
    const flow = await consent(page, 'Patient');
    await heading(page, 'Continue as');
    await server.stop();
    await server.start();
    assert.equal(await server.status(await confirm(page, flow)), 200);
  });

  await t.test('a forge that hangs leaves the account page usable, and a sign-in can be tried again', async () => {
    await server.reload({}, { timeoutSeconds: 4 });
    proxy.intercept = ({ path: route }, _, forward) => route.startsWith('/api/') || forward();
    await page.goto(account);
    assert.match(await page.getByRole('alert').textContent(), /could not confirm/);
    await press(page, button(page, 'Revoke Patient'));
    await heading(page, 'Revoked Patient');
    const flow = await consent(page, 'Persistent');
    await heading(page, 'You are not signed in');
    await inspect(page, 'outage');
    proxy.intercept = undefined;
    await server.reload();
    await press(page, button(page, 'Try again'));
    assert.equal(await server.status(await confirm(page, flow)), 200);
  });

  await t.test('a person who is suspended is told so, and can still revoke and sign out', async () => {
    await page.goto(account);
    await setSuspended(alice, true);
    await server.reload();
    await page.getByLabel('Name').fill('Too late');
    await press(page, button(page, 'Create token'));
    assert.match(await page.getByRole('alert').textContent(), /No token was made.*account_suspended/);
    await inspect(page, 'suspended');
    await press(page, button(page, 'Revoke Persistent'));
    await press(page, link(page, 'Done'));
    await heading(page, 'Connected apps');
    assert.equal(await rows(/Persistent|Too late/).count(), 0);
    await press(page, button(page, 'Sign out'));
    await heading(page, 'You are signed out');
    await setSuspended(alice, false);
  });

  await t.test('signing out, even twice, says what is still signed in', async () => {
    await openAccountPage();
    const secondTab = await page.context().newPage();
    await secondTab.goto(account);
    for (const tab of [secondTab, page]) {
      await press(tab, button(tab, 'Sign out'));
      await heading(tab, 'You are signed out');
      assert.ok((await tab.textContent('main')).includes(`did not sign you out at ${new URL(proxy.url).host}`));
    }
    await secondTab.close();
    await inspect(page, 'signed-out');
  });

  await t.test("the next person is offered another account, and does not get the first one's page", async () => {
    await openAccountPage();
    const flow = await consent(page, 'Shared');
    await heading(page, `Continue as ${alice.name}?`);
    await press(page, button(page, 'Use another account'));
    await heading(page, 'Use another account');
    await inspect(page, 'switch');
    await logOutAtForge(page);
    await press(page, button(page, 'Sign in again'));
    await logInAtForge(page, bob);
    const token = await confirm(page, flow, bob);
    assert.match((await server.call(token, 'get_user')).text, new RegExp(bob.name));
    await page.goto(account);
    assert.equal(await page.textContent('h1'), 'Your account');
  });

  await t.test('a person outside the allow list is named, and the app hears of it', async () => {
    await server.reload({ allowUsers: [alice.name] });
    await consent(page, 'Refused');
    await heading(page, `${bob.name} cannot use this server`);
    await button(page, 'Use another account').waitFor();
    await inspect(page, 'refused');
    await press(page, button(page, 'Back to the app'));
    assert.equal((await arrival(page)).get('error'), 'access_denied');
    await server.reload();
  });

  await t.test('Cancel at the forge is no error', async () => {
    await logOutAtForge(page);
    await page.goto(`${account}/sign-in`);
    await logInAtForge(page, carol);
    await page.click('button[name=granted][value=false]');
    await heading(page, 'The sign-in was cancelled');
  });

  await t.test('the consent page warns of the forge’s scopes, and no name draws over it', async () => {
    await page.goto((await beginFlow(server)).url);
    assert.match(await page.textContent('main'), /write scopes, even for “Read only”/);
    await inspect(page, 'consent');
    const { client_id } = (await server.register({ client_name: `\u202Ea${'\u0316'.repeat(90)}${'é'.repeat(200)}` }))
      .json;
    await page.goto((await beginFlow(server, { client_id })).url);
    assert.equal(await page.textContent('h1'), `Connect a${'\u0316'.repeat(4)}${'é'.repeat(94)}…?`);
    await inspect(page, 'long-name');
  });

  await t.test('a mistyped address gets a page', async () => {
    for (const route of ['/oauth/callback', '/oauth/token', '/mcp', '/acount']) {
      await page.goto(server.origin + route);
      await link(page, 'Go to your account').waitFor();
    }
    await inspect(page, 'not-found');
  });

  await t.test('an app that registered once can connect again after more than a year', async () => {
    const redirect_uri = `${home.url}/callback`;
    const register = async () => (await server.register({ redirect_uris: [redirect_uri] })).json.client_id;
    async function connectAs(client_id) {
      const flow = await beginFlow(server, { client_id, redirect_uri });
      await otherPage.goto(flow.url);
      await press(otherPage, button(otherPage, 'Allow and sign in'));
      assert.equal(await server.status(await confirm(otherPage, flow, bob)), 200);
    }
    const [idle, neverUsed] = [await register(), await register()];
    await connectAs(idle);
    await passTime(400 * 86400);
    await register();
    for (const id of [idle, neverUsed]) await connectAs(id);
  });
});
