// Finds a real Gitea, and starts it on loopback in a scratch folder.
import { execFile, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { freePort, send } from './http.js';
import { condaPrefix, eventually, onPath, scratch, toolsFolder } from './programs.js';

const VERSION = '1.25.5';
export const PASSWORD = 'Passw0rd-x1';

async function download() {
  const file = path.join(toolsFolder, `gitea-${VERSION}-release`);
  if (fs.existsSync(file)) return file;
  const url = `https://dl.gitea.com/gitea/${VERSION}/gitea-${VERSION}-${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;
  console.error(`Downloading ${url}`);
  const [binary, checksum] = await Promise.all(
    [url, `${url}.sha256`].map(async (each) => {
      const response = await fetch(each);
      if (!response.ok) throw new Error(`${each}: HTTP ${response.status}`);
      return Buffer.from(await response.arrayBuffer());
    }),
  );
  if (createHash('sha256').update(binary).digest('hex') !== checksum.toString().split(/\s/)[0]) {
    throw new Error(`${url} does not match its published checksum`);
  }
  fs.mkdirSync(toolsFolder, { recursive: true });
  fs.writeFileSync(file, binary, { mode: 0o755 });
  return file;
}

export async function findGitea() {
  const present = process.env.GITEA_BIN || onPath('gitea');
  if (present) return path.resolve(present);
  const prefix = condaPrefix(`gitea=${VERSION}`);
  return prefix ? path.join(prefix, 'bin/gitea') : download();
}

function ini(sections) {
  const lines = (values) =>
    Object.entries(values)
      .map(([key, value]) => `${key} = ${value}\n`)
      .join('');
  return Object.entries(sections)
    .map(([name, values]) => (name ? `[${name}]\n` : '') + lines(values))
    .join('');
}

/**
 * Returns {url, adminToken, caFile, folder, binary, stop}. `settings` adds to app.ini, by section.
 * With `https`, Gitea serves its own self-signed RSA certificate.
 */
export async function startGitea({ https = false, settings = {} } = {}) {
  const binary = await findGitea();
  const folder = scratch();
  const options = { cwd: folder, env: { PATH: process.env.PATH, HOME: folder, GITEA_WORK_DIR: folder } };
  const gitea = async (...args) => (await promisify(execFile)(binary, args, options)).stdout;
  const port = await freePort();
  const url = `${https ? 'https' : 'http'}://127.0.0.1:${port}`;
  const caFile = https ? path.join(folder, 'cert.pem') : undefined;
  const tls = https ? { PROTOCOL: 'https', CERT_FILE: caFile, KEY_FILE: path.join(folder, 'key.pem') } : {};
  const sections = {
    '': { I_AM_BEING_UNSAFE_RUNNING_AS_ROOT: process.getuid() === 0 },
    server: {
      HTTP_ADDR: '127.0.0.1',
      HTTP_PORT: port,
      ROOT_URL: `${url}/`,
      DISABLE_SSH: true,
      OFFLINE_MODE: true,
      LFS_START_SERVER: true,
      ...tls,
    },
    database: { DB_TYPE: 'sqlite3', SQLITE_JOURNAL_MODE: 'WAL', SQLITE_TIMEOUT: 30000 },
    security: { INSTALL_LOCK: true, PASSWORD_HASH_ALGO: 'pbkdf2$100$20' },
    log: { LEVEL: 'error' },
    picture: { DISABLE_GRAVATAR: true },
    'cron.update_checker': { ENABLED: false },
  };
  for (const [name, values] of Object.entries(settings)) sections[name] = { ...sections[name], ...values };
  fs.mkdirSync(path.join(folder, 'custom/conf'), { recursive: true });
  fs.writeFileSync(path.join(folder, 'custom/conf/app.ini'), ini(sections));

  if (https) await gitea('cert', '--host', '127.0.0.1,localhost', '--ca');
  await gitea('migrate');
  await gitea(
    'admin',
    'user',
    'create',
    '--username',
    'site-admin',
    '--password',
    PASSWORD,
    '--email',
    'admin@example.test',
    '--admin',
    '--must-change-password=false',
  );
  // Log lines may come before or after the token.
  const [adminToken] = (
    await gitea('admin', 'user', 'generate-access-token', '-u', 'site-admin', '-t', 'setup', '--scopes', 'all', '--raw')
  ).match(/\b[0-9a-f]{40}\b/);

  const logFile = path.join(folder, 'output.log');
  const log = fs.openSync(logFile, 'w');
  const child = spawn(binary, ['web'], { ...options, stdio: ['ignore', log, log] });
  const exited = once(child, 'exit');
  process.prependListener('exit', () => child.kill('SIGKILL'));
  await eventually(async () => {
    if (child.exitCode !== null) throw new Error(`Gitea did not start:\n${fs.readFileSync(logFile, 'utf8')}`);
    return (await send(`${url}/api/healthz`, { caFile }).catch(() => ({}))).status === 200;
  }, 'Gitea to start');
  const stop = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  return { url, adminToken, caFile, folder, binary, stop };
}

/** The two instances that the test files share. */
export function startTestGiteas() {
  return Promise.all([
    // Queues in memory are quick. The immediate kind deadlocks, for example when an issue has assignees.
    startGitea({ settings: { queue: { TYPE: 'channel' }, indexer: { ISSUE_INDEXER_TYPE: 'db' } } }),
    startGitea({ https: true, settings: { api: { MAX_RESPONSE_ITEMS: 20 } } }),
  ]);
}
