// Signing in as people do it: Chromium, real Gitea and the official clients. SCREENSHOTS=folder keeps each page.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import * as v2 from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { chromium } from 'playwright-core';
import { createRepository, createUser } from '../support/forge.js';
import { PASSWORD } from '../support/gitea.js';
import { serve } from '../support/http.js';
import { onPath } from '../support/programs.js';
import { beginFlow, startSignInServer } from '../support/sign-in.js';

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
  await page.getByRole('button', { name: 'Allow and sign in' }).click();
  await page.fill('#user_name', user.name);
  await page.fill('#password', PASSWORD);
  await page.press('#password', 'Enter');
  await page.click('#authorize-app');
  await page.waitForURL(`${redirectUrl}?*`);
  const { searchParams } = new URL(page.url());
  await transport.finishAuth(library === v2 ? searchParams : searchParams.get('code'));

  const client = newClient();
  await client.connect(newTransport());
  t.after(() => client.close());
  return { saved, call: (tool, args) => client.callTool({ name: tool, arguments: args }) };
}

test('people sign in with a browser, and each acts as themself', { skip }, async (t) => {
  const [browser, server, alice, bob] = await Promise.all([
    chromium.launch({ executablePath, args: OFFLINE }),
    startSignInServer({ env: { FORGEJO_MCP_ELEVATED: '1' } }),
    createUser(),
    createUser(),
  ]);
  t.after(() => Promise.all([browser.close(), server.stop()]));
  const repository = await createRepository(alice, { private: true });
  const repo = repository.fullName;
  const [page, otherPage] = [await browser.newPage(), await browser.newPage()];
  for (const each of [page, otherPage]) each.setDefaultTimeout(90_000);

  const ofAlice = await connectThroughBrowser({ t, server, library: v2, page, user: alice, name: MARKUP });
  const ofBob = await connectThroughBrowser({
    t,
    server,
    library: { Client, StreamableHTTPClientTransport },
    page: otherPage,
    user: bob,
    name: 'Second',
  });

  await t.test('an issue is authored by the person, and hidden from another', async () => {
    const { number } = JSON.parse(
      (await ofAlice.call('create_issue', { repo, title: 'From an assistant' })).content[0].text,
    );
    assert.equal((await repository.api('GET', `/issues/${number}`)).user.login, alice.name);
    const denied = await ofBob.call('get_issue', { repo, index: number });
    assert.ok(denied.isError && !denied.content[0].text.includes('From an assistant'));
  });

  await t.test('each client refreshes when its access token stops working', async () => {
    for (const [{ saved, call }, user] of [
      [ofAlice, alice],
      [ofBob, bob],
    ]) {
      const before = saved.tokens;
      saved.tokens = { ...before, access_token: `${before.access_token}0` };
      assert.equal(JSON.parse((await call('get_user', {})).content[0].text).login, user.name);
      assert.notEqual(saved.tokens.refresh_token, before.refresh_token);
    }
  });

  await t.test('the account page makes a token and revokes an app, and names stay text', async () => {
    await page.goto(server.origin);
    await inspect(page, 'welcome');
    await page.getByRole('link', { name: 'Sign in' }).click();
    await page.getByLabel('Name').fill(MARKUP);
    await page.getByLabel('Read only').check();
    await page.getByRole('button', { name: 'Create token' }).click();
    const token = await page.textContent('#token');
    await inspect(page, 'token');
    assert.deepEqual(JSON.parse(await page.textContent('details[open] pre')).mcpServers.forgejo, {
      type: 'http',
      url: server.url,
      headers: { Authorization: `Bearer ${token}` },
    });
    assert.equal(await server.status(token), 200);

    await page.getByRole('link', { name: 'Done' }).click();
    await page.getByRole('heading', { name: 'Connected apps' }).waitFor();
    assert.deepEqual(await page.locator('li b').allTextContents(), [MARKUP, MARKUP]);
    assert.equal(await page.getByText(/^Last used/).count(), 2);
    await inspect(page, 'account');
    await page
      .getByRole('button', { name: `Revoke ${MARKUP}` })
      .first()
      .click();
    await page.getByText('None yet').waitFor();
    assert.deepEqual([await server.status(ofAlice.saved.tokens.access_token), await server.status(token)], [401, 200]);
  });

  await t.test('the consent and error pages fit a phone', async () => {
    await page.goto((await beginFlow(server)).url);
    await inspect(page, 'consent');
    await page.goto(`${server.origin}/oauth/callback`);
    await inspect(page, 'error');
  });
});
