import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { createRepository, createUser, plainForge, secureForge } from '../support/forge.js';
import { connect } from '../support/mcp.js';

const range = (count) => Array.from({ length: count }, (_, i) => i + 1);
const repositories = {};
let mcp;

before(async () => {
  const connections = {};
  for (const [name, instance, issues] of [
    ['usual', plainForge, 61],
    ['capped', secureForge, 45],
  ]) {
    const user = await createUser(instance);
    repositories[name] = await createRepository(user);
    connections[name] = user.connection;
    for (const n of range(issues)) await repositories[name].api('POST', '/issues', { title: `Issue ${n}` });
  }
  mcp = await connect({ config: { connections }, defaults: { repo: repositories.usual.fullName } });
});
after(() => mcp.close());

for (const [connection, count] of [
  ['usual', 61],
  ['capped', 45],
]) {
  test(`next_page yields every row once, whatever the limit, with the ${connection} page size`, async () => {
    const args = { connection, repo: repositories[connection].fullName };
    const second = await mcp.call('list_issues', { ...args, page: 2 });
    assert.equal(second.total_count, count);
    assert.equal(second.count, Math.min(30, count - 30));
    for (const limit of [7, 30, 50, 55, 100]) {
      const numbers = (await mcp.all('list_issues', { ...args, limit })).map((issue) => issue.number);
      assert.deepEqual(
        numbers.sort((a, b) => a - b),
        range(count),
        `limit ${limit}`,
      );
    }
  });
}

test('a list that the forge does not page is sliced here, and cut at the budget', async () => {
  const bodies = range(12).map((n) => `${n} ${'words '.repeat(n < 9 ? 1000 : 1)}end`);
  for (const body of bodies) await repositories.usual.api('POST', '/issues/1/comments', { body });
  const first = await mcp.raw('list_issue_comments', { index: 1 });
  assert.ok(first.content[0].text.length <= 32000);
  for (const limit of [5, 7, 30]) {
    assert.deepEqual(
      (await mcp.all('list_issue_comments', { index: 1, limit })).map((comment) => comment.body),
      bodies,
    );
  }
});

test('following next rebuilds a body that is larger than the budget', async () => {
  const body = range(4000)
    .map((n) => `line ${n} "é" of a long text`)
    .join('\n');
  await repositories.usual.api('PATCH', '/issues/2', { body });
  await repositories.usual.api('POST', '/issues/2/comments', { body });
  for (const [tool, bodyOf] of [
    ['get_issue', (reply) => reply.body],
    ['list_issue_comments', (reply) => reply.items[0].body],
  ]) {
    let rebuilt = '';
    for (let args = { index: 2 }; args;) {
      const reply = await mcp.call(tool, args);
      assert.ok(Buffer.byteLength(JSON.stringify(reply)) <= 32000);
      rebuilt += bodyOf(reply);
      args = reply.next;
    }
    assert.equal(rebuilt, body);
  }
});
