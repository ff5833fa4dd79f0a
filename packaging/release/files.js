// What the packers share. Archives come out the same for the same commit.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';

export const run = (command, args, options) =>
  execFileSync(command, args, { stdio: ['ignore', 'pipe', 'inherit'], maxBuffer: 1 << 28, ...options });
export const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
export const readJson = (file) => JSON.parse(fs.readFileSync(file, 'utf8'));
export const copy = (from, to) => fs.cpSync(from, to, { recursive: true });

process.umask(0o022);
process.env.SOURCE_DATE_EPOCH ??= run('git', ['log', '-1', '--format=%ct']).toString().trim();

/** Writes bytes, text, or any other value as JSON, and makes the folders above. */
export function write(file, content, mode = 0o644) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  const plain = typeof content === 'string' || Buffer.isBuffer(content);
  fs.writeFileSync(file, plain ? content : `${JSON.stringify(content, null, 2)}\n`, { mode });
}

/** The bytes of a tar archive of `names`, which are in `folder`. */
export function tar(folder, names, owner = 0) {
  const fixed = ['--sort=name', `--mtime=@${process.env.SOURCE_DATE_EPOCH}`, '--numeric-owner'];
  return run('tar', ['-c', ...fixed, `--owner=${owner}`, `--group=${owner}`, '-C', folder, ...names]);
}
