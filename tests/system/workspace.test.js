// From a checkout's remotes to connections. Remotes on public hosts are only ever listed, never asked.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { checkout, script } from '../support/checkout.js';
import { git, writeFiles } from '../support/forge.js';
import { replyJson, serve } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { run } from '../support/process.js';
import { eventually, onPath, scratch } from '../support/programs.js';

/** A stand-in for a forge that answers every request with an issue. */
const standIn = () => serve((request, response) => replyJson(response, { number: 1, version: '1.25.5' }));
const toolsOf = async (mcp) =>
  Object.fromEntries((await mcp.client.listTools()).tools.map((tool) => [tool.name, tool]));
const teaFile = (...logins) => `logins:\n${logins.map((login) => `  - ${JSON.stringify(login)}\n`).join('')}`;

function teaHome(content) {
  const home = scratch();
  writeFiles(home, { 'tea/config.yml': content });
  return { XDG_CONFIG_HOME: home };
}

/** The URL and the credentials with which get_issue reaches one of the forges. */
async function destination(mcp, forges, args) {
  await mcp.call('get_issue', { index: 1, ...args });
  const [forge] = forges.filter((each) => each.requests.length > 0);
  const [{ path: route, headers }] = forge.requests.splice(0);
  return `${forge.url}${route.replace('/issues/1', '')} ${headers.authorization}`;
}

test('every way of writing a remote leads to its connection', async (t) => {
  const [work, lab] = await Promise.all([standIn(), standIn()]);
  const config = {
    connections: {
      lab: { baseUrl: `${lab.url}/git`, token: 'lab-token' },
      work: { baseUrl: `http://localhost:${work.port}`, token: 'work-token' },
    },
    hosts: { 'My-Alias': 'work' },
  };
  const cwd = checkout({ remotes: { origin: 'unset' } });
  git(cwd, 'config', `url.${lab.url}/git/.insteadOf`, 'lab:');
  git(cwd, 'config', 'url.git@localhost:acme/.insteadOf', 'lab:moved/');
  const mcp = await connect({ t, cwd, config });
  const [atWork, atLab] = [
    `${work.url}/api/v1/repos/acme/app token work-token`,
    `${lab.url}/git/api/v1/repos/acme/app token lab-token`,
  ];
  const remotes = {
    [`http://localhost:${work.port}/acme/app.git`]: atWork,
    [`HTTP://me:p@ss@LOCALHOST:${work.port}/acme/app.git/`]: atWork,
    'ssh://git@localhost:2222/acme/app': atWork,
    'git@localhost:acme/app.git': atWork,
    'localhost:/acme/app': atWork,
    'my-alias:acme/app.git': atWork,
    [`${lab.url}/git/acme/app.git`]: atLab,
    'git@127.0.0.1:acme/app.git': atLab,
    'lab:acme/app': atLab,
    'lab:moved/app': atWork,
  };
  for (const [url, expected] of Object.entries(remotes)) {
    git(cwd, 'remote', 'set-url', 'origin', url);
    assert.equal(await destination(mcp, [work, lab]), expected, url);
  }

  git(cwd, 'remote', 'rename', 'origin', 'mirror');
  git(cwd, 'remote', 'add', 'origin', 'lab:me/fork');
  assert.equal(await destination(mcp, [work, lab]), atLab.replace('acme/app', 'me/fork'));
  assert.equal(await destination(mcp, [work, lab], { repo: 'other' }), atLab.replace('acme/app', 'me/other'));
  assert.equal(await destination(mcp, [work, lab], { repo: 'acme/app' }), atWork);
  assert.equal(await destination(mcp, [work, lab], { connection: 'work' }), atWork);
  assert.match(await mcp.fail('get_issue', { index: 1, owner: 'someone' }), /needs a repository/);

  git(cwd, 'remote', 'remove', 'mirror');
  git(cwd, 'remote', 'set-url', 'origin', 'git@tunnel.invalid:acme/app');
  git(cwd, 'config', 'forgejo-mcp.connection', 'work');
  assert.equal(await destination(mcp, [work, lab]), atWork);
  git(cwd, 'config', 'forgejo-mcp.connection', 'wrok');
  assert.match(await mcp.fail('get_issue', { index: 1 }), /names the connection "wrok", and there is none/);
});

test('a host that only a remote names gets no request, and its credentials are never shown', async (t) => {
  const [known, stranger] = await Promise.all([standIn(), standIn()]);
  const cwd = checkout({
    remotes: {
      origin: `http://me:hunter2pass@127.0.0.1:${stranger.port}/acme/app.git`,
      odd: 'http://me:12/hunter2pass@127.0.0.1/a/b',
    },
  });
  const mcp = await connect({ t, cwd, env: { FORGEJO_BASE_URL: known.url, FORGEJO_TOKEN: 'known-token' } });
  const error = await mcp.fail('get_issue', { index: 1 });
  assert.match(error, /no connection serves 127\.0\.0\.1:\d+; run `forgejo-mcp login URL`.*"hosts"/);
  assert.ok((await toolsOf(mcp)).get_issue.inputSchema.required.includes('repo'));
  const info = JSON.stringify(await mcp.call('get_server_info'));
  assert.match(mcp.log(), /the remote "origin" is not used/);
  assert.doesNotMatch(error + info + mcp.log(), /hunter2/);
  assert.deepEqual(stranger.requests, []);
});

