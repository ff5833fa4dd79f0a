// A proxy in front of a forge that counts round trips in series: the longest chain of requests in which each was sent
// after the one before it had been answered. That count, times the latency of the network, is how long a person waits.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { proxyTo } from './http.js';

const QUIET_MS = 15;
// A client may stop reading one reply until it has another, so a wave does not wait for ever for the end of a body.
const BODY_PATIENCE_MS = 1000;

function readOrNothing(file) {
  try {
    return fs.readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}

/** Whether a server that this process started is running, or waiting for a core. Only Linux tells. */
function isServerBusy() {
  const busy = new RegExp(`\\(forgejo-mcp\\) [RD] ${process.pid} `);
  const processes = process.platform === 'linux' ? fs.readdirSync('/proc').filter(Number) : [];
  return processes.some((pid) => busy.test(readOrNothing(`/proc/${pid}/stat`)));
}

/**
 * Returns a function that holds a request back until the last wave has been answered, nothing new has arrived for a
 * moment, and the server is asleep. The held requests then go on together, so the count does not depend on how quick
 * the machine or the forge is.
 */
function inWaves() {
  let held = [];
  let releasing = false;
  async function releaseWaves() {
    releasing = true;
    while (held.length > 0) {
      for (let quiet = 0; quiet < 2;) {
        const before = held.length;
        await sleep(QUIET_MS);
        quiet = held.length === before && !isServerBusy() ? quiet + 1 : 0;
      }
      const wave = held;
      held = [];
      await Promise.all(wave.map((pass) => pass()));
    }
    releasing = false;
  }
  return (pass) => {
    held.push(pass);
    if (!releasing) releaseWaves();
  };
}

/**
 * Starts the proxy in front of {url, caFile}, and returns that of `proxyTo` with `count(action)`, which resolves to
 * {result, inSeries, requests, trace}. `trace` has a line for each round trip, to put in an assertion's message.
 * Requests pass freely outside `count`. Inside, they go in waves or, with `delayMs`, are each delayed that long.
 */
export async function countRoundTrips(forge, { delayMs } = {}) {
  const proxy = await proxyTo(forge);
  const hold = delayMs ? (pass) => setTimeout(pass, delayMs) : inWaves();
  proxy.count = async (action) => {
    const trips = [];
    let answered = 0;
    proxy.intercept = (request, response, forward) => {
      const trip = answered + 1;
      const closed = new Promise((resolve) => response.on('close', resolve));
      (trips[trip - 1] ??= []).push(`${request.method} ${request.url}`);
      hold(async () => {
        await forward().catch(() => response.destroy());
        answered = Math.max(answered, trip);
        await Promise.race([closed, sleep(BODY_PATIENCE_MS, undefined, { ref: false })]);
      });
    };
    try {
      const result = await action();
      const trace = trips.map((requests, i) => `${i + 1}: ${requests.join(', ')}`).join('\n');
      return { result, inSeries: trips.length, requests: trips.flat().length, trace };
    } finally {
      proxy.intercept = undefined;
    }
  };
  return proxy;
}
