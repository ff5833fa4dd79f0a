import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { createUser } from '../support/forge.js';
import { run } from '../support/process.js';
import { program, scratch } from '../support/programs.js';

const url = 'https://mcp.example.com/mcp';
const headers = (token) => ({ Authorization: `Bearer ${token}` });
const entry = async (args, options) => JSON.parse((await run(['setup', ...args], options)).stdout);

test('each client gets a remote entry in its own form', async () => {
  const expected = {
    'claude-code': { mcpServers: { forgejo: { type: 'http', url, headers: headers('${FORGEJO_MCP_TOKEN}') } } },
    opencode: {
      mcp: { servers: { forgejo: { type: 'remote', url, headers: headers('{env:FORGEJO_MCP_TOKEN}'), oauth: false } } },
    },
    pi: { mcpServers: { forgejo: { url, headers: headers('${FORGEJO_MCP_TOKEN}') } } },
    antigravity: { mcpServers: { forgejo: { serverUrl: url, headers: headers('YOUR_TOKEN') } } },
    cursor: { mcpServers: { forgejo: { url, headers: headers('${env:FORGEJO_MCP_TOKEN}') } } },
    gemini: { mcpServers: { forgejo: { httpUrl: url, headers: headers('${FORGEJO_MCP_TOKEN}') } } },
    vscode: { servers: { forgejo: { type: 'http', url, headers: headers('${env:FORGEJO_MCP_TOKEN}') } } },
    zed: { context_servers: { forgejo: { url, headers: headers('YOUR_TOKEN') } } },
  };
  for (const [client, value] of Object.entries(expected)) assert.deepEqual(await entry([client, '--url', url]), value);
  assert.equal(
    (await run(['setup', 'codex', '--url', url])).stdout,
    `[mcp_servers.forgejo]\nurl = "${url}"\nbearer_token_env_var = "FORGEJO_MCP_TOKEN"\n`,
  );
  for (const hosted of ['chatgpt', 'claude.ai']) {
    assert.equal((await run(['setup', hosted, '--url', url])).stdout, `${url}\n`);
    assert.match((await run(['setup', hosted])).stderr, /public https address/);
  }
  assert.match((await run(['setup', 'claude-desktop', '--url', url])).stderr, /custom connector/);
});

test('a local entry starts a server that works from any folder', async () => {
  const user = await createUser();
  const cwd = scratch();
  fs.writeFileSync(path.join(cwd, 'my "token"'), `${user.token}\n`);
  const env = { FORGEJO_BASE_URL: user.instance.url, FORGEJO_TOKEN_FILE: 'my "token"' };
  const { forgejo } = (await entry(['claude-code', '--read-only'], { env, cwd })).mcpServers;
  const info = JSON.parse(
    execFileSync(forgejo.command, [...forgejo.args, 'call', 'get_server_info'], { env: forgejo.env, cwd: '/' }),
  );
  assert.equal(info.connections[0].user, user.name);
  assert.equal(info.connections[0].tier, 'read');
  assert.deepEqual((await entry(['opencode'], { env, cwd })).mcp.servers.forgejo, {
    type: 'local',
    command: [program],
    environment: forgejo.env,
  });
});

test('a token in the environment is passed on by name, and never printed', async () => {
  const env = { FORGEJO_BASE_URL: 'https://git.example.com', FORGEJO_TOKEN: 'secret-token' };
  const { stdout, stderr } = await run(['setup', 'codex'], { env });
  assert.match(stdout, /\nenv_vars = \["FORGEJO_TOKEN",.*"HTTPS_PROXY",.*"GH_TOKEN"/);
  assert.match(stdout, /\[mcp_servers\.forgejo\.env\]\nFORGEJO_BASE_URL = "https:\/\/git\.example\.com"\n$/);
  assert.doesNotMatch(stdout + stderr, /secret-token/);
  assert.equal((await entry(['gemini'], { env })).mcpServers.forgejo.env.FORGEJO_TOKEN, '${FORGEJO_TOKEN}');
  const desktop = await run(['setup', 'claude-desktop'], { env });
  assert.deepEqual(JSON.parse(desktop.stdout).mcpServers.forgejo.env, { FORGEJO_BASE_URL: env.FORGEJO_BASE_URL });
  assert.match(desktop.stderr, /may not see FORGEJO_TOKEN.*forgejo-mcp login/);
});

test('every setting in the environment is carried into the entry', async () => {
  const cwd = fs.realpathSync(scratch());
  fs.writeFileSync(path.join(cwd, 'second'), 'secret-token\n');
  const flags = ['READ_ONLY', 'FORGE_READ_ONLY', 'LOCKDOWN', 'PUSH', 'ELEVATED', 'ALLOW_PRIVATE_TO_PUBLIC'];
  const settings = {
    ...Object.fromEntries(flags.map((name) => [`FORGEJO_MCP_${name}`, '1'])),
    FORGEJO_MCP_REPOSITORIES: 'acme/*,other/app',
    FORGEJO_MCP_TOOLSETS: 'wiki',
    FORGEJO_MCP_ALLOW_SECRETS_IN: 'tests/**',
    FORGEJO_MCP_ELEVATED_TOKEN_FILE: path.join(cwd, 'second'),
    MAX_FILE_BYTES: '4096',
    MAX_DIFF_BYTES: '4096',
  };
  const carried = { FORGEJO_BASE_URL: 'https://git.example.com', ...settings };
  const env = { ...carried, FORGEJO_MCP_ELEVATED_TOKEN_FILE: 'second' };
  for (const client of ['claude-desktop', 'claude-code'])
    assert.deepEqual((await entry([client], { env, cwd })).mcpServers.forgejo.env, carried);
  const named = JSON.parse((await run(['setup', 'codex'])).stdout.match(/^env_vars = (.*)$/m)[1]);
  for (const name of Object.keys(settings)) assert.ok(named.includes(name), name);
});

test('the variables that the configuration file takes tokens from are passed on', async () => {
  const config = { connections: { work: { baseUrl: 'https://git.example.com', tokenEnv: 'WORK_TOKEN' } } };
  assert.match((await run(['setup', 'codex'], { config })).stdout, /env_vars = \["WORK_TOKEN",/);
  assert.deepEqual((await entry(['vscode'], { config })).servers.forgejo.env, { WORK_TOKEN: '${env:WORK_TOKEN}' });
});

test("Claude Code's entry lists every tool, unless toolsets were chosen", async () => {
  const args = async (words, env) => (await entry(['claude-code', ...words], { env })).mcpServers.forgejo.args;
  assert.deepEqual(await args([]), ['--toolsets', 'all']);
  assert.deepEqual(await args(['--toolsets', 'wiki']), ['--toolsets', 'wiki']);
  assert.deepEqual(await args([], { FORGEJO_MCP_TOOLSETS: 'wiki' }), ['--toolsets', 'wiki']);
});

test('with no forge configured, the entry is complete and the advice is to log in', async () => {
  const { stdout, stderr } = await run(['setup', 'cursor']);
  assert.deepEqual(JSON.parse(stdout), { mcpServers: { forgejo: { command: program, args: [] } } });
  assert.match(stderr, /forgejo-mcp login URL/);
});

test('an unknown client is bad usage', async () => {
  const { code, stderr } = await run(['setup', 'curser']);
  assert.equal(code, 2);
  assert.match(stderr, /Did you mean "cursor"/);
  assert.match((await run(['setup', 'claude'])).stderr, /Did you mean "claude-code" or "claude-desktop"/);
});
