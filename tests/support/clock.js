// A server whose clock a test can put forward.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { root, scratch } from './programs.js';
import { startAgainst } from './rpc.js';

let library;

/** {env, advance(seconds)} for a server. With `calendar`, its date moves too. */
export function createClock({ calendar } = {}) {
  if (!library) {
    library = path.join(scratch(), 'clock.so');
    execFileSync('cc', ['-shared', '-fPIC', '-o', library, path.join(root, 'tests/support/clock.c')]);
  }
  const file = path.join(scratch(), 'clock');
  fs.writeFileSync(file, '');
  const ASAN_OPTIONS = `${process.env.ASAN_OPTIONS ?? ''}:verify_asan_link_order=0`;
  const env = { LD_PRELOAD: library, CLOCK_FILE: file, ...(calendar && { CALENDAR_FILE: file }), ASAN_OPTIONS };
  return { env, advance: (seconds) => fs.truncateSync(file, fs.statSync(file).size + seconds) };
}

/** Like startAgainst, with `skip(seconds)`, which resolves once the timers that came due have fired. */
export function startWithClock(t, baseUrl, env) {
  const clock = createClock();
  // A request that is under way must not time out because the clock jumps.
  const rpc = startAgainst(t, baseUrl, { timeoutSeconds: 3600 }, { env: { ...env, ...clock.env } });
  const skip = async (seconds) => {
    clock.advance(seconds);
    // The first wakes the loop; by the second, it has been past its timers.
    await rpc.request('ping');
    await rpc.request('ping');
  };
  return Object.assign(rpc, { skip });
}
