// The authorization server's side of the protocol, against real Gitea.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { createAuthority } from '../support/certificates.js';
import { startDaemon } from '../support/daemon.js';
import { createRepository } from '../support/forge.js';
import { replyJson, send, serve } from '../support/http.js';
import { run } from '../support/process.js';
import { eventually } from '../support/programs.js';
import {
  approveAtForge,
  beginFlow,
  confirmAccount,
  connectApp,
  createPerson,
  hiddenFields,
  openAccount,
  plainBrowser,
  REDIRECT,
  startSignInServer,
} from '../support/sign-in.js';
import { dial, headOf, legacy, modern, post, resultOf, toolCall } from '../support/streamable.js';

const [server, alice, bob] = await Promise.all([startSignInServer(), createPerson(), createPerson()]);
after(() => server.stop());
const repository = await createRepository(alice, { private: true });
const repo = repository.fullName;

const assertError = ({ status, json }, error, expected = 400) =>
  assert.deepEqual([status, json.error], [expected, error]);

function assertPage({ status, text, location }, code, expected = 400) {
  assert.deepEqual([status, text.match(/Error code: <code>(\w+)/)?.[1], location], [expected, code, undefined]);
}

test('the challenge leads to metadata that advertises only what is on', async (t) => {
  const { status, headers } = await post(server, modern('tools/list'), { token: null });
  assert.equal(status, 401);
  assert.equal(
    headers['www-authenticate'],
    `Bearer realm="forgejo-mcp", resource_metadata="${server.origin}/.well-known/oauth-protected-resource/mcp", scope="read write"`,
  );
  for (const suffix of ['/mcp', '']) {
    const { json } = await server.request(`/.well-known/oauth-protected-resource${suffix}`);
    assert.deepEqual(
      [json.resource, json.authorization_servers, json.scopes_supported],
      [server.url, [server.origin], ['read', 'write']],
    );
  }
  const metadata = async () => (await server.request('/.well-known/oauth-authorization-server')).json;
  const usual = await metadata();
  assert.deepEqual(
    [usual.issuer, usual.code_challenge_methods_supported, usual.client_id_metadata_document_supported],
    [server.origin, ['S256'], undefined],
  );
  assert.equal(usual.registration_endpoint, `${server.origin}/oauth/register`);

  t.after(() => server.reload());
  await server.reload({ registration: false, metadataHosts: ['assistant.example.test'] });
  const changed = await metadata();
  assert.deepEqual([changed.registration_endpoint, changed.client_id_metadata_document_supported], [undefined, true]);
  assert.equal((await server.register()).status, 404);
});

test('a code comes with the state and the issuer, and only for its verifier, client, redirect and resource', async () => {
  const flow = await beginFlow(server);
  const { status, location } = await flow.signIn(alice);
  assert.deepEqual(
    [status, location.href.split('?')[0], location.searchParams.get('state'), location.searchParams.get('iss')],
    [303, REDIRECT, 'a b&c=é', server.origin],
  );
  const code = location.searchParams.get('code');
  assert.equal(await server.status(code), 401);
  assertError(await flow.redeem(code, { code_verifier: 'w'.repeat(43) }), 'invalid_grant');
  assertError(await flow.redeem(code, { code_verifier: undefined }), 'invalid_grant');
  assertError(await flow.redeem(code, { redirect_uri: `${REDIRECT}2` }), 'invalid_grant');
  assertError(await flow.redeem(code, { client_id: (await server.register()).json.client_id }), 'invalid_grant');
  assertError(await flow.redeem(code, { client_id: 'nobody' }), 'invalid_client');
  assertError(await flow.redeem(code, { resource: 'https://other.example.test/mcp' }), 'invalid_target');
  assertError(await flow.redeem(code, { grant_type: 'password' }), 'unsupported_grant_type');

  const { json, headers } = await flow.redeem(code);
  assert.deepEqual(
    [json.token_type, json.expires_in, json.scope, headers['cache-control']],
    ['Bearer', 3600, 'read write', 'no-store'],
  );
  assert.equal(await server.status(json.access_token), 200);
  assertError(await flow.redeem(code), 'invalid_grant');
  assert.equal(await server.status(json.access_token), 401, 'a replayed code revokes what it gave');
});

