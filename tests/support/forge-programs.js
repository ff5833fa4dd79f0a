// Finds the Gitea and Forgejo programs that the tests and the demo run.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { condaPrefix, onPath, toolsFolder } from './programs.js';

const GITEA_VERSION = '1.25.5';
const FORGEJO_VERSION = '15.0.3';
const PLATFORM = `${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;
const GITEA_RELEASE = `https://dl.gitea.com/gitea/${GITEA_VERSION}/gitea-${GITEA_VERSION}-${PLATFORM}`;
const FORGEJO_RELEASE = `https://codeberg.org/forgejo/forgejo/releases/download/v${FORGEJO_VERSION}/forgejo-${FORGEJO_VERSION}-${PLATFORM}`;
const CHECKSUM_TIMEOUT_MS = 5000;

class Unavailable extends Error {}

async function fetchBytes(url, signal) {
  try {
    const response = await fetch(url, { signal });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    throw new Unavailable(`${url} could not be downloaded (${error.cause?.code ?? error.message})`);
  }
}

/** Keeps the release at `url` in `folder`, and returns its path. */
async function download(url, folder) {
  const file = path.join(folder, path.basename(url));
  if (fs.existsSync(file)) return file;
  // The checksum is small, so asking for it first shows quickly whether the site can be reached.
  const published = await fetchBytes(`${url}.sha256`, AbortSignal.timeout(CHECKSUM_TIMEOUT_MS));
  console.error(`Downloading ${url}`);
  const binary = await fetchBytes(url);
  if (createHash('sha256').update(binary).digest('hex') !== published.toString().split(/\s/)[0])
    throw new Error(`${url} does not match its published checksum`);
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(`${file}.part`, binary, { mode: 0o755 });
  fs.renameSync(`${file}.part`, file);
  return file;
}

export async function findGitea() {
  const present = process.env.GITEA_BIN || onPath('gitea');
  if (present) return path.resolve(present);
  const prefix = condaPrefix(`gitea=${GITEA_VERSION}`);
  return prefix ? path.join(prefix, 'bin/gitea') : download(GITEA_RELEASE, toolsFolder);
}

/**
 * Returns {binaries, whyNone}: the programs that FORGEJO_BIN lists, or else Forgejo's release, which is downloaded
 * once. An empty FORGEJO_BIN asks for none.
 */
export async function findForgejos({ env = process.env, release = FORGEJO_RELEASE, folder = toolsFolder } = {}) {
  const none = (whyNone) => ({ binaries: [], whyNone });
  if (env.FORGEJO_BIN === '') return none('FORGEJO_BIN is empty');
  if (env.FORGEJO_BIN) {
    const binaries = env.FORGEJO_BIN.split(':').filter(Boolean);
    const missing = binaries.find((file) => !fs.existsSync(file));
    if (missing) throw new Error(`FORGEJO_BIN names ${missing}, which does not exist`);
    return { binaries: binaries.map((file) => path.resolve(file)) };
  }
  if (env.CI === 'true') return none('FORGEJO_BIN is not set, and CI does not download Forgejo');
  try {
    return { binaries: [await download(release, folder)] };
  } catch (error) {
    if (error instanceof Unavailable) return none(`FORGEJO_BIN is not set, and ${error.message}`);
    throw error;
  }
}
