// With TEST_SECRETS set, the program logs at its most verbose, and its replies, its log and the arguments and
// environment of each git that it runs are searched for every token that the tests have made.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { onPath, scratch } from './programs.js';

const secrets = new Set();
let spyFolder;

const isSearching = () => Boolean(process.env.TEST_SECRETS);
const childrenFile = () => path.join(spyFolder, 'children');

/** Returns its argument. */
export function watchFor(secret) {
  secrets.add(secret);
  return secret;
}

function makeSpy() {
  spyFolder = scratch();
  fs.writeFileSync(childrenFile(), '');
  const spy = `#!/bin/sh\n{ printf '%s\\n' "$@"; export -p; } >>'${childrenFile()}'\nexec '${onPath('git')}' "$@"\n`;
  fs.writeFileSync(path.join(spyFolder, 'git'), spy, { mode: 0o755 });
}

/** The options of a launch, changed to show all that could leak. */
export function exposed(launch) {
  if (!isSearching()) return launch;
  if (!spyFolder) makeSpy();
  return {
    ...launch,
    args: ['--log-level', 'debug', ...launch.args],
    env: { ...launch.env, PATH: `${spyFolder}:${launch.env.PATH}` },
  };
}

/** `places` is {description: text}. */
export function assertNoSecrets(places) {
  if (!isSearching()) return;
  const children = fs.readFileSync(childrenFile(), 'utf8');
  for (const [place, text] of Object.entries({ ...places, 'what git was given': children })) {
    const line = text.split('\n').find((each) => [...secrets].some((secret) => each.includes(secret)));
    assert.ok(!line, `a secret is in ${place}: ${line}`);
  }
}

/** Returns a function that gives everything which an MCP transport has received. */
export function overhear(transport) {
  let heard = '';
  let handler;
  const set = (deliver) => {
    handler = deliver && ((message, ...rest) => ((heard += `${JSON.stringify(message)}\n`), deliver(message, ...rest)));
  };
  if (isSearching()) Object.defineProperty(transport, 'onmessage', { get: () => handler, set });
  return () => heard;
}
