// Packs the cross-compiled programs. mk/release.mk runs this, and docs/install.md describes its parameters.
// Usage: pack.js VERSION WORK-FOLDER OUTPUT-FOLDER TARGET...
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { copy, readJson, run, sha256, tar, write } from './files.js';
import { imageArchive } from './image.js';

const [version, work, outputFolder, ...targetNames] = process.argv.slice(2);
const { SOURCES, TOOLS, ZIG, NPM_PACKAGE, MCP_NAME, DOWNLOAD_URL } = process.env;
const output = path.resolve(outputFolder);
const stage = fs.mkdtempSync(path.join(os.tmpdir(), 'forgejo-mcp-release-'));
process.on('exit', () => fs.rmSync(stage, { recursive: true }));

const NPM_SYSTEMS = { linux: 'linux', macos: 'darwin', windows: 'win32' };
const server = readJson('packaging/server.json');
const { description } = server;
const base = `forgejo-mcp-${version}`;
const sources = new Map(SOURCES.split(' ').map((folder) => [path.basename(folder).replace(/-\w+$/, ''), folder]));
const licences = path.join(stage, 'licences');

const targets = targetNames.map((name) => {
  const [system, cpu] = name.split('-');
  const file = system === 'windows' ? 'forgejo-mcp.exe' : 'forgejo-mcp';
  const [npmCpu, architecture] = cpu === 'arm64' ? [cpu, cpu] : ['x64', 'amd64'];
  return { name, system, file, program: path.join(work, name, file), npmCpu, architecture };
});

