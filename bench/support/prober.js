// A caller who makes a small call every few milliseconds, and notes how long each took. It runs in a thread of its own,
// so that the work of making a load does not delay it.
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { Worker, parentPort, workerData } from 'node:worker_threads';
import { getIssue, modern, post } from '../../tests/support/streamable.js';
import { repeat } from './measure.js';

const INTERVAL_MS = 5;
const CONNECTIONS = 4;

/** Calls are made on time even while earlier ones are unanswered, so a long stall counts for each call that it delays. */
async function probe(daemon) {
  const agent = new (daemon.caFile ? https : http).Agent({ keepAlive: true, maxSockets: CONNECTIONS });
  let hasFailed = false;
  const timeCall = async (n) => {
    const started = performance.now();
    const { json, text } = await post(daemon, getIssue(modern, n + 1, n), { agent }).catch((error) => ({
      text: error.message,
    }));
    if (json?.result && !json.result.isError) return performance.now() - started;
    if (!hasFailed) console.error(`A small call failed: ${json?.result?.content[0].text ?? text}`);
    hasFailed = true;
    return Infinity;
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, () => repeat(25, timeCall)));
  const calls = [];
  const timer = setInterval(() => calls.push(timeCall(calls.length)), INTERVAL_MS);
  parentPort.postMessage('ready');
  await once(parentPort, 'message');
  clearInterval(timer);
  parentPort.postMessage(await Promise.all(calls));
}

if (workerData?.probed) probe(workerData.probed);

/** The milliseconds of each `get_issue` that was made while `action` ran. A call that failed took for ever. */
export async function probeDuring({ url, caFile }, token, action) {
  const worker = new Worker(new URL(import.meta.url), { workerData: { probed: { url, caFile, token } } });
  await once(worker, 'message');
  await action();
  worker.postMessage('stop');
  const [times] = await once(worker, 'message');
  await worker.terminate();
  return times;
}
