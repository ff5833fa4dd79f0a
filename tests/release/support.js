// The files of the release, and a forge behind HTTPS for them to call.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { script } from '../support/checkout.js';
import { createRepository, createUser, secureForge } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { root, scratch } from '../support/programs.js';

export const release = path.join(root, 'build/release');

export function released(ending, folder = release) {
  const names = fs.readdirSync(folder).filter((name) => ending.test(name));
  assert.equal(names.length, 1, `files that match ${ending}: ${names}`);
  return path.join(folder, names[0]);
}

export const exec = (command, args, options) =>
  execFileSync(command, args, { encoding: 'utf8', stdio: 'pipe', ...options });

/** Unpacks a tar or zip archive into a new folder, and returns that. */
export function unpacked(archive) {
  const cwd = scratch();
  if (/\.(zip|mcpb)$/.test(archive)) exec('unzip', ['-q', archive], { cwd });
  else exec('tar', ['-xf', archive], { cwd });
  return cwd;
}

/** A program that runs these words with its own arguments added. */
export const wrapper = (...words) =>
  script(path.join(scratch(), 'run'), `exec ${words.map((word) => `'${word}'`).join(' ')} "$@"`);

export const user = await createUser(secureForge);
export const repository = await createRepository(user, { private: true, files: { 'notes.txt': 'one\r\nt\x1awo é\n' } });
await repository.api('POST', '/issues', { title: 'Größe' });

/** Reads a private issue through the official client. `options` are those of `connect`. */
export async function servesARealCall(t, options) {
  const mcp = await connect({ t, env: user.env, defaults: { repo: repository.fullName }, ...options });
  assert.equal((await mcp.call('get_issue', { index: 1 })).title, 'Größe');
  return mcp;
}
