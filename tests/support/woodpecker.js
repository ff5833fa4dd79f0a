// Woodpecker beside a forge: the real one, on loopback and without containers, and a stand-in.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { createUser, forgeWith, unique } from './forge.js';
import { PASSWORD } from './forge-server.js';
import { freePort, replyJson, send, serve } from './http.js';
import { eventually, scratch } from './programs.js';
import { watchFor } from './secrets.js';
import { approveAtForge, hiddenFields, plainBrowser } from './sign-in.js';

/** Signs in as a person would, and returns their token of Woodpecker's. */
async function signIn(user, url) {
  const [atForge, atWoodpecker] = [plainBrowser(), plainBrowser()];
  const login = `${user.instance.url}/user/login`;
  await atForge.visit(login, { ...hiddenFields(await atForge.visit(login)), user_name: user.name, password: PASSWORD });
  await atWoodpecker.visit(await approveAtForge(atForge, await atWoodpecker.visit(`${url}/authorize`)));
  const [, csrf] = (await atWoodpecker.visit(`${url}/web-config.js`)).text.match(/WOODPECKER_CSRF = "(.+)"/);
  const headers = { 'x-csrf-token': csrf, cookie: `user_sess=${atWoodpecker.cookies.get('user_sess')}` };
  return watchFor((await send(`${url}/api/user/token`, { method: 'POST', headers })).text);
}

/** Starts the server and an agent from `programs`, a folder. Returns {url, user, token, enable(repository), stop}. */
export async function startWoodpecker(programs) {
  const forge = await forgeWith({ webhook: { ALLOWED_HOST_LIST: 'loopback' } });
  const [user, port, agentPort, folder] = [await createUser(forge), await freePort(), await freePort(), scratch()];
  const url = `http://127.0.0.1:${port}`;
  const application = await user.api('POST', '/user/applications/oauth2', {
    name: 'Woodpecker',
    redirect_uris: [`${url}/authorize`],
    confidential_client: true,
  });
  const log = fs.openSync(path.join(folder, 'output.log'), 'w');
  const common = { PATH: process.env.PATH, HOME: folder, TMPDIR: folder, WOODPECKER_AGENT_SECRET: unique('secret') };
  const children = [];
  const launch = (name, env) =>
    children.push(
      spawn(path.join(programs, name), { cwd: folder, env: { ...common, ...env }, stdio: ['ignore', log, log] }),
    );
  const stop = () => children.forEach((child) => child.kill('SIGKILL'));
  process.prependListener('exit', stop);
  const prefix = `WOODPECKER_${forge.kind.toUpperCase()}`;
  launch('woodpecker-server', {
    WOODPECKER_HOST: url,
    WOODPECKER_SERVER_ADDR: `127.0.0.1:${port}`,
    WOODPECKER_GRPC_ADDR: `127.0.0.1:${agentPort}`,
    WOODPECKER_DISABLE_VERSION_CHECK: 'true',
    WOODPECKER_DATABASE_DATASOURCE: path.join(folder, 'woodpecker.sqlite'),
    WOODPECKER_OPEN: 'true',
    [prefix]: 'true',
    [`${prefix}_URL`]: forge.url,
    [`${prefix}_CLIENT`]: application.client_id,
    [`${prefix}_SECRET`]: application.client_secret,
  });
  await eventually(() => send(`${url}/healthz`).catch(() => undefined), 'Woodpecker to start');
  launch('woodpecker-agent', {
    WOODPECKER_SERVER: `127.0.0.1:${agentPort}`,
    WOODPECKER_BACKEND: 'local',
    WOODPECKER_HEALTHCHECK: 'false',
    WOODPECKER_AGENT_CONFIG_FILE: path.join(folder, 'agent.conf'),
    WOODPECKER_MAX_WORKFLOWS: '4',
  });
  const token = await signIn(user, url);
  const enable = async (repository) => {
    const { id } = await repository.api('GET', '');
    const reply = await send(`${url}/api/repos?forge_remote_id=${id}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}` },
    });
    assert.equal(reply.status, 200, reply.text);
  };
  return { url, user, token, enable, stop };
}

/**
 * Answers as 3.17 was seen to, for the repository acme/app, whose id is 5. Its pipeline 3 is of commit `sha`, and failed
 * in the step with id 32. Tests change `data`: `logs` are the successive replies for that step, as lists of lines.
 */
export async function woodpeckerStandIn(sha) {
  const step = (pid, name, state) => ({
    id: 29 + pid,
    pid,
    name,
    state,
    exit_code: state === 'failure' ? 2 : 0,
    started: 1,
    finished: 2,
  });
  const workflows = [
    { pid: 1, name: 'test', state: 'failure', children: [step(2, 'build', 'success'), step(3, 'check', 'failure')] },
  ];
  const data = {
    token: undefined,
    logs: [],
    pipeline: { number: 3, status: 'failure', event: 'push', commit: sha, workflows },
  };
  const entry = (text, line) => ({ line, data: text ? Buffer.from(text).toString('base64') : null, type: 0 });
  const server = await serve(({ method, path: route, headers }, response) => {
    if (data.token && headers.authorization !== `Bearer ${data.token}`) return response.writeHead(401).end();
    switch (`${method} ${route}`) {
      case 'GET /api/repos/lookup/acme/app':
        return replyJson(response, { id: 5, full_name: 'acme/app' });
      case 'GET /api/repos/5/pipelines/3':
        return replyJson(response, data.pipeline);
      case 'GET /api/repos/5/logs/3/32':
        return replyJson(response, (data.logs.length > 1 ? data.logs.shift() : data.logs[0])?.map(entry) ?? null);
      case 'POST /api/repos/5/pipelines/3':
        return replyJson(response, { number: 4, status: 'pending' });
      case 'POST /api/repos/5/pipelines/3/cancel':
        return response.writeHead(204).end();
      default:
        return response.writeHead(404).end();
    }
  });
  return { ...server, data };
}