test('a faulty request for access gets a page and no redirect', async () => {
  for (const [changes, code] of [
    [{ redirect_uri: `${REDIRECT}/more` }, 'invalid_request'],
    [{ redirect_uri: 'https://assistant.example.test:8443/callback' }, 'invalid_request'],
    [{ resource: 'https://other.example.test/mcp' }, 'invalid_target'],
    [{ code_challenge: undefined }, 'invalid_request'],
    [{ code_challenge_method: 'plain' }, 'invalid_request'],
    [{ response_type: 'token' }, 'unsupported_response_type'],
    [{ state: 's'.repeat(2049) }, 'invalid_request'],
    [{ client_id: 'nobody' }, 'invalid_client'],
  ]) {
    assertPage(await alice.visit((await beginFlow(server, changes)).url), code);
  }
  assertPage(await alice.visit(`${(await beginFlow(server)).url}&state=again`), 'invalid_request');
});

test('a loopback redirect may use any port', async () => {
  const { client_id } = (await server.register({ redirect_uris: ['http://localhost/done?app=1'] })).json;
  const { location } = await (
    await beginFlow(server, { client_id, redirect_uri: 'http://localhost:49152/done?app=1' })
  ).signIn(alice);
  assert.match(location.href, /^http:\/\/localhost:49152\/done\?app=1&code=/);
});

test('consent needs its CSRF token, can be denied, and holds for one trip of one browser', async () => {
  const flow = await beginFlow(server);
  assertPage(await flow.consent(alice, { csrf: undefined }), 'invalid_csrf_token', 403);
  assertPage(await flow.consent(alice, hiddenFields(await bob.visit(flow.url))), 'invalid_csrf_token', 403);
  assertPage(await flow.consent(alice, { access: 'elevated' }), 'invalid_scope');
  const { searchParams } = (await flow.consent(alice, { decision: 'deny' })).location;
  assert.deepEqual(Object.fromEntries(searchParams), { error: 'access_denied', state: 'a b&c=é', iss: server.origin });

  const toForge = await flow.consent(alice);
  assert.equal(
    toForge.location.searchParams.get('scope'),
    'write:repository write:issue write:notification read:user read:organization',
  );
  assertPage(await bob.visit(await approveAtForge(bob, toForge)), 'invalid_state');
  const back = await approveAtForge(alice, toForge);
  assert.ok((await confirmAccount(alice, back)).location.searchParams.has('code'));
  assertPage(await alice.visit(back), 'invalid_state');
});

test('an account is confirmed only from its own page, and not by whoever goes back after a sign-out', async () => {
  const account = await openAccount(server, alice);
  const flow = await beginFlow(server);
  const { href } = (await alice.visit(await approveAtForge(alice, await flow.consent(alice)))).location;
  const fields = { ...hiddenFields(await alice.visit(href)), decision: 'continue' };
  assertPage(await bob.visit(href), 'invalid_state');
  assertPage(await alice.visit(href, { ...fields, csrf: undefined }), 'invalid_csrf_token', 403);
  assert.equal((await alice.visit(href, { ...fields, login: bob.name })).location, undefined);
  for (let click = 0; click < 2; click++)
    assert.ok((await alice.visit(href, fields)).location.searchParams.has('code'));
  await account.submit({ action: 'sign-out' });
  assertPage(await alice.visit(href, fields), 'invalid_state');
});

test('a burst of refreshes, with the old token or the new, all get the same answer', async () => {
  const app = await connectApp(server, alice);
  const [first, ...others] = await Promise.all(Array.from({ length: 10 }, () => app.flow.refresh(app.refresh)));
  for (const other of others) assert.deepEqual(other.json, first.json);
  assert.equal(await server.status(first.json.access_token), 200);
  assert.deepEqual((await app.flow.refresh(first.json.refresh_token)).json, first.json);
  assert.deepEqual((await app.flow.refresh(app.refresh)).json, first.json);
});

test('a form for a token that is sent twice at once makes one token, which each response shows once', async () => {
  const account = await openAccount(server, bob);
  const fields = { action: 'create', name: '鍵'.repeat(100), access: 'read', nonce: 'same' };
  const shown = async ({ location }) => (await bob.visit(location.href)).text.match(/id="token">(\w+)</)?.[1];
  const replies = await Promise.all([account.submit(fields), account.submit(fields)]);
  const token = await shown(replies[0]);
  assert.deepEqual(
    [await shown(replies[1]), await shown(replies[0]), await server.status(token)],
    [token, undefined, 200],
  );
});

