// A daemon that signs people in through a real forge, and a browser made of plain requests to go through it.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { startDaemon } from './daemon.js';
import { apiFor, createUser, plainForge, unique } from './forge.js';
import { PASSWORD } from './forge-server.js';
import { freePort, send } from './http.js';
import { eventually, scratch } from './programs.js';
import { modern, post, toolCall } from './streamable.js';

export const REDIRECT = 'https://assistant.example.test/callback';

/** The operator registers the application and starts the daemon. `forgeUrl` may be a proxy in front of Gitea. */
export async function startSignInServer({ t, forgeUrl = plainForge.url, oauth, limits, env } = {}) {
  const operator = await createUser();
  const origin = `http://127.0.0.1:${await freePort()}`;
  const application = await operator.api('POST', '/user/applications/oauth2', {
    name: unique('app'),
    redirect_uris: [`${origin}/oauth/callback`],
    confidential_client: true,
  });
  const stateDir = scratch();
  const file = path.join(scratch(), 'config.json');
  const configure = (changes, connection) => {
    const config = {
      publicUrl: origin,
      connections: { other: operator.connection, work: { baseUrl: forgeUrl, token: operator.token, ...connection } },
      oauth: {
        connection: 'work',
        clientId: application.client_id,
        clientSecret: application.client_secret,
        ...oauth,
        ...changes,
      },
      daemon: { stateDir, limits: { requestsPerMinute: 1e6, rejectedPerMinute: 1e6, ...limits } },
    };
    fs.writeFileSync(file, JSON.stringify(config));
  };
  const server = {
    operator,
    application,
    stateDir,
    start: async () =>
      Object.assign(
        server,
        await startDaemon({ env, token: null, args: ['--config', file, '--listen', new URL(origin).host] }),
      ),
    /** Changes the "oauth" settings and its connection. The daemon also forgets what the forge said of each account. */
    async reload(changes, connection) {
      const reloads = () => server.log().split('reloaded the configuration').length;
      const before = reloads();
      configure(changes, connection);
      server.child.kill('SIGHUP');
      await eventually(() => reloads() > before, 'the reload');
    },
    call: (token, name, args = {}) => post(server, toolCall(modern, name, args), { token }),
    /** The status that a request with this token gets. */
    status: async (token) => (await post(server, modern('tools/list'), { token })).status,
    async request(route, options) {
      const reply = await send(origin + route, options);
      return {
        ...reply,
        json: reply.headers['content-type'] === 'application/json' ? JSON.parse(reply.text) : undefined,
      };
    },
    postForm: (route, fields) => server.request(route, formRequest(fields)),
    register: (metadata) =>
      server.request('/oauth/register', {
        method: 'POST',
        body: JSON.stringify({ client_name: 'Assistant', redirect_uris: [REDIRECT], ...metadata }),
      }),
  };
  configure();
  await server.start();
  t?.after(() => server.stop());
  return server;
}

const encode = (fields) =>
  new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined)).toString();

function formRequest(fields) {
  const body = encode(fields);
  return {
    method: 'POST',
    body,
    headers: { 'content-type': 'application/x-www-form-urlencoded', 'content-length': body.length },
  };
}

const unescapeHtml = (text) =>
  text.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code)).replaceAll('&amp;', '&');
export const hiddenFields = ({ text }) =>
  Object.fromEntries(
    [...text.matchAll(/<input type="hidden" name="(\w+)" value="([^"]*)"/g)].map(([, name, value]) => [
      name,
      unescapeHtml(value),
    ]),
  );

/** Keeps cookies, and follows no redirect. With `fields`, a visit is a POST. */
export function plainBrowser() {
  const cookies = new Map();
  const visit = async (url, fields) => {
    const options = fields ? formRequest(fields) : {};
    const reply = await send(url, {
      ...options,
      headers: { ...options.headers, cookie: [...cookies].map((pair) => pair.join('=')).join('; ') },
    });
    for (const line of reply.headers['set-cookie'] ?? []) cookies.set(...line.match(/^([^=]+)=([^;]*)/).slice(1));
    return { ...reply, location: reply.headers.location && new URL(reply.headers.location, url) };
  };
  return { visit, cookies };
}

