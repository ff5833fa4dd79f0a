// Whose the daemon's checkout is.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { checkout } from '../support/checkout.js';
import { startDaemon } from '../support/daemon.js';
import { writeFiles } from '../support/forge.js';
import { replyJson, send, serve } from '../support/http.js';
import { run, start } from '../support/process.js';
import { eventually, scratch } from '../support/programs.js';

async function rpc({ url }, token, method, params) {
  const headers = {
    authorization: `Bearer ${token}`,
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
  };
  return (await send(url, { method: 'POST', headers, body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }) }))
    .text;
}

/** A configured forge, and a checkout of a repository on another, which only tea knows. */
async function setUp() {
  const standIn = () =>
    serve((request, response) => replyJson(response, { number: 1, login: 'me', version: '1.25.5' }));
  const [configured, mine] = await Promise.all([standIn(), standIn()]);
  const home = scratch();
  writeFiles(home, { 'tea/config.yml': `logins: [{name: mine, url: "${mine.url}", token: operators-login}]` });
  const options = {
    env: { XDG_CONFIG_HOME: home, FORGEJO_MCP_STATE_DIR: scratch() },
    config: { connections: { work: { baseUrl: configured.url, token: 'work-token' } } },
  };
  return { mine, options, cwd: checkout({ remotes: { origin: `${mine.url}/private/app` } }) };
}

async function assertKeptOut(daemon, token, mine) {
  const call = (name, args) => rpc(daemon, token, 'tools/call', { name, arguments: args });
  const tools = await rpc(daemon, token, 'tools/list');
  assert.match(tools, /get_issue/);
  assert.doesNotMatch(
    tools + (await call('get_server_info')) + (await rpc(daemon, token, 'resources/list')),
    /git_status|mine|private\/app|forgejo:\/\/repo/,
  );
  assert.match(await call('git_status'), /not running in a git checkout/);
  assert.match(await call('get_issue', { index: 1 }), /needs a repository/);
  assert.match(await call('get_issue', { index: 1, repo: 'private/app', connection: 'mine' }), /no connection named/);
  assert.deepEqual(mine.requests, []);
}

test('the working directory is no workspace', async (t) => {
  const { mine, options, cwd } = await setUp();
  const child = start({ ...options, cwd, args: ['serve', '--no-auth', '--listen', '127.0.0.1:0'] });
  t.after(() => child.kill() && once(child, 'exit'));
  let log = '';
  child.stderr.on('data', (chunk) => (log += chunk));
  const [, url] = await eventually(() => log.match(/listening on (\S+)\n/));
  await assertKeptOut({ url }, 'unused', mine);
});

test('a token confined to other connections gets neither the checkout nor its login', async (t) => {
  const { mine, options, cwd } = await setUp();
  const token = (await run(['token', 'create', 'guest', '--connections', 'work'], options)).stdout.trim();
  const daemon = await startDaemon({ t, ...options, cwd });
  await assertKeptOut(daemon, token, mine);
  assert.doesNotMatch(
    await rpc(daemon, daemon.token, 'tools/call', { name: 'get_issue', arguments: { index: 1 } }),
    /isError/,
  );
  assert.equal(mine.requests[0].headers.authorization, 'token operators-login');
});

test('a daemon whose callers bring their own forge token takes no workspace', async () => {
  const { options, cwd } = await setUp();
  const { code, stderr } = await run(
    ['serve', '--listen', '127.0.0.1:0', '--auth', 'forge-token', '--workspace', cwd],
    options,
  );
  assert.deepEqual([code, /--workspace would open the checkout/.test(stderr)], [2, true]);
});