test('an access token expires, and a refresh replaces it', async (t) => {
  t.after(() => server.reload());
  await server.reload({ accessTokenSeconds: 1 });
  const app = await connectApp(server, alice);
  await eventually(async () => (await server.status(app.access)) === 401, 'the token to expire');
  await server.reload();
  assert.equal(await server.status((await app.flow.refresh(app.refresh)).json.access_token), 200);
});

test('revoking either token ends the grant', async () => {
  for (const kind of ['access', 'refresh']) {
    const app = await connectApp(server, alice);
    assert.equal((await server.postForm('/oauth/revoke', { token: app[kind] })).status, 200);
    assert.equal(await server.status(app.access), 401);
    assertError(await app.flow.refresh(app.refresh), 'invalid_grant');
  }
  assert.equal((await server.postForm('/oauth/revoke', { token: 'unknown' })).status, 200);
});

test('a call that starts after its grant was revoked is refused, though its request had been let in', async () => {
  const { access } = await connectApp(server, alice);
  const body = JSON.stringify(toolCall(legacy, 'get_user', {}).message);
  const connection = await dial(server);
  connection.socket.write(headOf({ token: access }, `Content-Length: ${body.length}`, 'Expect: 100-continue'));
  await connection.until(/100 Continue/);
  await server.postForm('/oauth/revoke', { token: access });
  connection.socket.write(body);
  await connection.until(/"result"/);
  connection.socket.destroy();
  assert.match(connection.text(), /expired or was revoked/);
});

test('a read-only grant cannot write by any way in', async () => {
  const { access, scope } = await connectApp(server, alice, 'read');
  assert.equal(scope, 'read');
  assert.equal(resultOf(await server.call(access, 'get_repository', { repo })).full_name, repo);
  const issue = { repo, title: 'Not allowed' };
  for (const reply of [
    await server.call(access, 'create_issue', issue),
    await server.call(access, 'call_write_tool', { name: 'create_issue', arguments: issue }),
  ]) {
    assertError(reply, 'insufficient_scope', 403);
    assert.match(
      reply.headers['www-authenticate'],
      /^Bearer error="insufficient_scope", resource_metadata=".*", scope="read write"$/,
    );
  }
  const batch = await post(
    server,
    { message: [{ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'create_issue', arguments: issue } }] },
    { token: access },
  );
  assert.match(batch.text, /access is read-only/);
  assert.ok(
    (await server.call(access, 'call_read_tool', { name: 'create_issue', arguments: issue })).json.result.isError,
  );
  assert.deepEqual(await repository.api('GET', '/issues'), []);
  assert.doesNotMatch((await alice.visit((await beginFlow(server, { scope: 'read' })).url)).text, /value="write"/);
});

test("a person never gets the operator's tokens, metrics or other connections", async () => {
  const secret = (await createRepository(server.operator, { private: true })).fullName;
  const { access } = await connectApp(server, alice);
  for (const connection of [undefined, 'work', 'other']) {
    assert.ok(
      (await server.call(access, 'get_repository', { repo: secret, connection })).json.result.isError,
      connection,
    );
  }
  assert.equal((await server.request('/metrics', { headers: { authorization: `Bearer ${access}` } })).status, 403);
  assert.equal(await server.status(alice.token), 401, "the forge's token is not ours");
  assert.equal(
    (await post({ url: `${server.url}?access_token=${access}` }, toolCall(modern, 'get_repository', { repo }))).status,
    401,
  );
});

test('elevated access is offered with the flag, never preselected, and needed for elevated tools', async (t) => {
  assert.doesNotMatch(
    (await alice.visit((await beginFlow(server, { scope: 'elevated' })).url)).text,
    /value="elevated"/,
  );
  const elevated = await startSignInServer({ t, env: { FORGEJO_MCP_ELEVATED: '1' } });
  const { text } = await alice.visit((await beginFlow(elevated, { scope: 'elevated' })).url);
  assert.deepEqual(text.match(/value="(read|write|elevated)"( checked)?/g), [
    'value="read"',
    'value="write" checked',
    'value="elevated"',
  ]);
  const create = (token) => elevated.call(token, 'create_repo', { name: 'made-by-an-app' });
  const refused = await create((await connectApp(elevated, alice)).access);
  assert.match(refused.headers['www-authenticate'], /insufficient_scope.*scope="read write elevated"/);
  resultOf(await create((await connectApp(elevated, alice, 'elevated')).access));
  assert.equal((await alice.api('GET', `/repos/${alice.name}/made-by-an-app`)).owner.login, alice.name);
});

