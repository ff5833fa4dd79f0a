// Local repositories and the programs that log in, for the tests of the workspace.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { git, writeFiles } from './forge.js';
import { condaPrefix, onPath, scratch } from './programs.js';

/** Commits `files` (null deletes) with everything else that has changed, and returns the SHA. */
export function commit(folder, files, message = 'Change files') {
  writeFiles(folder, files);
  git(folder, 'add', '-A');
  git(folder, 'commit', '-q', '--allow-empty', '-m', message);
  return git(folder, 'rev-parse', 'HEAD').trim();
}

/** A new repository on main with an identity, `files` as its first commit if given, and {name: url} as its remotes. */
export function checkout({ files, remotes = {}, initArgs = [] } = {}) {
  const folder = fs.realpathSync(scratch());
  git(folder, 'init', '-q', '-b', 'main', ...initArgs);
  fs.appendFileSync(path.join(folder, '.git/config'), '[user]\nname = Local\nemail = local@example.test\n');
  for (const [name, url] of Object.entries(remotes)) git(folder, 'remote', 'add', name, url);
  if (files) commit(folder, files, 'First');
  return folder;
}

/** Writes a shell script, and returns its path. */
export function script(file, body) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return file;
}

const VERSIONS = { tea: '0.12.0', gh: '2.102.0', glab: '1.91.0', git: '2.56.0' };

/** The path of the real tea, gh or glab, or of a recent git; undefined after skipping the test, where it cannot be had. */
export function realProgram(t, name) {
  const prefix = condaPrefix(`${name}=${VERSIONS[name]}`);
  const file = prefix ? path.join(prefix, 'bin', name) : onPath(name);
  if (!file) {
    assert.notEqual(process.env.CI, 'true', `${name} is missing`);
    t.skip(`${name} is not installed`);
  }
  return file;
}
