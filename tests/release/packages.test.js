// Each way of installing serves a real call, outside the checkout.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { writeFiles } from '../support/forge.js';
import { serve } from '../support/http.js';
import { run } from '../support/process.js';
import { root, scratch } from '../support/programs.js';
import { exec, release, released, servesARealCall, unpacked, user, wrapper } from './support.js';

const readJson = (...parts) => JSON.parse(fs.readFileSync(path.join(...parts), 'utf8'));

test('SHA256SUMS covers every file', () => {
  const checked = exec('sha256sum', ['--check', 'SHA256SUMS'], { cwd: release }).match(/: OK$/gm);
  assert.equal(checked.length, fs.readdirSync(release).length - 1);
});

test('the tarball holds a static, position-independent program and the licences', async (t) => {
  const folder = unpacked(released(/linux-x86_64\.tar\.gz$/));
  const command = path.join(folder, 'forgejo-mcp');
  await servesARealCall(t, { command });
  const elf = exec('readelf', ['-W', '--dynamic', '--program-headers', command]);
  assert.doesNotMatch(elf, /NEEDED|INTERP/);
  for (const mark of [/NOW PIE/, /GNU_RELRO/, /GNU_STACK.* RW /]) assert.match(elf, mark);
  for (const name of ['libuv1', 'llhttp', 'mbedtls', 'musl', 'zlib'])
    assert.match(fs.readFileSync(path.join(folder, `libraries/${name}.txt`), 'utf8'), /copyright/i);
});

test('the .deb installs into an empty root', async (t) => {
  const folder = scratch();
  writeFiles(folder, { 'var/lib/dpkg/status': '' });
  exec('dpkg', [`--root=${folder}`, '--force-depends,not-root', '--log=/dev/null', '-i', released(/amd64\.deb$/)]);
  await servesARealCall(t, { command: path.join(folder, 'usr/bin/forgejo-mcp') });
  assert.match(exec('dpkg-deb', ['--field', released(/arm64\.deb$/)]), /^Architecture: arm64$/m);
});

test('npx runs the packed package, with no registry', async (t) => {
  const command = wrapper(
    'npx',
    '--yes',
    '--offline',
    `--package=${released(/mcp-[\d.]+\.tgz$/)}`,
    '--',
    'forgejo-mcp',
  );
  await servesARealCall(t, { command, way: 'stdio-v1' });
});

test('packed for publishing, npx fetches only this system from a registry on loopback', async (t) => {
  const output = scratch();
  const version = released(/\.mcpb$/).match(/-([^-]+)\.mcpb$/)[1];
  const parameters = {
    NPM_PACKAGE: '@example/forge',
    MCP_NAME: 'com.example/forge',
    DOWNLOAD_URL: 'https://example.com',
  };
  exec('node', ['packaging/release/pack.js', version, 'build/cross', output, 'linux-x86_64', 'windows-x86_64'], {
    cwd: root,
    env: { ...process.env, ...parameters },
  });
  const registry = await serve((request, response) => {
    const name = decodeURIComponent(request.path.slice(1));
    if (name.endsWith('.tgz')) return response.end(fs.readFileSync(path.join(output, name)));
    const file = `${name.slice(1).replace('/', '-')}-${version}.tgz`;
    const manifest = JSON.parse(exec('tar', ['-xOf', path.join(output, file), 'package/package.json']));
    assert.equal(manifest.scripts, undefined);
    const versions = { [version]: { ...manifest, dist: { tarball: `${registry.url}/${file}` } } };
    response.end(JSON.stringify({ name, 'dist-tags': { latest: version }, versions }));
  });
  const quiet = { npm_config_audit: 'false', npm_config_update_notifier: 'false' };
  const env = { ...user.env, ...quiet, HOME: scratch(), npm_config_registry: registry.url };
  const { stdout, stderr } = await run(['-y', '@example/forge', 'setup', 'cursor'], { command: 'npx', env });
  assert.ok(stdout, stderr);
  const { command, args } = JSON.parse(stdout).mcpServers.forgejo;
  assert.deepEqual([command, ...args], ['npx', '-y', '@example/forge']);
  await servesARealCall(t, { command, args, env, way: 'stdio-v1' });
  assert.ok(!registry.requests.some((request) => /win32.*tgz/.test(request.path)));

  const { name, packages } = readJson(output, 'server.json');
  assert.deepEqual(
    [name, ...packages.map(({ identifier }) => identifier)],
    ['com.example/forge', '@example/forge', `https://example.com/forgejo-mcp-${version}.mcpb`],
  );
  assert.ok(fs.readFileSync(path.join(output, 'SHA256SUMS'), 'utf8').includes(packages[1].fileSha256));
});