test('the account page makes, lists and revokes only its own tokens', async () => {
  const [mine, theirs] = [await openAccount(server, alice), await openAccount(server, bob)];
  const [writer, reader] = [await mine.createToken('laptop'), await mine.createToken('reader', 'read')];
  const { number } = resultOf(await server.call(writer, 'create_issue', { repo, title: 'By token' }));
  assert.equal((await repository.api('GET', `/issues/${number}`)).user.login, alice.name);
  assert.match((await server.call(reader, 'create_issue', { repo, title: 'No' })).text, /access is read-only/);

  const create = (fields) => mine.submit({ action: 'create', name: 'more', access: 'write', ...fields });
  assertPage(await create({ csrf: undefined }), 'invalid_csrf_token', 403);
  for (const fields of [
    { name: 'laptop' },
    { name: ' ' },
    { name: '\u200B\u3164' },
    { name: 'lap\u200Btop' },
    { name: 'é'.repeat(101) },
    { name: 'a\nb' },
    { access: 'elevated' },
    { days: '366' },
  ]) {
    assert.match((await create(fields)).text, /role="alert"/, JSON.stringify(fields));
  }
  const { text, headers } = await mine.page();
  assert.ok(
    !text.includes(writer) && !text.includes('<bdi>more') && !(await theirs.page()).text.includes('<bdi>laptop'),
  );
  assert.match(
    headers['content-security-policy'],
    /^default-src 'none'; base-uri 'none'; frame-ancestors 'none'; style-src 'sha256-[^']+'; form-action 'self'$/,
  );
  const [, id] = text.match(/value="(\d+)" aria-label="Revoke laptop"/);
  await theirs.submit({ action: 'revoke', id });
  assertPage(await mine.submit({ action: 'revoke', id, csrf: undefined }), 'invalid_csrf_token', 403);
  assert.equal(await server.status(writer), 200);
  await mine.submit({ action: 'revoke', id });
  assert.deepEqual([await server.status(writer), await server.status(reader)], [401, 200]);

  const session = alice.cookies.get('forgejo_mcp_session');
  const pageWith = async (cookie) => {
    const browser = plainBrowser();
    browser.cookies.set('forgejo_mcp_session', cookie);
    return (await browser.visit(`${server.origin}/account`)).text;
  };
  assert.equal(await server.status(session), 401, 'a session is no token');
  assert.doesNotMatch(await pageWith(reader), /Signed in as/, 'a token is no session');
  assert.match(await pageWith(session), /Signed in as/);
  await mine.submit({ action: 'sign-out' });
  assert.doesNotMatch(await pageWith(session), /Signed in as/);
});

test('the store and the log hold no usable secret', async () => {
  const app = await connectApp(server, bob);
  const renewed = (await app.flow.refresh(app.refresh)).json;
  const personal = await (await openAccount(server, bob)).createToken('kept');
  const files = fs.readdirSync(server.stateDir).map((name) => path.join(server.stateDir, name));
  const stored = files
    .filter((file) => file.includes('tokens.db'))
    .map((file) => fs.readFileSync(file, 'latin1'))
    .join('');
  assert.ok(stored.includes(bob.name));
  const key = fs.readFileSync(path.join(server.stateDir, 'oauth.key'), 'utf8');
  // The forge's tokens are JWTs, which all begin alike.
  for (const secret of [
    app.access,
    ...app.refresh.split('.'),
    renewed.access_token,
    renewed.refresh_token.split('.')[1],
    personal,
    bob.cookies.get('forgejo_mcp_session'),
    key,
    server.application.client_secret,
    'eyJhbGci',
  ]) {
    assert.ok(!stored.includes(secret) && !server.log().includes(secret), secret);
  }
  for (const file of files) assert.equal(fs.statSync(file).mode & 0o077, 0, file);
});

