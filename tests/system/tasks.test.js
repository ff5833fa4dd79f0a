// Tasks on the wire: their shapes, owners and limits, and the end of the process.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { startDaemon } from '../support/daemon.js';
import { replyJson, send } from '../support/http.js';
import { run } from '../support/process.js';
import { eventually, scratch } from '../support/programs.js';
import { TOKEN, cancellation, message, serveFor, startAgainst } from '../support/rpc.js';
import { specsFolder, withoutSpecs } from '../support/specs.js';

const EXTENSION = 'io.modelcontextprotocol/tasks';
const [ENDLESS, MISSING] = [1, 2];
const wait = (index) => ({ name: 'pr_build_wait', arguments: { repo: 'acme/app', index } });
const asTask = (index) => ({ ...wait(index), task: {} });
const modern = (params, extensions = { [EXTENSION]: {} }) => ({
  ...params,
  _meta: {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': { extensions },
  },
});

/** Never answers about one pull request, and has no other. */
const serveForge = (t) =>
  serveFor(t, (request, response) => {
    if (request.path.endsWith('/api/v1/version')) replyJson(response, { version: '1.25.5' });
    else if (!request.path.endsWith(`/pulls/${ENDLESS}`)) response.writeHead(404).end();
  });

async function startServer(t) {
  const rpc = startAgainst(t, (await serveForge(t)).url);
  const result = async (...request) => {
    const reply = await rpc.request(...request);
    assert.ok(reply.result, reply.error?.message);
    return reply.result;
  };
  return Object.assign(rpc, { result, code: async (...request) => (await rpc.request(...request)).error?.code });
}

async function checkerFor(version) {
  const { default: Ajv } = await import('ajv/dist/2020.js');
  const ajv = new Ajv({ strict: false, validateFormats: false });
  ajv.addSchema(JSON.parse(fs.readFileSync(path.join(specsFolder, `mcp-${version}.schema.json`), 'utf8')), 'mcp');
  return (type, value) => {
    assert.ok(ajv.validate(`mcp#/$defs/${type}`, value), `${type}: ${ajv.errorsText()}`);
    return value;
  };
}

const handshake = (protocolVersion) => ({
  protocolVersion,
  capabilities: {},
  clientInfo: { name: 'tests', version: '0' },
});
const taskTools = ({ tools }) =>
  tools.filter(({ execution }) => execution?.taskSupport === 'optional').map(({ name }) => name);

test('the 2025-11-25 form follows its schema', { skip: withoutSpecs }, async (t) => {
  const [check, rpc] = await Promise.all([checkerFor('2025-11-25'), startServer(t)]);
  assert.deepEqual(
    check('InitializeResult', await rpc.result('initialize', handshake('2025-11-25'))).capabilities.tasks.requests,
    { tools: { call: {} } },
  );
  const offered = taskTools(check('ListToolsResult', await rpc.result('tools/list')));
  assert.ok(offered.includes('pr_build_wait') && offered.includes('pr_watch') && !offered.includes('get_issue'));
  const start = async (index) => ({
    taskId: check('CreateTaskResult', await rpc.result('tools/call', asTask(index))).task.taskId,
  });
  const [endless, missing] = [await start(ENDLESS), await start(MISSING)];
  assert.equal(check('GetTaskResult', await rpc.result('tasks/get', endless)).status, 'working');
  assert.deepEqual(check('CallToolResult', await rpc.result('tasks/result', missing))._meta, {
    'io.modelcontextprotocol/related-task': missing,
  });
  assert.equal(check('CancelTaskResult', await rpc.result('tasks/cancel', endless)).status, 'cancelled');
  assert.deepEqual(
    check('ListTasksResult', await rpc.result('tasks/list')).tasks.map(({ status }) => status),
    ['cancelled', 'failed'],
  );
});

test('the extension is announced, and carries a result that follows the schema', { skip: withoutSpecs }, async (t) => {
  const [check, rpc] = await Promise.all([checkerFor('2026-07-28'), startServer(t)]);
  assert.deepEqual(
    check('DiscoverResult', await rpc.result('server/discover', modern())).capabilities.extensions[EXTENSION],
    {},
  );
  const { taskId, resultType } = await rpc.result('tools/call', modern(wait(MISSING)));
  assert.equal(resultType, 'task');
  assert.ok(
    check('CallToolResult', await eventually(async () => (await rpc.result('tasks/get', modern({ taskId }))).result))
      .isError,
  );
  assert.equal((await rpc.result('tasks/update', modern({ taskId, inputResponses: {} }))).resultType, 'complete');
  assert.equal(
    check('MissingRequiredClientCapabilityError', await rpc.request('tasks/get', modern({ taskId }, {}))).error.code,
    -32021,
  );
});

