// `login` against a real forge, and the logins that fj saves.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { checkout, script } from '../support/checkout.js';
import { createRepository, createUser, secureForge, writeFiles } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { run } from '../support/process.js';
import { eventually, program, scratch } from '../support/programs.js';

const [user, secureUser] = await Promise.all([createUser(), createUser(secureForge)]);
const newHome = () => ({ HOME: scratch(), SSL_CERT_FILE: secureForge.caFile });
const loginsFile = ({ HOME }) => path.join(HOME, '.config/forgejo-mcp/logins.json');
const logIn = (env, { instance, token }, url = instance.url) => run(['login', url], { env, input: `${token}\n` });

async function usersOf(env, options) {
  const { stdout } = await run(['call', 'get_server_info'], { env, ...options });
  return (JSON.parse(stdout).connections ?? []).map((connection) => connection.user);
}

test('a token that works is saved for its owner alone, and the latest login is the default', async () => {
  const env = newHome();
  const { code, stdout, stderr } = await logIn(env, user, `${user.instance.url}/user/settings/applications`);
  assert.equal(code, 0, stdout + stderr);
  assert.match(stderr, /\/user\/settings\/applications with these permissions:\n +repository, issue/);
  assert.match(stdout, new RegExp(`signed in as ${user.name}`));
  assert.equal(fs.statSync(loginsFile(env)).mode & 0o777, 0o600);
  assert.equal(fs.statSync(path.dirname(loginsFile(env))).mode & 0o777, 0o700);

  const pasted = `\uFEFF ${secureUser.token} \r\n`;
  assert.equal((await run(['login', new URL(secureForge.url).host], { env, input: pasted })).code, 0);
  assert.deepEqual(await usersOf(env), [secureUser.name, user.name]);
  assert.deepEqual(await usersOf({ ...env, FORGEJO_BASE_URL: user.instance.url }), [user.name]);

  assert.equal((await run(['login', '--remove', secureForge.url], { env })).code, 0);
  assert.deepEqual(await usersOf(env), [user.name]);
  assert.match((await run(['login', '--remove', secureForge.url], { env })).stderr, /holds no login for/);
  assert.deepEqual(fs.readdirSync(path.dirname(loginsFile(env))), ['logins.json']);
});

test('a token that does not work leaves the earlier login as it was', async () => {
  const env = newHome();
  await logIn(env, user);
  const before = fs.readFileSync(loginsFile(env), 'utf8');
  const refusals = [
    ['0123456789abcdef', /401/],
    [await user.newToken(['read:user']), /read:repository/],
    ['', /no token was given/],
    ['two words', /one word/],
    ['x'.repeat(5000), /too long/],
  ];
  for (const [token, why] of refusals) {
    const { code, stdout, stderr } = await logIn(env, { ...user, token });
    assert.equal(code, 1);
    assert.match(stdout + stderr, why);
    assert.match(stderr, /Nothing was saved/);
  }
  assert.equal(fs.readFileSync(loginsFile(env), 'utf8'), before);
});

test('a damaged file of logins is not overwritten', async () => {
  const env = newHome();
  writeFiles('/', { [loginsFile(env)]: '{"https://git.example.com": {"token": "kept"' });
  assert.match((await logIn(env, user)).stderr, /is left as it was: it does not hold a JSON object/);
  assert.match(fs.readFileSync(loginsFile(env), 'utf8'), /kept/);
});

test('a configured token comes before a login, and login says so', async () => {
  const other = await createUser();
  const env = { ...newHome(), ...other.env };
  assert.match((await logIn(env, user)).stdout, /"default" names a token of its own/);
  assert.deepEqual(await usersOf(env), [other.name]);
  assert.match((await logIn(env, secureUser)).stdout, /serves only checkouts from this one/);
  const cwd = checkout({ remotes: { origin: `${secureForge.url}/o/r.git` } });
  assert.deepEqual((await usersOf(env, { cwd })).sort(), [other.name, secureUser.name].sort());
});

test('a terminal shows nothing of the token, allows corrections, and echoes again after Ctrl-C', async () => {
  const type = async (env, keys) => {
    const command = '"$PROGRAM" login "$URL"; stty -a';
    const terminal = spawn('script', ['-qec', command, '/dev/null'], {
      env: { ...env, PATH: process.env.PATH, PROGRAM: program, URL: user.instance.url },
    });
    let screen = '';
    terminal.stdout.on('data', (chunk) => (screen += chunk));
    const closed = once(terminal, 'close');
    await eventually(() => screen.includes('Paste the token'), 'the prompt');
    terminal.stdin.write(keys);
    await closed;
    assert.ok(!screen.includes(user.token.slice(0, 12)), screen);
    assert.match(screen, / echo /);
    return screen;
  };
  const env = newHome();
  assert.match(await type(env, `${user.token}\x03`), /Nothing was saved/);
  assert.match(await type(env, `slip\x15${user.token}x\x7f\r`), /Saved in/);
  assert.deepEqual(await usersOf(env), [user.name]);
});

const fjHost = new URL(secureForge.url).host;
const KEYS = '.local/share/forgejo-cli/keys.json';
const fjKeys = (login) => JSON.stringify({ hosts: { [fjHost]: login }, aliases: { 'ssh.example.test': fjHost } });

test("fj's login serves a checkout through its SSH alias", async () => {
  const env = newHome();
  const repository = await createRepository(secureUser, { private: true });
  await repository.api('POST', '/issues', { title: 'Private matter' });
  writeFiles(env.HOME, { [KEYS]: fjKeys({ type: 'Application', name: secureUser.name, token: secureUser.token }) });
  const cwd = checkout({ remotes: { origin: `git@ssh.example.test:${repository.fullName}.git` } });
  assert.equal(JSON.parse((await run(['call', 'get_issue', 'index=1'], { env, cwd })).stdout).title, 'Private matter');
});

test("a stand-in for fj renews its browser login once for many calls, and the file's token serves without it", async (t) => {
  const env = { ...newHome(), PATH: scratch() };
  const oauth = (token) => fjKeys({ type: 'OAuth', token, refresh_token: 'unused', expires_at: [2020, 1, 0, 0, 0] });
  writeFiles(env.HOME, { [KEYS]: oauth(secureUser.token) });
  assert.deepEqual(await usersOf(env), [secureUser.name]);

  writeFiles(env.HOME, { [KEYS]: oauth('expired') });
  script(
    path.join(env.PATH, 'fj'),
    `echo "$*" >>"$HOME/runs"; /bin/sleep 0.3; echo '${oauth(secureUser.token)}' >"$HOME/${KEYS}"`,
  );
  const mcp = await connect({ t, env });
  const calls = Array.from({ length: 5 }, () => mcp.call('get_server_info'));
  for (const { connections } of await Promise.all(calls)) assert.equal(connections[0].user, secureUser.name);
  assert.equal(fs.readFileSync(path.join(env.HOME, 'runs'), 'utf8'), `--host ${secureForge.url} user view\n`);
});
