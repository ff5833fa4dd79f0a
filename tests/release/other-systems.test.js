// The arm64 program under qemu and the Windows program under wine make real calls over HTTPS.
import assert from 'node:assert/strict';
import { X509Certificate, createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { writeFiles } from '../support/forge.js';
import { run } from '../support/process.js';
import { root, scratch } from '../support/programs.js';
import { exec, released, repository, servesARealCall, unpacked, user, wrapper } from './support.js';

// Without these overrides, a new prefix offers to download wine's browser engine and .NET.
const wine = { WINEPREFIX: scratch(), WINEDEBUG: '-all', WINEDLLOVERRIDES: 'mscoree,mshtml=', LANG: 'C.UTF-8' };
const inWine = (command, ...args) => exec(command, args, { env: { ...process.env, ...wine }, stdio: 'ignore' });
// Started here, wine's background programs hold none of the tests' pipes open.
inWine('wineserver', '--persistent');
after(() => inWine('wineserver', '--kill'));
inWine('wine', 'wineboot', '--init');

function compileForWindows(source) {
  const program = path.join(scratch(), `${path.basename(source, '.c')}.exe`);
  exec(process.env.ZIG, ['cc', '-target', 'x86_64-windows-gnu', '-O2', '-s', source, '-o', program]);
  return program;
}

const asWindows = (file) => `Z:${file.replaceAll('/', '\\')}`;
const exe = asWindows(path.join(unpacked(released(/\.zip$/)), 'forgejo-mcp.exe'));
const relay = compileForWindows(path.join(root, 'tests/release/pipe_relay.c'));
const windows = wrapper('wine', exe);
const windowsOnPipes = (...variables) => wrapper('wine', relay, ...variables, exe);
const arm64 = wrapper('qemu-aarch64-static', path.join(unpacked(released(/linux-arm64\.tar\.gz$/)), 'forgejo-mcp'));

for (const [name, command, onPipes] of [
  ['arm64', arm64, arm64],
  ['windows', windows, windowsOnPipes()],
]) {
  const env = { ...user.env, ...wine };

  test(`the ${name} program reads, searches and writes over stdio`, async (t) => {
    const connections = { work: { ...user.connection, repositories: [`${user.name.toUpperCase()}/*po-[0-9a-f]*?`] } };
    const mcp = await servesARealCall(t, { command: onPipes, env: wine, config: { connections }, way: 'stdio-v1' });
    assert.match(await mcp.fail('get_issue', { repo: `${user.name}/other`, index: 1 }), /outside those/);
    assert.match((await mcp.read('get_file_content', { path: 'notes.txt' })).text, /wo é/);
    // The second search reads the archive back from a temporary file.
    for (const query of ['wo é', 'one'])
      assert.match(JSON.stringify(await mcp.read('search_code', { query })), /notes\.txt/);
    const { number } = await mcp.call('create_issue', { title: name, due_date: '2031-03-10' });
    assert.match((await repository.api('GET', `/issues/${number}`)).due_date, /^2031-03-10/);
    assert.doesNotMatch(mcp.log(), /warn|error/);
  });

  test(`the ${name} program serves as a daemon`, async (t) => {
    // wine turns SIGINT into Ctrl-C, which is how a Windows daemon is stopped.
    await servesARealCall(t, { command, env, way: 'http-v2', stopSignal: 'SIGINT' });
  });

  test(`the ${name} program keeps a token store`, async () => {
    const options = { command, env: { ...env, FORGEJO_MCP_STATE_DIR: path.join(scratch(), 'é/state') } };
    assert.equal((await run(['token', 'create', 'laptop', '--days', '3'], options)).code, 0);
    const expiry = new Date(Date.now() + 3 * 86400e3).toISOString().slice(0, 10);
    assert.match((await run(['token', 'list'], options)).stdout, new RegExp(`laptop.*${expiry}`));
  });
}

test("on Windows, the system's certificate store is trusted and a login is kept in APPDATA", async (t) => {
  const logIn = () => run(['login', user.instance.url], { command: windows, env: wine, input: `${user.token}\r\n` });
  assert.match((await logIn()).stdout, /is not trusted/);

  // The registry's form of a certificate: property 32, version 1, its length, then its DER.
  const { raw } = new X509Certificate(fs.readFileSync(user.instance.caFile));
  const blob = Buffer.concat([Buffer.from(new Uint32Array([32, 1, raw.length]).buffer), raw]).toString('hex');
  const thumbprint = createHash('sha1').update(raw).digest('hex').toUpperCase();
  const key = `HKLM\\Software\\Microsoft\\SystemCertificates\\Root\\Certificates\\${thumbprint}`;
  inWine('wine', 'reg', 'add', key, '/v', 'Blob', '/t', 'REG_BINARY', '/d', blob, '/f');

  assert.match((await logIn()).stdout, /Saved in C:.*AppData.Roaming.forgejo-mcp.logins\.json/);
  await servesARealCall(t, { command: windowsOnPipes(), env: wine, way: 'stdio-v1' });
  const { stdout } = await run(['setup', 'claude-desktop'], { command: windows, env: wine });
  assert.match(JSON.parse(stdout).mcpServers.forgejo.command, /^Z:\/.*\/forgejo-mcp\.exe$/);
});

test('on Windows, a child process is found, fed and read', async (t) => {
  const folder = scratch();
  writeFiles(folder, {
    'tea.c': `#include <stdio.h>
      int main(void) { char host[99]; printf("%spassword=${user.token}\\n", fgets(host, sizeof host, stdin)); }`,
    'tea/config.yml': `logins: [{name: mine, url: "${user.instance.url}", auth_method: oauth}]`,
  });
  const bin = path.dirname(compileForWindows(path.join(folder, 'tea.c')));
  const command = windowsOnPipes(`APPDATA=${asWindows(folder)}`, `PATH=.;${asWindows(bin)}`);
  await servesARealCall(t, { command, env: { ...wine, SSL_CERT_FILE: user.instance.caFile }, way: 'stdio-v1' });
});

test('the macOS programs are built for their processors', () => {
  for (const cpu of ['arm64', 'x86_64']) {
    const program = path.join(unpacked(released(new RegExp(`macos-${cpu}\\.tar\\.gz$`))), 'forgejo-mcp');
    assert.match(exec('file', [program]), new RegExp(`Mach-O 64-bit ${cpu} executable`));
  }
});
