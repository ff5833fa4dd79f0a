// Runs `serve` on a free loopback port.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { start } from './process.js';
import { eventually } from './programs.js';
import { watchFor } from './secrets.js';

const RAISED = { requestsPerMinute: 1e6, createRepoPerHour: 1e6, callsInFlight: 1e4 };
const FINDS_ITS_OWN_FILE = ['FORGEJO_MCP_CONFIG', 'GITEA_API_MCP_CONFIG', 'XDG_CONFIG_HOME', 'HOME'];

const running = new Set();
process.on('exit', () => running.forEach((child) => child.kill('SIGKILL')));

/**
 * Starts a daemon with {env, args, config, cwd} and a static token: {url, origin, port, token, child, log, logged,
 * exited, stop}. `daemon` and `limits` are merged into the configuration. With `t`, it is stopped after that test.
 */
export async function startDaemon({
  t,
  command,
  stopSignal = 'SIGTERM',
  env = {},
  args = [],
  config,
  cwd,
  daemon,
  limits,
  token = watchFor(randomBytes(16).toString('hex')),
} = {}) {
  const ownFile = !config && (args.includes('--config') || FINDS_ITS_OWN_FILE.some((name) => name in env));
  const settings = { ...config?.daemon, ...daemon, limits: { ...RAISED, ...config?.daemon?.limits, ...limits } };
  const child = start({
    command,
    env: { ...(token && { MCP_BEARER_TOKEN: token }), ...env },
    args: ['serve', '--listen', '127.0.0.1:0', ...(cwd ? ['--workspace', cwd] : []), ...args],
    config: ownFile ? undefined : { ...config, daemon: settings },
    cwd,
  });
  running.add(child);
  let log = '';
  let closed = false;
  child.stderr.setEncoding('utf8').on('data', (chunk) => (log += chunk));
  const exited = once(child, 'close').then(([code, signal]) => {
    closed = true;
    running.delete(child);
    return code ?? signal;
  });
  /** Waits for the log to match, and returns the match. */
  const logged = (pattern) =>
    eventually(
      () => log.match(pattern) ?? (closed && assert.fail(`the daemon ended:\n${log}`)),
      `${pattern} in the log`,
    );
  const stop = async () => {
    if (!log.includes('stopping once')) child.kill(stopSignal);
    assert.equal(await exited, 0, log);
  };
  const [, url] = await logged(/listening on (\S+)\n/);
  t?.after(stop);
  const { origin, port } = new URL(url);
  return { url, origin, port: Number(port), token, child, log: () => log, logged, exited, stop };
}