test("the image's root serves calls as its ordinary user, and trusts only its own roots", async (t) => {
  if (process.getuid() !== 0) return t.skip('chroot needs root');
  const cwd = scratch();
  exec('skopeo', ['--insecure-policy', 'inspect', `docker-archive:${released(/x86_64\.oci\.tar$/)}`]);
  exec('skopeo', ['--insecure-policy', 'copy', `oci-archive:${released(/x86_64\.oci\.tar$/)}`, 'oci:image:it'], {
    cwd,
  });
  exec('umoci', ['unpack', '--image', 'image:it', 'bundle'], { cwd });
  const rootfs = path.join(cwd, 'bundle/rootfs');
  const { user: account, args, env: variables } = readJson(cwd, 'bundle/config.json').process;
  assert.notEqual(account.uid, 0);
  const command = wrapper('/usr/sbin/chroot', `--userspec=${account.uid}:${account.gid}`, rootfs, ...args);
  const env = { ...user.env, ...Object.fromEntries(variables.map((each) => each.split('='))), SSL_CERT_FILE: '' };

  assert.match((await run(['doctor'], { command, env })).stdout, /is not trusted/);
  const roots = path.join(rootfs, 'etc/ssl/certs/ca-certificates.crt');
  assert.ok(fs.readFileSync(roots, 'utf8').match(/BEGIN CERTIFICATE/g).length > 100);
  fs.appendFileSync(roots, fs.readFileSync(user.instance.caFile));
  await servesARealCall(t, { command, env });
  const created = await run(['token', 'create', 'laptop'], { command, env });
  assert.equal(created.code, 0, created.stderr);
});

test("the desktop bundle's manifest starts its program", async (t) => {
  const folder = unpacked(released(/\.mcpb$/));
  const values = { __dirname: folder, base_url: user.instance.url, token: user.token, read_only: 'false' };
  const filled = JSON.stringify(readJson(folder, 'manifest.json').server.mcp_config).replace(
    /\$\{(?:user_config\.)?(\w+)\}/g,
    (_, name) => values[name],
  );
  const { command, env, platform_overrides: others } = JSON.parse(filled);
  await servesARealCall(t, { command, env: { ...env, SSL_CERT_FILE: user.instance.caFile } });
  assert.match(exec('file', [others.darwin.command]), /universal binary with 2 architectures.*executable/);
  assert.match(exec('file', [others.win32.command]), /PE32\+ executable \(console\)/);
});

test('a clone of the last commit builds, installs and uninstalls', async (t) => {
  const [clone, prefix] = [scratch(), scratch()];
  exec('git', ['clone', '-q', `file://${root}`, clone]);
  const make = (goal) =>
    exec('make', ['-s', goal, `PREFIX=${prefix}`], {
      cwd: clone,
      env: { ...process.env, MAKEFLAGS: '', MAKELEVEL: '0' },
    });
  make('install');
  fs.renameSync(path.join(clone, 'build'), path.join(clone, 'moved'));
  await servesARealCall(t, { command: path.join(prefix, 'bin/forgejo-mcp') });
  fs.renameSync(path.join(clone, 'moved'), path.join(clone, 'build'));
  make('uninstall');
  assert.equal(exec('find', [prefix, '-type', 'f']), '');
});

test('the Nix files evaluate, with stand-ins for nixpkgs', () => {
  const evaluate = (expression) =>
    JSON.parse(
      exec('nix-instantiate', ['--store', 'dummy://', '--eval', '--strict', '--json', '--expr', expression], {
        cwd: path.join(root, 'packaging/nix'),
      }),
    );
  const [version, usesModule] = evaluate(`let recipe = import ./package.nix; in [
    (recipe (builtins.functionArgs recipe // { stdenv.mkDerivation = each: each; })).version
    (((import ./flake.nix).outputs { self = null; nixpkgs = null; }).nixosModules.default == ./module.nix) ]`);
  assert.ok(usesModule && released(/\.mcpb$/).endsWith(`-${version}.mcpb`));
  const service = (settings) =>
    evaluate(`with (import ./module.nix {
      config.services.forgejo-mcp = { enable = true; credentials.forge-token = "/run/secrets/a"; settings = ${settings}; };
      lib.mkIf = condition: value: value;
      pkgs = { };
    }).config; [ (builtins.head assertions).assertion systemd.services.forgejo-mcp.serviceConfig.LoadCredential ]`);
  assert.deepEqual(service('{ connections.work.tokenFile = "/a"; }'), [true, ['', 'forge-token:/run/secrets/a']]);
  assert.equal(service('{ connections.work.token = "secret"; }')[0], false);
});
