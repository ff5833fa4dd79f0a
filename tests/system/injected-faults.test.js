// Each tool's exchange with a real forge is recorded once, then replayed with each fault at each of its requests.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { after, before, test } from 'node:test';
import { prepareEveryCall, whyUnavailable } from '../support/every-call.js';
import { plainForge } from '../support/forge.js';
import { replyJson, send, serve } from '../support/http.js';
import { run } from '../support/process.js';
import { cancellation, startRpc, toolCall } from '../support/rpc.js';

const SIDE_BY_SIDE = 16;
/** These answer for the whole process, so each of their cases needs its own. */
const SOLITARY = ['get_server_info', 'pr_watch'];
/** Gitea 1.25 has no routes for these. */
const UNAVAILABLE = ['cancel_action_run', 'rerun_action_run', 'rerun_action_job'];

const page = (response, status) =>
  response.writeHead(status, { 'content-type': 'text/html' }).end('<!DOCTYPE html><form>Sign in</form>');
const firstHalf = ({ body }) => body.subarray(0, body.length >> 1);
const headOf = ({ status, headers }, framing) =>
  [
    `HTTP/1.1 ${status} Recorded`,
    ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`),
    framing,
    '',
    '',
  ].join('\r\n');

function halfOf(reply) {
  const head = headOf(reply, `content-length: ${reply.body.length}`);
  return reply.body.length > 0 ? Buffer.concat([Buffer.from(head), firstHalf(reply)]) : head.slice(0, -2);
}

function badChunk({ socket }, reply) {
  const half = firstHalf(reply);
  const chunk = half.length > 0 ? [`${half.length.toString(16)}\r\n`, half, '\r\n'] : [];
  socket.end(
    Buffer.concat(
      [headOf(reply, 'transfer-encoding: chunked'), ...chunk, 'no size\r\n'].map((part) => Buffer.from(part)),
    ),
  );
}

const CUT = /connection was lost/;
const SILENT = /timed out/;
const GARBLED = /not what the forge's API sends/;

const isJson = ({ status, headers }) => status < 300 && /json/.test(headers['content-type']);
const isObject = (reply) => isJson(reply) && /^\{/.test(reply.body);

/**
 * A fault holds for every try of its request, unless it is `fleeting`. With `showsStatus`, the real status is sent.
 * With `replaces`, it is injected only where that accepts the real reply.
 */
const FAULTS = [
  { name: 'reset', cause: CUT, inject: ({ socket }) => socket.resetAndDestroy() },
  { name: 'stall', cause: SILENT, timeoutSeconds: 1, inject: () => {} },
  {
    name: 'stall in the body',
    cause: SILENT,
    timeoutSeconds: 1,
    showsStatus: true,
    inject: ({ socket }, reply) => socket.write(halfOf(reply)),
  },
  { name: 'truncated body', cause: CUT, showsStatus: true, inject: ({ socket }, reply) => socket.end(halfOf(reply)) },
  {
    name: 'body truncated once',
    cause: CUT,
    showsStatus: true,
    fleeting: true,
    inject: ({ socket }, reply) => socket.end(halfOf(reply)),
  },
  { name: 'bad chunk', cause: /chunk/i, showsStatus: true, inject: badChunk },
  { name: '429', cause: /HTTP 429/, inject: (response) => replyJson(response, { message: 'slow down' }, 429) },
  { name: '500', cause: /HTTP 500/, inject: (response) => replyJson(response, { message: '' }, 500) },
  { name: '502', cause: /HTTP 502/, inject: (response) => page(response, 502) },
  { name: 'login page', cause: /HTML page/, inject: (response) => page(response, 200) },
  {
    name: 'no content',
    cause: GARBLED,
    readsOnly: true,
    // For a comment, 204 is the forge's own way to say that it is an event.
    replaces: ({ status }, key) => status === 200 && !/\/issues\/comments\/\d+ /.test(key),
    inject: (response) => response.writeHead(204).end(),
  },
  {
    name: 'empty object',
    cause: GARBLED,
    showsStatus: true,
    replaces: isJson,
    inject: (response, { status }) => replyJson(response, {}, status),
  },
  ...[null, []].map((value) => ({
    name: `${JSON.stringify(value)} for an object`,
    cause: GARBLED,
    readsOnly: true,
    replaces: isObject,
    inject: (response) => replyJson(response, value),
  })),
  { name: 'cancelled', cancels: true, inject: () => {} },
  {
    name: 'cancelled before a retry',
    cancels: true,
    readsOnly: true,
    inject: (response) => replyJson(response, {}, 429, { 'retry-after': 10 }),
  },
];

/** An upload's boundary is random. */
const keyOf = ({ method, url, body }) => `${method} ${url} ${body}`.replace(/--[0-9a-f]{32}/g, '--');
/** A run's web page reads its state by a POST. */
const isWrite = (key) => !/^GET |^POST \/[^/]+\/[^/]+\/actions\/runs\//.test(key);
const countOf = (requests, key) => requests.filter((each) => each.key === key).length;
const wasReached = ({ seen }) => seen.some(({ injects }) => injects);
/** On a busy machine, a one-second time-out can end a call before its fault is reached, or at a write after it. */
const wasTried = (trial) =>
  wasReached(trial) &&
  !(trial.fault.timeoutSeconds && !isWrite(trial.faulty) && /timed out.*outcome is unknown/.test(textOf(trial.result)));
const answer = (response, { status, headers, body }) => response.writeHead(status, headers).end(body);

/** The handlers of the calls in progress, by the x-case header of their connection. */
const handlers = [];
let proxy, owner, elevatedToken, calls;

async function askForge({ method, url, headers, body }) {
  const reply = await send(plainForge.url, {
    method,
    path: url,
    headers: { ...headers, host: new URL(plainForge.url).host },
    body,
  });
  for (const name of ['connection', 'content-length', 'transfer-encoding']) delete reply.headers[name];
  return reply;
}

/** Every call gets a connection of its own, so that none knows what another has learnt of the forge. */
function startServer(t, cases) {
  const connection = ({ handler, fault }) => {
    const headers = { 'x-case': String(handlers.push(handler) - 1) };
    return {
      baseUrl: proxy.url,
      token: owner.token,
      elevatedToken,
      headers,
      timeoutSeconds: fault?.timeoutSeconds ?? 120,
    };
  };
  const connections = Object.fromEntries(cases.map((each, i) => [`case-${i}`, connection(each)]));
  return startRpc(t, { env: { FORGEJO_MCP_ELEVATED: '1' }, args: ['--log-level', 'debug'], config: { connections } });
}

/** The text of a result, without what differs from one call to the next. */
const textOf = ({ content }) =>
  content
    .map(({ text }) => text)
    .join('\n')
    .replace(/case-\d+|"watch":"[^"]*"|"waited_secs":\d+,?/g, '');

async function record(t, [tool, args]) {
  const requests = [];
  const handler = async (request, response) => {
    const reply = askForge(request);
    requests.push({ key: keyOf(request), reply });
    answer(response, await reply);
  };
  const rpc = startServer(t, [{ handler }]);
  const { result } = await rpc.request('tools/call', { name: tool, arguments: args });
  assert.ok(!result.isError && requests.length > 0, `${tool}: ${textOf(result)}`);
  await rpc.end();
  return { tool, args, requests, text: textOf(result) };
}

function prepareCase(recording, at, fault) {
  const { key: faulty } = recording.requests[at];
  const firstFaulty = countOf(recording.requests.slice(0, at), faulty);
  const trial = { recording, faulty, fault, seen: [] };
  trial.reached = new Promise((resolve) => {
    trial.handler = async (request, response) => {
      const key = keyOf(request);
      const turn = countOf(
        trial.seen.filter(({ injects }) => !injects),
        key,
      );
      const replies = recording.requests.filter((each) => each.key === key);
      const injects = key === faulty && turn === firstFaulty && !(fault.fleeting && wasReached(trial));
      trial.seen.push({ key, injects });
      if (replies.length === 0) return isWrite(key) ? response.destroy() : answer(response, await askForge(request));
      const reply = await (replies[turn] ?? replies.at(-1)).reply;
      if (!injects) return answer(response, reply);
      resolve({ closed: once(response, 'close') });
      fault.inject(response, reply);
    };
  });
  return trial;
}

async function replay(t, trials) {
  const rpc = startServer(t, trials);
  await Promise.all(
    trials.map(async ({ recording: { tool, args }, fault, reached }, id) => {
      rpc.send(toolCall(id, tool, { ...args, connection: `case-${id}` }));
      const answered = rpc.next((reply) => reply.id === id);
      if (!fault.cancels) return answered;
      const { closed } = await Promise.race([reached, answered]);
      rpc.send(cancellation(id));
      // A watch's poll outlives the call, and ends with the process.
      if (tool !== 'pr_watch') await closed;
    }),
  );
  assert.equal(await rpc.end(), 0, rpc.log());
  for (const token of [owner.token, elevatedToken])
    assert.ok(![rpc.log(), ...rpc.lines].some((text) => text.includes(token)));
  for (const { id, result } of rpc.lines.map((line) => JSON.parse(line))) trials[id].result = result;
}

/** What is wrong with how a case ended, if anything. */
function judge({ recording, faulty, fault, seen, result }) {
  const writes = seen.filter(({ key }) => isWrite(key));
  const extra = writes.find(({ key }) => countOf(seen, key) > countOf(recording.requests, key));
  if (extra) return `it sent a write again, or another one: ${extra.key}`;
  if (fault.cancels) return result && 'a cancelled call was answered';
  const text = textOf(result);
  const unconfirmed = !fault.showsStatus && isWrite(faulty) && isWrite(seen.at(-1).key);
  if (!result.isError && text === recording.text) return unconfirmed && 'a write that failed is called done';
  if (!fault.cause.test(text))
    return result.isError ? 'the error does not name the cause' : 'the result differs, and does not say why';
  if (isWrite(faulty) && fault.name !== '429' && !/outcome is unknown/.test(text))
    return 'it does not say that the change may have been made';
  return (
    result.isError &&
    writes.some(({ injects }) => !injects) &&
    !/accepted|was made|applied/.test(text) &&
    'it does not say that a change was made'
  );
}

async function tryEveryFault(t, recording) {
  const replies = await Promise.all(recording.requests.map(({ reply }) => reply));
  let places = recording.requests.flatMap(({ key }, at) =>
    FAULTS.filter(
      ({ readsOnly, replaces }) => !(readsOnly && isWrite(key)) && (replaces?.(replies[at], key) ?? true),
    ).map((fault) => [at, fault]),
  );
  const done = [];
  for (let round = 0; round < 10 && places.length > 0; round++) {
    const trials = places.map((place) => prepareCase(recording, ...place));
    await Promise.all(
      (SOLITARY.includes(recording.tool) ? trials.map((trial) => [trial]) : [trials]).map((batch) => replay(t, batch)),
    );
    done.push(...trials.filter(wasTried));
    places = places.filter((_, i) => !wasTried(trials[i]));
  }
  assert.deepEqual(
    places.map(([at, { name }]) => `${name} at ${recording.requests[at].key}`),
    [],
    'these faults were never reached',
  );
  return done;
}

before(async () => {
  proxy = await serve((request, response) => handlers[request.headers['x-case']](request, response));
  ({ owner, calls } = await prepareEveryCall());
  elevatedToken = await owner.newToken();
});
after(() => proxy.close());

test('every tool that speaks to the forge is tried', async () => {
  const tools = JSON.parse((await run(['tools', '--json'])).stdout).filter(
    ({ toolset }) => !['git', 'discovery'].includes(toolset),
  );
  assert.deepEqual(
    tools.map(({ name }) => name).filter((name) => !calls.some(([tool]) => tool === name)),
    UNAVAILABLE,
  );
});

test(
  'a fault at any request gives the whole result, or says what went wrong',
  { concurrency: SIDE_BY_SIDE },
  async (t) => {
    const all = [];
    const check = async (each, recording) => {
      const trials = await tryEveryFault(each, recording);
      all.push(...trials);
      const report = (trial) =>
        `${trial.fault.name} at ${trial.faulty.slice(0, 150)}: ${judge(trial)}\n  ${trial.result && textOf(trial.result)}`;
      const wrong = trials.filter(judge).map(report);
      assert.ok(wrong.length === 0, `without a fault: ${recording.text}\n${wrong.join('\n')}`);
    };
    const checks = [];
    for (const call of calls) {
      const [tool] = call;
      const skip = whyUnavailable(tool);
      const recording = skip ? undefined : await record(t, call);
      checks.push(t.test(tool, { skip }, (each) => check(each, recording)));
    }
    await Promise.all(checks);
    const cancelled = all.filter(({ fault }) => fault.cancels).length;
    t.diagnostic(
      `${all.length - cancelled} faults and ${cancelled} cancellations were injected into ${calls.length} calls`,
    );
  },
);
