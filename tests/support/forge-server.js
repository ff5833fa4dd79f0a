// Starts a real Gitea or Forgejo on loopback, in a scratch folder. Both take the same settings and commands.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { freePort, send } from './http.js';
import { eventually, scratch } from './programs.js';
import { recordInFrontOf } from './request-log.js';
import { identify, routesOf } from './specs.js';

export const PASSWORD = 'Passw0rd-x1';

/** Queues in memory are quick. The immediate kind deadlocks, for example when an issue has assignees. */
export const QUICK_QUEUES = { queue: { TYPE: 'channel' } };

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
 * Each git hook starts the forge's large program, which is most of what a test costs. These hooks call it as the
 * forge's own do, but not where it would return at once: for the forge's internal pushes, and for `update` outside
 * refs/pull.
 */
function writeHooks(binary, folder) {
  const hooks = path.join(folder, 'hooks');
  const external = '[ "$GITEA_INTERNAL_PUSH" != true ]';
  const conditions = {
    'pre-receive': external,
    update: `${external} && [ "\${1#refs/pull/}" != "$1" ]`,
    'post-receive': external,
    'proc-receive': 'true',
  };
  fs.mkdirSync(hooks);
  for (const [name, condition] of Object.entries(conditions)) {
    const command = `'${binary}' hook --config='${folder}/custom/conf/app.ini' ${name} "$@"`;
    fs.writeFileSync(path.join(hooks, name), `#!/bin/sh\nif ${condition}; then exec ${command}; fi\n`, { mode: 0o755 });
  }
  return hooks;
}

/**
 * Returns {kind, version, title, routes, url, directUrl, adminToken, caFile, requestLog, folder, binary, stop}.
 * `settings` adds to app.ini, by section. With `https`, the forge serves its own self-signed RSA certificate.
 * With `recorded`, `url` leads through a recorder in this process, which must then never block on the forge.
 */
export async function startForge(binary, { https = false, recorded = false, settings = {} } = {}) {
  const folder = scratch();
  // A push starts the forge's program again for each git hook, and collecting garbage is much of what that costs.
  const env = { PATH: process.env.PATH, HOME: folder, GITEA_WORK_DIR: folder, GOGC: '800' };
  const options = { cwd: folder, env };
  const command = async (line) => (await promisify(execFile)(binary, line.split(' '), options)).stdout;
  const [caFile, keyFile] = https ? ['cert.pem', 'key.pem'].map((name) => path.join(folder, name)) : [];
  if (https) await command('cert --host 127.0.0.1,localhost --ca');

  const port = await freePort();
  const requestLog = recorded ? path.join(folder, 'requests.jsonl') : undefined;
  const recorder = recorded ? await recordInFrontOf({ port, caFile, keyFile }, requestLog) : undefined;
  const [directUrl, url] = [port, recorder?.address().port ?? port].map(
    (each) => `${https ? 'https' : 'http'}://127.0.0.1:${each}`,
  );
  const sections = {
    '': { I_AM_BEING_UNSAFE_RUNNING_AS_ROOT: process.getuid() === 0 },
    server: {
      HTTP_ADDR: '127.0.0.1',
      HTTP_PORT: port,
      ROOT_URL: `${url}/`,
      DISABLE_SSH: true,
      OFFLINE_MODE: true,
      LFS_START_SERVER: true,
      ...(https && { PROTOCOL: 'https', CERT_FILE: caFile, KEY_FILE: keyFile }),
    },
    database: { DB_TYPE: 'sqlite3', SQLITE_JOURNAL_MODE: 'WAL', SQLITE_TIMEOUT: 30000 },
    security: { INSTALL_LOCK: true, PASSWORD_HASH_ALGO: 'pbkdf2$100$20' },
    log: { LEVEL: 'error' },
    picture: { DISABLE_GRAVATAR: true },
    'cron.update_checker': { ENABLED: false },
    'git.config': { 'core.fsync': 'none', 'receive.autogc': false, 'core.hooksPath': writeHooks(binary, folder) },
  };
  for (const [name, values] of Object.entries(settings)) sections[name] = { ...sections[name], ...values };
  fs.mkdirSync(path.join(folder, 'custom/conf'), { recursive: true });
  fs.writeFileSync(path.join(folder, 'custom/conf/app.ini'), ini(sections));

  await command('migrate');
  await command(
    `admin user create --username site-admin --password ${PASSWORD} --email admin@example.test --admin --must-change-password=false`,
  );
  // Log lines may come before or after the token.
  const [adminToken] = (
    await command('admin user generate-access-token -u site-admin -t setup --scopes all --raw')
  ).match(/\b[0-9a-f]{40}\b/);

  const logFile = path.join(folder, 'output.log');
  const log = fs.openSync(logFile, 'w');
  const child = spawn(binary, ['web'], { ...options, stdio: ['ignore', log, log] });
  const exited = once(child, 'exit');
  process.prependListener('exit', () => child.kill('SIGKILL'));
  await eventually(async () => {
    if (child.exitCode !== null) throw new Error(`${binary} did not start:\n${fs.readFileSync(logFile, 'utf8')}`);
    return (await send(`${directUrl}/api/healthz`, { caFile }).catch(() => ({}))).status === 200;
  }, `${binary} to start`);
  const headers = { authorization: `token ${adminToken}` };
  const read = async (route) => JSON.parse((await send(directUrl + route, { caFile, headers })).text);
  const stop = async () => {
    recorder?.close();
    child.kill('SIGKILL');
    await exited;
  };
  return {
    ...identify((await read('/api/v1/version')).version),
    routes: routesOf(await read('/swagger.v1.json')),
    ...{ url, directUrl, adminToken, caFile, requestLog, folder, binary, stop },
  };
}