function gatherLicences() {
  const terms = new Map([...sources].map(([name, folder]) => [name, path.join(folder, 'debian/copyright')]));
  terms.set('ca-certificates', path.join(sources.get('ca-certificates'), 'usr/share/doc/ca-certificates/copyright'));
  terms.delete('node-undici');
  terms.set('llhttp', path.join(sources.get('node-undici'), 'llhttp/LICENSE-MIT'));
  // Debian's summary only refers to the Apache licence, whose text must be passed on.
  terms.set('mbedtls', path.join(sources.get('mbedtls'), 'LICENSE'));
  const zigLibraries = run(ZIG, ['env'])
    .toString()
    .match(/lib_dir"? [=:] "(.*)"/)[1];
  terms.set('musl', path.join(zigLibraries, 'libc/musl/COPYRIGHT'));
  terms.set('mingw-w64', path.join(zigLibraries, 'libc/mingw/COPYING'));
  for (const [name, file] of terms) write(path.join(licences, 'libraries', `${name}.txt`), fs.readFileSync(file));
  copy('LICENSE', path.join(licences, 'LICENSE'));
  write(path.join(output, `${base}-licences.tar.gz`), gzipSync(tar(stage, ['licences'])));
}

/** The program is at the top, so that it can be extracted alone. */
function packArchive({ name, system, file, program }) {
  const folder = path.join(stage, `${base}-${name}`);
  copy(program, path.join(folder, file));
  copy(licences, folder);
  copy(path.join(work, 'files/usr/share'), path.join(folder, 'share'));
  if (system === 'linux') copy('packaging/forgejo-mcp.service', path.join(folder, 'share/forgejo-mcp.service'));
  const archive = path.join(output, path.basename(folder));
  const names = fs.readdirSync(folder).sort();
  if (system === 'windows') run('zip', ['-qrX', `${archive}.zip`, ...names], { cwd: folder });
  else write(`${archive}.tar.gz`, gzipSync(tar(folder, names)));
}

function packDeb({ name, program, architecture }) {
  const tree = path.join(stage, `deb-${name}`);
  copy(path.join(work, 'files'), tree);
  copy(program, path.join(tree, 'usr/bin/forgejo-mcp'));
  copy(licences, path.join(tree, 'usr/share/doc/forgejo-mcp'));
  run('packaging/build-deb.sh', [tree, version, architecture, output]);
}

function packImage({ name, program, architecture }) {
  const roots = path.join(sources.get('ca-certificates'), 'roots.pem');
  const content = { version, architecture, description, program, licences, roots };
  write(path.join(output, `${base}-${name}.oci.tar`), imageArchive(path.join(stage, `image-${name}`), content));
}

/** Without NPM_PACKAGE no name on the registry is ours, so the packages are private and the main one holds the others. */
function packNpm() {
  const name = NPM_PACKAGE || 'forgejo-mcp';
  const common = { version, description, license: 'MIT', ...(!NPM_PACKAGE && { private: true }) };
  const main = path.join(stage, 'npm');
  const pack = (folder) => run('npm', ['pack', '--loglevel=error', '--pack-destination', output], { cwd: folder });
  const optionalDependencies = {};
  for (const { system, npmCpu, file, program } of targets) {
    const platformName = `${name}-${NPM_SYSTEMS[system]}-${npmCpu}`;
    const folder = path.join(main, 'node_modules', platformName);
    copy(program, path.join(folder, file));
    copy(licences, folder);
    write(path.join(folder, 'package.json'), {
      name: platformName,
      ...common,
      os: [NPM_SYSTEMS[system]],
      cpu: [npmCpu],
      preferUnplugged: true,
    });
    optionalDependencies[platformName] = version;
    if (NPM_PACKAGE) pack(folder);
  }
  for (const file of ['README.md', 'LICENSE', 'packaging/npm/launcher.cjs'])
    copy(file, path.join(main, path.basename(file)));
  write(path.join(main, 'package.json'), {
    name,
    ...common,
    mcpName: MCP_NAME || undefined,
    bin: { 'forgejo-mcp': 'launcher.cjs' },
    optionalDependencies,
    ...(!NPM_PACKAGE && { bundleDependencies: Object.keys(optionalDependencies) }),
  });
  pack(main);
}

/** One macOS program for every processor: a big-endian table, then each program on a 16 KiB boundary. */
function universalProgram(programs) {
  const ALIGNMENT_BITS = 14;
  const alignment = 2 ** ALIGNMENT_BITS;
  const header = Buffer.alloc(alignment);
  const words = [0xcafebabe, programs.length];
  const parts = [header];
  for (const program of programs) {
    const offset = parts.reduce((sum, part) => sum + part.length, 0);
    const [cpuType, cpuSubtype] = [program.readUInt32LE(4), program.readUInt32LE(8)];
    words.push(cpuType, cpuSubtype, offset, program.length, ALIGNMENT_BITS);
    parts.push(program, Buffer.alloc(alignment - (program.length % alignment)));
  }
  words.forEach((word, index) => header.writeUInt32BE(word, 4 * index));
  return Buffer.concat(parts.slice(0, -1));
}

/** A bundle tells systems apart but not processors, so Linux gets the x86-64 program. */
function packBundle() {
  const folder = path.join(stage, 'bundle');
  const platforms = [];
  for (const [system, chosen] of [
    ['linux', targets.filter(({ name }) => name === 'linux-x86_64')],
    ['macos', targets.filter((target) => target.system === 'macos')],
    ['windows', targets.filter((target) => target.system === 'windows')],
  ]) {
    if (chosen.length === 0) continue;
    const programs = chosen.map(({ program }) => fs.readFileSync(program));
    write(path.join(folder, system, chosen[0].file), programs[1] ? universalProgram(programs) : programs[0], 0o755);
    platforms.push(NPM_SYSTEMS[system]);
  }
  copy(licences, folder);
  const manifest = { ...readJson('packaging/mcpb.json'), version, description, compatibility: { platforms } };
  write(path.join(folder, 'manifest.json'), manifest);
  run(path.join(TOOLS, 'node_modules/.bin/mcpb'), ['pack', folder, path.join(output, `${base}.mcpb`)]);
}

/** Lists the packages whose place of publication was given. */
function writeRegistryEntry() {
  const [npm, bundle] = server.packages;
  const fileSha256 = sha256(fs.readFileSync(path.join(output, `${base}.mcpb`)));
  const packages = [
    NPM_PACKAGE && { ...npm, identifier: NPM_PACKAGE, version },
    DOWNLOAD_URL && { ...bundle, identifier: `${DOWNLOAD_URL.replace(/\/+$/, '')}/${base}.mcpb`, fileSha256 },
  ].filter(Boolean);
  if (MCP_NAME && packages.length > 0)
    write(path.join(output, 'server.json'), { ...server, name: MCP_NAME, version, packages });
  else console.log('server.json is left out: it needs MCP_NAME, with NPM_PACKAGE or DOWNLOAD_URL.');
}

fs.rmSync(output, { recursive: true, force: true });
gatherLicences();
targets.forEach(packArchive);
for (const target of targets.filter(({ system }) => system === 'linux')) {
  packDeb(target);
  packImage(target);
}
packNpm();
packBundle();
writeRegistryEntry();
const sums = fs
  .readdirSync(output)
  .sort()
  .map((name) => `${sha256(fs.readFileSync(path.join(output, name)))}  ${name}\n`);
write(path.join(output, 'SHA256SUMS'), sums.join(''));
console.log(`${sums.length} files and their SHA256SUMS are in ${outputFolder}.`);