test('two servers on one SSH host are told apart by tea, or not guessed at', async (t) => {
  const [one, two] = await Promise.all([standIn(), standIn()]);
  const env = teaHome(
    teaFile(
      { name: 'one', url: one.url, token: 'token-one', ssh_host: '127.0.0.1:2201' },
      { name: 'two', url: two.url, token: 'token-two', ssh_host: '127.0.0.1:2202' },
    ),
  );
  const cwd = checkout({ remotes: { origin: 'ssh://git@127.0.0.1:2202/acme/app.git' } });
  const mcp = await connect({ t, cwd, env });
  assert.equal(await destination(mcp, [one, two]), `${two.url}/api/v1/repos/acme/app token token-two`);
  git(cwd, 'remote', 'set-url', 'origin', 'git@127.0.0.1:acme/app.git');
  assert.match(await mcp.fail('get_issue', { index: 1 }), /several connections are on 127\.0\.0\.1/);
});

test("tea's login serves a remote that no connection matches, but never lifts a connection's restrictions", async (t) => {
  const [configured, other] = await Promise.all([standIn(), standIn()]);
  const env = teaHome(
    teaFile(
      { name: 'work', url: other.url, token: 'tea-token' },
      { name: 'same', url: configured.url, token: 'unrestricted', ssh_host: 'ssh.invalid' },
    ),
  );
  const cwd = checkout({ remotes: { origin: `${other.url}/acme/app` } });
  const mcp = await connect({
    t,
    cwd,
    env,
    config: { connections: { work: { baseUrl: configured.url, token: 'work-token', readOnly: true } } },
  });
  assert.equal(await destination(mcp, [configured, other]), `${other.url}/api/v1/repos/acme/app token tea-token`);
  assert.deepEqual((await toolsOf(mcp)).get_issue.inputSchema.properties.connection.enum, ['work', 'work (workspace)']);
  writeFiles(env.XDG_CONFIG_HOME, {
    'tea/config.yml': fs
      .readFileSync(`${env.XDG_CONFIG_HOME}/tea/config.yml`, 'utf8')
      .replace('tea-token', 'renewed-token'),
  });
  assert.match(await destination(mcp, [configured, other]), /renewed-token$/);

  git(cwd, 'remote', 'set-url', 'origin', 'git@ssh.invalid:acme/app');
  assert.equal(await destination(mcp, [configured, other]), `${configured.url}/api/v1/repos/acme/app token work-token`);
  assert.match(await mcp.fail('create_issue', { title: 'x' }), /read-only/);
  assert.equal((await toolsOf(mcp)).get_issue.inputSchema.properties.connection, undefined);
});