test('a client gets a task only when it knows them, and only for a tool that waits', async (t) => {
  const rpc = await startServer(t);
  const read = { name: 'get_issue', arguments: { repo: 'acme/app', index: 1 } };
  assert.ok((await rpc.result('tools/call', modern(wait(MISSING), {}))).content);
  assert.ok((await rpc.result('tools/call', modern(read))).content);
  assert.ok((await rpc.result('tools/call', wait(MISSING))).content);
  assert.equal(await rpc.code('tools/call', { ...read, task: {} }), -32601);
  assert.equal((await rpc.result('initialize', handshake('2025-06-18'))).capabilities.tasks, undefined);
  assert.deepEqual(taskTools(await rpc.result('tools/list')), []);
  assert.ok((await rpc.result('tools/call', asTask(MISSING))).content);
});

test('giving up on a result leaves its task running, and cancelling the task ends every wait for it', async (t) => {
  const rpc = await startServer(t);
  const { taskId } = (await rpc.result('tools/call', asTask(ENDLESS))).task;
  for (const id of [1, 2]) rpc.send(message(id, 'tasks/result', { taskId }));
  rpc.send(cancellation(1));
  assert.equal((await rpc.result('tasks/get', { taskId })).status, 'working');
  await rpc.result('tasks/cancel', { taskId });
  assert.match((await rpc.next(({ id }) => id === 2)).error.message, /cancelled/);
  assert.equal(await rpc.code('tasks/cancel', { taskId }), -32602);
  assert.ok(!rpc.lines.some((line) => JSON.parse(line).id === 1));
});

test('at the limit a task is refused, until the result of another has been read', async (t) => {
  const rpc = await startServer(t);
  const ids = [];
  for (let i = 0; i < 100; i++) ids.push((await rpc.result('tools/call', asTask(MISSING))).task.taskId);
  assert.equal(new Set(ids.filter((id) => /^[0-9a-f]{32}$/.test(id))).size, 100);
  assert.match((await rpc.request('tools/call', asTask(MISSING))).error.message, /Too many tasks/);
  await rpc.result('tasks/result', { taskId: ids[50] });
  await rpc.result('tools/call', asTask(MISSING));
  assert.equal(await rpc.code('tasks/get', { taskId: ids[50] }), -32602);
  assert.ok((await rpc.result('tasks/result', { taskId: ids[0] })).content);
});

test('neither a task nor a wait for its result keeps the process alive after its input ends', async (t) => {
  const rpc = await startServer(t);
  const { taskId } = (await rpc.result('tools/call', asTask(ENDLESS))).task;
  rpc.send(message(1, 'tasks/result', { taskId }));
  assert.equal(await rpc.end(), 0);
  assert.match(JSON.parse(rpc.lines.at(-1)).error.message, /server is stopping/);
});

test('to another caller of a daemon, a task does not exist', async (t) => {
  const env = { FORGEJO_BASE_URL: (await serveForge(t)).url, FORGEJO_TOKEN: TOKEN, FORGEJO_MCP_STATE_DIR: scratch() };
  const stranger = (await run(['token', 'create', 'stranger'], { env })).stdout.trim();
  const daemon = await startDaemon({ t, env });
  const ask = async (token, method, params) => {
    const headers = {
      authorization: `Bearer ${token}`,
      'content-type': 'application/json',
      accept: 'application/json',
      'mcp-protocol-version': '2025-11-25',
    };
    return JSON.parse(
      (await send(daemon.url, { method: 'POST', headers, body: JSON.stringify(message(1, method, params)) })).text,
    );
  };
  const { taskId } = (await ask(daemon.token, 'tools/call', asTask(ENDLESS))).result.task;
  for (const method of ['tasks/get', 'tasks/result', 'tasks/cancel']) {
    assert.deepEqual(await ask(stranger, method, { taskId }), await ask(stranger, method, { taskId: '0'.repeat(32) }));
  }
  assert.deepEqual((await ask(stranger, 'tasks/list')).result.tasks, []);
  assert.equal((await ask(daemon.token, 'tasks/get', { taskId })).result.status, 'working');
});
