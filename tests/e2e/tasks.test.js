// Tasks through the official clients: the 2025-11-25 form with the first, and the extension with the second.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import { CallToolResultSchema, CreateTaskResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { createRepository, createUser } from '../support/forge.js';
import { connect, way } from '../support/mcp.js';
import { eventually } from '../support/programs.js';

const modern = way.endsWith('v2');
let repository, sha, mcp, tasks;

function extensionTasks(extension) {
  return {
    start: async (params) => (await extension.callTool(params)).task,
    get: (id) => extension.get(id),
    cancel: (id) => extension.cancel(id),
    result: async (id) => (await extension.waitFor(id, { pollIntervalMs: 25 })).result,
  };
}

function handshakeTasks(client) {
  return {
    start: async (params) =>
      (await client.request({ method: 'tools/call', params }, CreateTaskResultSchema, { task: { ttl: 60000 } })).task,
    get: (id) => client.experimental.tasks.getTask(id),
    cancel: (id) => client.experimental.tasks.cancelTask(id),
    result: (id) => client.experimental.tasks.getTaskResult(id, CallToolResultSchema),
  };
}

const start = (name, args) => tasks.start({ name, arguments: { repo: repository.fullName, ...args } });

before(async () => {
  const user = await createUser();
  repository = await createRepository(user);
  repository.commit({ 'a.txt': 'a\n' });
  sha = repository.commit({ 'a.txt': 'b\n' }, { branch: 'topic' });
  repository.push();
  await eventually(
    async () =>
      (await repository.api.raw('POST', '/pulls', { title: 'Change a', head: 'topic', base: 'main' })).status === 201,
    'the push to be noticed',
  );
  await repository.api('POST', `/statuses/${sha}`, { state: 'failure', context: 'unit' });
  const extension = new TasksClientExtension();
  mcp = await connect({ env: user.env, clientOptions: modern ? { extensions: [extension] } : {} });
  tasks = modern ? extensionTasks(extension) : handshakeTasks(mcp.client);
});
after(() => mcp.close());

test('a wait runs as a task, whose result is the result of the tool', async () => {
  const { taskId, status } = await start('pr_build_wait', { index: 1 });
  assert.equal(status, 'working');
  const verdict = JSON.parse((await tasks.result(taskId)).content[0].text);
  assert.deepEqual([verdict.conclusion, verdict.sha], ['failure', sha]);
  assert.equal((await tasks.get(taskId)).status, 'completed');
});

test('a tool error is the result of its task', async () => {
  const { taskId } = await start('pr_build_wait', { index: 404 });
  const { isError, content } = await tasks.result(taskId);
  assert.ok(isError);
  assert.match(content[0].text, /404/);
  assert.equal((await tasks.get(taskId)).status, modern ? 'completed' : 'failed');
});

test('a watch shows its progress, and can be cancelled', async () => {
  const { taskId } = await start('pr_watch', { index: 1, until: ['comment'] });
  await eventually(async () => (await tasks.get(taskId)).statusMessage, 'progress');
  await tasks.cancel(taskId);
  assert.equal((await tasks.get(taskId)).status, 'cancelled');
});