test("tea's file, as people save it", async () => {
  const forge = await standIn();
  const text = `# mine\nlogins:\n- name: first\n  url: ${forge.url}/first\n  token: first-token\n- name: broken\n  url:\n- name: "zweiter Löwe"\n  url: '${forge.url}/'  # note\n  token: 1234567890\n  default: True\n  ssh_host: ~\npreferences: {editor: false}\n`;
  const call = (content) => run(['call', 'get_issue', 'repo=a/b', 'index=1'], { env: teaHome(content) });
  for (const content of [
    text,
    `\ufeff${text.replaceAll('\n', '\r\n')}`,
    Buffer.from(`\ufeff${text}`, 'utf16le'),
    `---\n${text.trimEnd()}`,
  ]) {
    const { code, stderr } = await call(content);
    assert.equal(code, 0, stderr);
    assert.match(stderr, /config\.yml:\d+: the login "broken" is ignored/);
    assert.deepEqual(
      forge.requests.splice(0).map((request) => [request.path, request.headers.authorization]),
      [['/api/v1/repos/a/b/issues/1', 'token 1234567890']],
    );
  }
  for (const content of ['', 'logins:\n', 'logins: []\n', '- 1\n', 'logins: [a, [b]]'])
    assert.match((await call(content)).stderr, /No forge is configured/);
  const { stderr } = await call('logins:\n\t- token: private-token\n');
  assert.match(stderr, /config\.yml:2: tea's logins are ignored: not valid YAML/);
  assert.doesNotMatch(stderr, /private-token/);
});

/** A PATH with git, and with scripts of these names and bodies. */
function pathWith(programs) {
  const bin = scratch();
  fs.symlinkSync(onPath('git'), path.join(bin, 'git'));
  for (const [name, body] of Object.entries(programs)) script(path.join(bin, name), body);
  return bin;
}

test('a logged-out program hides only its forge, and logging in is announced', async (t) => {
  const [gitea, github, home] = [await standIn(), await standIn(), scratch()];
  const [file, runs] = [path.join(home, 'hosts.yml'), path.join(home, 'runs')];
  const bin = pathWith({ gh: `echo >>${runs}; read token <${file} && echo $token` });
  const cwd = checkout({ remotes: { origin: `${github.url}/o/r` } });
  const config = { hosts: { [`127.0.0.1:${github.port}`]: 'github' } };
  const both = await connect({ t, cwd, env: { PATH: bin, GH_CONFIG_DIR: home, FORGEJO_BASE_URL: gitea.url }, config });
  assert.ok((await toolsOf(both)).build_status);
  const asked = fs.readFileSync(runs, 'utf8');
  assert.match(await both.fail('build_status', { repo: 'o/r', ref: 'main' }), /gh auth login/);
  assert.deepEqual([...gitea.requests, ...github.requests], [], 'a namesake on the other forge is not taken instead');
  await both.call('get_issue', { connection: 'default', repo: 'o/r', index: 1 });
  await both.call('git_status');
  assert.equal(fs.readFileSync(runs, 'utf8'), asked, 'gh is not asked again while nothing changes');

  const alone = await connect({ t, cwd, env: { PATH: bin, GH_CONFIG_DIR: home }, config });
  let announced = 0;
  alone.client.setNotificationHandler('notifications/tools/list_changed', () => announced++);
  await alone.client.listen({ toolsListChanged: true });
  assert.equal((await toolsOf(alone)).build_status, undefined);
  fs.writeFileSync(file, 'a-token\n');
  await eventually(() => announced > 0, 'list_changed');
  assert.ok((await toolsOf(alone)).build_status);
});

test('the list follows the forge that the remote is on', async (t) => {
  const cwd = checkout({ remotes: { origin: 'unset' } });
  const mcp = await connect({ t, cwd, env: { PATH: pathWith({ gh: 'echo gh-token', glab: 'echo glab-token' }) } });
  for (const url of [
    'git@github.com:o/r.git',
    'ssh://git@ssh.github.com:443/o/r',
    'https://gitlab.com/group/sub/r.git',
  ]) {
    git(cwd, 'remote', 'set-url', 'origin', url);
    const tools = await toolsOf(mcp);
    assert.ok(tools.git_commit && tools.build_status && !tools.get_issue && !tools.create_issue_comment, url);
    assert.equal(tools.build_status.inputSchema.required, undefined);
  }
  git(cwd, 'remote', 'set-url', 'origin', 'https://codeberg.org/o/r.git');
  const tools = await toolsOf(mcp);
  assert.deepEqual(tools.get_issue.inputSchema.required, ['index']);
  assert.equal(Object.keys(tools).filter((name) => name.startsWith('git_')).length, 9);
  assert.ok(Object.keys(tools).length <= 43, `${Object.keys(tools).length} tools`);
  for (const url of [
    'https://github.com.invalid/o/r',
    'https://github.com:8443/o/r',
    'https://github.com@evil.invalid/o/r',
  ]) {
    git(cwd, 'remote', 'set-url', 'origin', url);
    assert.deepEqual((await toolsOf(mcp)).build_status.inputSchema.required, ['repo'], url);
  }
});

test('git is run once in a checkout, and never outside one', async (t) => {
  const bin = scratch();
  const calls = path.join(bin, 'calls');
  fs.writeFileSync(calls, '');
  script(path.join(bin, 'git'), `echo ran >>${calls}; exec ${onPath('git')} "$@"`);
  const cwd = scratch();
  const mcp = await connect({ t, cwd, env: { PATH: bin } });
  assert.equal((await toolsOf(mcp)).git_status, undefined);
  assert.match(await mcp.fail('git_status'), /not running in a git checkout/);
  assert.equal(fs.readFileSync(calls, 'utf8'), '');
  const made = checkout();
  fs.renameSync(path.join(made, '.git'), path.join(cwd, '.git'));
  for (let round = 0; round < 3; round++) assert.ok((await toolsOf(mcp)).git_status);
  assert.equal(fs.readFileSync(calls, 'utf8'), 'ran\n');
  fs.rmSync(path.join(cwd, '.git'), { recursive: true });
  assert.equal((await toolsOf(mcp)).git_status, undefined);
});

test('--workspace names the checkout, and must exist', async () => {
  const folder = checkout({ files: { 'deep/a': '' } });
  assert.equal(JSON.parse((await run(['call', 'git_status', '--workspace', `${folder}/deep`])).stdout).branch, 'main');
  for (const wrong of ['nosuch', 'deep/a']) {
    const { code, stderr } = await run(['call', 'git_status', '--workspace', `${folder}/${wrong}`]);
    assert.deepEqual([code, /--workspace .*: (No such file|Not a directory)/.test(stderr)], [2, true]);
  }
});

test('a checkout that appears during a burst of calls is seen by the very next one', async (t) => {
  for (const place of ['.', '..']) {
    const cwd = path.join(scratch(), 'inner');
    fs.mkdirSync(cwd);
    const mcp = await connect({ t, cwd });
    for (const error of await Promise.all(Array.from({ length: 30 }, () => mcp.fail('git_status'))))
      assert.match(error, /not running in a git checkout/);
    git(path.join(cwd, place), 'init', '-q', '-b', 'main');
    assert.equal((await mcp.call('git_status')).branch, 'main');
  }
});
