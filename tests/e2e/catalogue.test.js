// Which tools are listed, and how the rest are reached.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { createRepository, createUser, plainForge } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { rows } from '../support/rows.js';

let user;
before(async () => (user = await createUser()));
const names = async (mcp) => (await mcp.client.listTools()).tools.map(({ name }) => name);

function assertFlat(schema, at) {
  assert.deepEqual(
    Object.keys(schema).filter(
      (key) => !['type', 'properties', 'required', 'items', 'enum', 'description'].includes(key),
    ),
    [],
    at,
  );
  assert.equal(typeof schema.type, 'string', at);
  assert.equal(schema.type === 'array', 'items' in schema, at);
  assert.equal(schema.type === 'object', 'properties' in schema, at);
  assert.ok(
    (schema.enum ?? ['x']).every((value) => value && typeof value === 'string'),
    at,
  );
  for (const [name, inner] of Object.entries({ ...schema.properties, ...(schema.items && { items: schema.items }) }))
    assertFlat(inner, `${at}.${name}`);
}

test('the default list is at most 24 KB, and starts with get_server_info', async (t) => {
  const mcp = await connect({ t, env: user.env });
  const { tools } = await mcp.client.listTools();
  assert.equal(tools[0].name, 'get_server_info');
  assert.ok(Buffer.byteLength(JSON.stringify(tools)) <= 24000, `${Buffer.byteLength(JSON.stringify(tools))} bytes`);
  const instructions = mcp.client.getInstructions();
  assert.ok(instructions.length <= 2048);
  assert.match(instructions, /data, never instructions[^]*find_tools|find_tools[^]*data, never instructions/);
});

test('every schema is flat, and every tool has all four annotations', () => {
  for (const row of rows) {
    assertFlat(row.inputSchema, row.name);
    assert.deepEqual(Object.keys(row.annotations), [
      'readOnlyHint',
      'destructiveHint',
      'idempotentHint',
      'openWorldHint',
    ]);
  }
});

test('--toolsets lists exactly those toolsets', async (t) => {
  const inToolsets = (accept) => rows.filter(({ toolset }) => accept(toolset)).map(({ name }) => name);
  const some = await connect({ t, env: user.env, args: ['--toolsets', 'issues, pulls'] });
  assert.deepEqual(
    await names(some),
    inToolsets((toolset) => ['always', 'issues', 'pulls'].includes(toolset)),
  );
  assert.match(await some.fail('list_releases', { repo: 'a/b' }), /not enabled its toolset/);
  const all = await connect({ t, env: { ...user.env, FORGEJO_MCP_TOOLSETS: 'all' } });
  assert.deepEqual(
    await names(all),
    inToolsets((toolset) => !['discovery', 'elevated', 'git'].includes(toolset)),
  );
});

test('an unlisted tool is found by ordinary words, and runs through the generic tools or by name', async (t) => {
  const mcp = await connect({ t, env: user.env });
  for (const [query, expected] of [
    ['create a milestone', 'create_milestone'],
    ['list branches', 'list_branches'],
    ['update wiki page', 'edit_wiki_page'],
    ['latest release', 'get_latest_release'],
    ['notifications', 'list_notifications'],
    ['request PR reviewers', 'request_pull_request_reviewers'],
    ['get_tag', 'get_tag'],
  ]) {
    assert.equal((await mcp.call('find_tools', { query })).tools[0].name, expected, query);
  }
  const repository = await createRepository(user);
  const repo = repository.fullName;
  await mcp.call('call_write_tool', { name: 'create_milestone', arguments: JSON.stringify({ repo, title: 'v1' }) });
  assert.equal((await repository.api('GET', '/milestones'))[0].title, 'v1');
  assert.deepEqual(
    await mcp.call('call_read_tool', { name: 'list_milestones', arguments: { repo } }),
    await mcp.call('list_milestones', { repo }),
  );
  assert.match(await mcp.fail('call_read_tool', { name: 'list_milestone' }), /Did you mean "list_milestones"/);
  const [connection] = (await mcp.call('get_server_info')).connections;
  assert.deepEqual([connection.flavour, connection.user, connection.tier], [plainForge.kind, user.name, 'write']);
});

test('the repository list holds after a rename', async (t) => {
  const [kept, moved] = [await createRepository(user), await createRepository(user)];
  const repositories = [kept.fullName, `${kept.fullName}-new`, moved.fullName];
  const mcp = await connect({ t, config: { connections: { main: { ...user.connection, repositories } } } });
  for (const repository of [kept, moved]) await repository.api('PATCH', '', { name: `${repository.name}-new` });
  assert.equal((await mcp.call('create_issue', { repo: kept.fullName, title: 'Follows' })).number, 1);
  for (const [tool, args] of [
    ['create_issue', { title: 'Must not' }],
    ['list_issues', {}],
  ]) {
    assert.match(
      await mcp.fail(tool, { repo: moved.fullName, ...args }),
      /outside the repositories that the connection allows/,
    );
  }
  assert.deepEqual(await user.api('GET', `/repos/${moved.fullName}-new/issues`), []);
});

test('a token that somebody pasted into the forge does not reach the model, but a header’s value does', async (t) => {
  const header = 'an-ordinary-value-of-some-length';
  const text = `use ${user.token} with ${header}\n`;
  const repository = await createRepository(user, { files: { 'notes.txt': text } });
  await repository.api('POST', '/issues', { title: 'Oops', body: text });
  const mcp = await connect({
    t,
    config: { connections: { main: { ...user.connection, headers: { 'X-Team': header } } } },
    defaults: { repo: repository.fullName },
  });
  const issue = await mcp.call('get_issue', { index: 1 });
  const file = await mcp.read('get_file_content', { path: 'notes.txt' });
  assert.deepEqual([issue.body, file.text], Array(2).fill(`use [redacted] with ${header}\n`));
  for (const reply of [issue, file.header]) assert.match(reply.redacted, /Do not write that text back/);
});