/** A new user, with a browser that is signed in at the forge. */
export async function createPerson() {
  const person = { ...(await createUser()), ...plainBrowser() };
  const login = `${plainForge.url}/user/login`;
  const reply = await person.visit(login, {
    ...hiddenFields(await person.visit(login)),
    user_name: person.name,
    password: PASSWORD,
  });
  assert.equal(reply.status, 303);
  return person;
}

/** Follows the daemon's redirect to the forge, approves there if asked to, and returns the URL of the way back. */
export async function approveAtForge(person, { location }) {
  const page = await person.visit(location.href);
  const reply = page.location
    ? page
    : await person.visit(`${location.origin}/login/oauth/grant`, { ...hiddenFields(page), granted: 'true' });
  return reply.location.href;
}

/** Comes back from the forge to `url`, and confirms the account if that is offered. Returns the last reply. */
export async function confirmAccount(person, url, fields) {
  const back = await person.visit(url);
  if (back.location?.pathname !== '/oauth/continue') return back;
  const page = await person.visit(back.location.href);
  if (page.status !== 200) return page;
  return person.visit(back.location.href, { ...hiddenFields(page), decision: 'continue', ...fields });
}

export const setSuspended = ({ name }, prohibit_login) =>
  apiFor(plainForge, `token ${plainForge.adminToken}`)('PATCH', `/admin/users/${name}`, {
    login_name: name,
    source_id: 0,
    prohibit_login,
  });

export async function revokeAtForge(person, { application }) {
  const settings = await person.visit(`${plainForge.url}/user/settings/applications`);
  const [route] = settings.text.match(new RegExp(`/user/settings/applications/oauth2/${application.id}/revoke/\\d+`));
  assert.equal((await person.visit(plainForge.url + route, hiddenFields(settings))).status, 200);
}

/** One client's attempt to get access. `changes` alter the parameters of a step; undefined takes one away. */
export async function beginFlow(server, changes) {
  const verifier = randomBytes(32).toString('base64url');
  server.clientId ??= (await server.register()).json?.client_id;
  const common = {
    client_id: changes?.client_id ?? server.clientId,
    redirect_uri: changes?.redirect_uri ?? REDIRECT,
    resource: server.url,
  };
  const challenge = {
    code_challenge: createHash('sha256').update(verifier).digest('base64url'),
    code_challenge_method: 'S256',
  };
  const flow = {
    url: `${server.origin}/oauth/authorize?${encode({ response_type: 'code', state: 'a b&c=é', ...common, ...challenge, ...changes })}`,
    consent: async (person, fields) =>
      person.visit(flow.url, {
        ...hiddenFields(await person.visit(flow.url)),
        decision: 'allow',
        access: 'write',
        ...fields,
      }),
    /** The daemon's last reply to the browser. */
    signIn: async (person, fields) =>
      confirmAccount(person, await approveAtForge(person, await flow.consent(person, fields))),
    code: async (person, fields) => (await flow.signIn(person, fields)).location.searchParams.get('code'),
    redeem: (code, more) =>
      server.postForm('/oauth/token', {
        grant_type: 'authorization_code',
        code,
        code_verifier: verifier,
        ...common,
        ...more,
      }),
    refresh: (token, more) =>
      server.postForm('/oauth/token', {
        grant_type: 'refresh_token',
        refresh_token: token,
        client_id: common.client_id,
        ...more,
      }),
  };
  return flow;
}

/** The whole flow: {access, refresh, scope, flow}. */
export async function connectApp(server, person, access = 'write', changes = {}) {
  const flow = await beginFlow(server, changes);
  const { status, json, text } = await flow.redeem(await flow.code(person, { access }));
  assert.equal(status, 200, text);
  return { access: json.access_token, refresh: json.refresh_token, scope: json.scope, flow };
}

/** Signs in on the account page: {page, submit, createToken}. */
export async function openAccount(server, person) {
  const url = `${server.origin}/account`;
  await confirmAccount(person, await approveAtForge(person, await person.visit(`${url}/sign-in`)));
  const page = () => person.visit(url);
  const { csrf } = hiddenFields(await page());
  const submit = (fields) => person.visit(url, { csrf, nonce: unique('nonce'), ...fields });
  const createToken = async (name, access = 'write') => {
    const { location } = await submit({ action: 'create', name, access });
    return (await person.visit(location.href)).text.match(/id="token">(\w+)</)[1];
  };
  return { page, submit, createToken };
}
