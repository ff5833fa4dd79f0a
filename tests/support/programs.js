// Finds the programs that tests run: named by a variable, on PATH, or installed from conda-forge under build/.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = path.resolve(fileURLToPath(import.meta.url), '../../..');
export const program = path.resolve(root, process.env.FORGEJO_MCP ?? 'build/forgejo-mcp');
export const toolsFolder = path.resolve(root, process.env.TEST_TOOLS ?? 'build/tools');

export function onPath(name) {
  return (process.env.PATH ?? '')
    .split(path.delimiter)
    .map((folder) => path.join(folder, name))
    .find((file) => fs.existsSync(file));
}

/** The prefix into which the conda-forge package `spec` is installed, or undefined without a conda client. */
export function condaPrefix(spec) {
  const prefix = path.join(toolsFolder, spec.replace(/\W+/g, '-'));
  const ready = path.join(prefix, '.ready');
  if (fs.existsSync(ready)) return prefix;
  const conda = ['micromamba', 'mamba', 'conda'].map(onPath).find(Boolean);
  if (!conda) return undefined;
  console.error(`Installing ${spec} from conda-forge`);
  fs.mkdirSync(toolsFolder, { recursive: true });
  const install =
    'test -e "$1/.ready" || { rm -rf "$1" && "$2" create -q -y -p "$1" --override-channels -c conda-forge "$3" && touch "$1/.ready"; }';
  // Test files run side by side, and may want the same package.
  execFileSync('flock', [`${prefix}.lock`, 'sh', '-c', install, 'sh', prefix, conda, spec], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  return prefix;
}

const scratchFolders = [];
process.on('exit', () =>
  scratchFolders.forEach((folder) => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 })),
);

/** A new folder that is removed when this process exits. */
export function scratch() {
  scratchFolders.push(fs.mkdtempSync(path.join(os.tmpdir(), 'forgejo-mcp-')));
  return scratchFolders.at(-1);
}

/** Polls until `probe` returns something truthy, and returns that. The longer it takes, the less often it asks. */
export async function eventually(probe, what = 'the condition', seconds = 60) {
  for (const start = Date.now(); Date.now() - start < seconds * 1000;) {
    const value = await probe();
    if (value) return value;
    await new Promise((resolve) => setTimeout(resolve, Math.min(10 + (Date.now() - start) / 10, 250)));
  }
  throw new Error(`gave up waiting for ${what}`);
}