test('metadata documents come only from metadataHosts, and registration is bounded', async (t) => {
  const authority = createAuthority();
  const publisher = await serve(
    ({ path: route }, response) => {
      if (route === '/moved') response.writeHead(302, { location: '/client.json' }).end();
      else
        replyJson(response, {
          client_id: `${publisher.url}${route === '/huge' ? route : '/client.json'}`,
          client_name: 'Published',
          redirect_uris: [REDIRECT],
          logo: route === '/huge' ? 'x'.repeat(70000) : '',
        });
    },
    { tls: authority.issue() },
  );
  const own = await startSignInServer({ t, env: { SSL_CERT_FILE: authority.caFile } });
  const consentPage = async (route, changes) =>
    alice.visit((await beginFlow(own, { client_id: publisher.url + route, ...changes })).url);
  assertPage(await consentPage('/client.json'), 'invalid_client');
  assert.equal(publisher.requests.length, 0);

  await own.reload({ metadataHosts: [new URL(publisher.url).host] });
  assert.match((await consentPage('/client.json')).text, /<bdi>Published<.*published by 127\.0\.0\.1/);
  for (const route of ['/other.json', '/moved', '/huge', '/a/../client.json', '/'])
    assertPage(await consentPage(route), 'invalid_client');
  assertPage(await consentPage('/client.json', { redirect_uri: `${REDIRECT}2` }), 'invalid_request');
  assertPage(await consentPage('/client.json', { redirect_uri: undefined }), 'invalid_request');
  const app = await connectApp(own, alice, 'write', { client_id: `${publisher.url}/client.json` });
  assert.equal(await own.status((await app.flow.refresh(app.refresh)).json.access_token), 200);
  assert.ok(publisher.requests.every(({ headers }) => !headers.authorization && !headers.cookie));

  for (const uris of [
    [],
    'text',
    ['http://assistant.example.test/'],
    ['javascript://x/%0Aalert(1)'],
    [`${REDIRECT}#part`],
    Array(11).fill(REDIRECT),
  ]) {
    assertError(await own.register({ redirect_uris: uris }), 'invalid_redirect_uri');
  }
  for (let count = 1; count < 60; count++) assert.equal((await own.register()).status, 201);
  const refused = await own.register();
  assert.ok(refused.status === 429 && refused.headers['retry-after'] > 0);
});

test('behind a proxy, every URL is the public one and cookies are secure', async (t) => {
  const publicUrl = 'https://mcp.example.test/team';
  const config = {
    publicUrl,
    connections: { work: { baseUrl: alice.instance.url } },
    oauth: { clientId: 'id', clientSecret: 'the-secret' },
  };
  const daemon = await startDaemon({ t, token: null, config });
  const get = (route) => send(daemon.origin + route, { headers: { host: 'mcp.example.test' } });
  assert.equal(
    JSON.parse((await get('/.well-known/oauth-protected-resource/team/mcp')).text).resource,
    `${publicUrl}/mcp`,
  );
  assert.equal(JSON.parse((await get('/.well-known/oauth-authorization-server/team')).text).issuer, publicUrl);
  const { headers } = await get('/account/sign-in');
  assert.equal(new URL(headers.location).searchParams.get('redirect_uri'), `${publicUrl}/oauth/callback`);
  assert.match(headers['set-cookie'][0], /^__Host-\w+=\w+; Path=\/; HttpOnly; SameSite=Lax; Secure$/);
});

test('a half-made configuration stops the start, and says what is missing', async () => {
  const connections = { work: alice.connection };
  const oauth = { clientId: 'id', clientSecret: 'the-secret' };
  const publicUrl = 'https://mcp.example.test';
  for (const [config, cause] of [
    [{ oauth }, /needs "publicUrl"/],
    [{ oauth, publicUrl: 'http://mcp.example.test' }, /must be an https URL/],
    [{ oauth: { clientId: 'id' }, publicUrl }, /one of "clientSecret" and "clientSecretFile"/],
    [{ oauth: { clientId: 'id', clientSecretFile: 'missing' }, publicUrl }, /client secret cannot be read/],
    [{ oauth: { ...oauth, connection: 'wrok' }, publicUrl }, /none named "wrok"/],
    [{ oauth: { ...oauth, keyFile: '/dev/null' }, publicUrl }, /key file .* too short/],
    [{ oauth, publicUrl, daemon: { auth: 'forge-token' } }, /contradict/],
  ]) {
    const { code, stderr } = await run(['serve', '--listen', '127.0.0.1:0'], { config: { connections, ...config } });
    assert.notEqual(code, 0);
    assert.match(stderr, cause);
  }
});
