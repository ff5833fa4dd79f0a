// Runs the program in an environment that holds nothing of this machine's configuration.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { program, scratch } from './programs.js';
import { assertNoSecrets, exposed } from './secrets.js';

/** Turns {command, env, args, config, cwd} into what spawn needs. `config` is written to a file. */
export function launchOptions({ command = program, env = {}, args = [], config, cwd } = {}) {
  const home = scratch();
  const inherited = Object.entries(process.env).filter(([name]) => /^(PATH|[A-Z]+SAN_OPTIONS|GCOV_.*)$/.test(name));
  const all = { ...Object.fromEntries(inherited), HOME: home, ...env };
  if (config) {
    all.FORGEJO_MCP_CONFIG = path.join(home, 'config.json');
    fs.writeFileSync(all.FORGEJO_MCP_CONFIG, JSON.stringify(config));
  }
  return exposed({ command, args, env: all, cwd: cwd ?? home });
}

export function start(options, spawnOptions) {
  const { command, args, env, cwd } = launchOptions(options);
  return spawn(command, args, { env, cwd, ...spawnOptions });
}

/** Runs a command line to its end: {code, stdout, stderr}. `options.input` is its standard input. */
export async function run(args, options = {}) {
  const child = start({ ...options, args });
  child.stdin.on('error', () => {}).end(options.input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  assertNoSecrets({ 'the output': stdout, 'the log': stderr });
  return { code, stdout, stderr };
}
