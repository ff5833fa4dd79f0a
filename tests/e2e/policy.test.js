// Who may do what, for every write and elevated tool and by every way in. The forge here only records requests.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { replyJson, serve } from '../support/http.js';
import { connect, way } from '../support/mcp.js';
import { run } from '../support/process.js';
import { rows, sampleArguments } from '../support/rows.js';

const ORDINARY = 'ordinary-token';
const ELEVATED = 'elevated-token';
const FLAG = { FORGEJO_MCP_ELEVATED: '1' };
const forgeTools = rows.filter(({ toolset }) => !['git', 'discovery', 'always'].includes(toolset));
const inTier = (...tiers) => forgeTools.filter(({ tier }) => tiers.includes(tier));

// What some tools need beyond their required arguments before they send anything.
const EXTRA = {
  delete_repo: { owner: 'acme', repo: 'site', confirm: 'acme/site' },
  update_repo: { description: 'x' },
  commit_changes: { files: [{ path: 'a', content: 'x' }] },
  triage_issues: { changes: [{ index: 1, state: 'closed' }] },
  edit_issue: { title: 'x' },
  list_reactions: { index: 1 },
  add_reaction: { index: 1 },
  remove_reaction: { index: 1 },
  cherry_pick: { index: 1 },
  list_team_members: { org: 'acme' },
  edit_issue_comment: { body: 'x' },
  edit_pull_request: { title: 'x' },
  edit_label: { name: 'x' },
  edit_milestone: { title: 'x' },
  edit_release: { name: 'x' },
  edit_wiki_page: { content: 'x' },
  upload_attachment: { index: 1, content: 'x' },
  remove_pull_request_reviewers: { reviewers: ['x'] },
  set_labels: { labels: ['x'] },
  request_pull_request_reviewers: { reviewers: ['x'] },
  create_pull_request_review: { body: 'x' },
  mark_notifications_read: { id: 1 },
  get_pull_request_context: { index: 1 },
  explain_ci_failure: { index: 1 },
  pr_build_wait: { index: 1 },
  pr_watch: { index: 1 },
};
const argumentsFor = (row) => ({
  ...sampleArguments(row.inputSchema),
  ...(row.inputSchema.properties.repo && { repo: 'acme/site' }),
  ...EXTRA[row.name],
});

async function setUp(t, { connection, other, ...options } = {}) {
  const forge = await serve((request, response) => replyJson(response, { message: 'stand-in' }, 422));
  t.after(forge.close);
  const main = { baseUrl: forge.url, token: ORDINARY, elevatedToken: ELEVATED, ...connection };
  const launch = {
    ...options,
    config: { connections: { main, ...(other && { other: { baseUrl: forge.url, ...other } }) } },
  };
  const mcp = await connect({ t, ...launch });
  const listed = async () => (await mcp.client.listTools()).tools;
  const assertRefused = async (tools) => {
    for (const row of tools) {
      const args = argumentsFor(row);
      assert.match(await mcp.fail(row.name, args), /was refused/);
      for (const via of ['call_read_tool', 'call_write_tool'])
        assert.match(await mcp.fail(via, { name: row.name, arguments: args }), /was refused/);
      // The command line is the same whichever client is being tested.
      if (way !== 'stdio-v2') continue;
      const { code, stderr } = await run(
        [...(launch.args ?? []), 'call', row.name, '--args', JSON.stringify(args)],
        launch,
      );
      assert.deepEqual([code, /was refused/.test(stderr)], [1, true], `${row.name}: ${stderr}`);
    }
    assert.ok(tools.length > 0);
    assert.deepEqual(forge.requests, []);
  };
  return { forge, mcp, listed, assertRefused };
}

for (const [how, options] of Object.entries({
  'the flag': { args: ['--read-only'], env: FLAG },
  'the variable': { env: { ...FLAG, FORGEJO_MCP_READ_ONLY: 'true' } },
  'the connection': { env: FLAG, connection: { readOnly: true } },
})) {
  test(`read-only by ${how}: no write is listed, found or sent`, async (t) => {
    const { mcp, listed, assertRefused } = await setUp(t, options);
    assert.ok((await listed()).every((tool) => tool.annotations.readOnlyHint));
    const found = await mcp.call('find_tools', { query: 'create release' });
    assert.ok(found.tools.every((tool) => tool.call_with === 'call_read_tool'));
    assert.match(found.note, /create_release fits, but is switched off: .*read-only/);
    assert.equal((await mcp.call('find_tools', { query: 'list releases' })).note, undefined);
    await assertRefused(inTier('write', 'elevated'));
  });
}

test('a read-only connection stays so beside one that may write', async (t) => {
  const { assertRefused } = await setUp(t, {
    env: FLAG,
    connection: { readOnly: true },
    other: { token: ORDINARY, elevatedToken: ELEVATED },
  });
  await assertRefused(inTier('write', 'elevated'));
});

test('a half-configured elevated tier stays off, says why, and lists what the default does', async (t) => {
  const usual = JSON.stringify(await (await setUp(t, { connection: { elevatedToken: undefined } })).listed());
  for (const [options, why] of [
    [{}, /FORGEJO_MCP_ELEVATED is not 1/],
    [{ env: { FORGEJO_MCP_ELEVATED: 'true' } }, /must be exactly 1/],
    [{ env: FLAG, connection: { elevatedToken: undefined } }, /no elevated token/],
    [{ env: FLAG, connection: { token: undefined } }, /no ordinary token/],
    [{ env: FLAG, connection: { elevatedToken: ORDINARY } }, /the same as the ordinary one/],
  ]) {
    const { mcp, listed, assertRefused } = await setUp(t, options);
    assert.equal(JSON.stringify(await listed()), usual);
    await assertRefused(inTier('elevated'));
    assert.match(mcp.log(), why);
  }
});

test('each call uses its own tier’s token and no other', async (t) => {
  const { forge, mcp } = await setUp(t, { env: FLAG });
  for (const row of forgeTools) {
    const args = argumentsFor(row);
    const ways = [
      [row.name, args],
      ...(row.tier === 'elevated'
        ? []
        : [[`call_${row.tier}_tool`, { name: row.name, arguments: JSON.stringify(args) }]]),
    ];
    for (const [name, given] of ways) {
      const result = await mcp.raw(name, given);
      const used = new Set(forge.requests.splice(0).map((request) => request.headers.authorization));
      // Whether a fork would be public is asked as a visitor, with no token.
      if (row.name === 'fork_repository') assert.ok(used.delete(undefined));
      assert.deepEqual(
        [...used],
        [`token ${row.tier === 'elevated' ? ELEVATED : ORDINARY}`],
        `${row.name}: ${result.content[0].text}`,
      );
    }
  }
});

test('elevated tools are listed and marked, and no generic tool reaches them', async (t) => {
  const { forge, mcp, listed } = await setUp(t, { env: FLAG });
  const tools = await listed();
  assert.equal(inTier('elevated').length, 11);
  for (const row of inTier('elevated')) {
    const tool = tools.find(({ name }) => name === row.name);
    assert.ok(tool.description.startsWith('[ELEVATED — DESTRUCTIVE]'));
    assert.deepEqual([tool.annotations.destructiveHint, tool._meta['anthropic/requiresUserInteraction']], [true, true]);
    for (const via of ['call_read_tool', 'call_write_tool'])
      assert.match(await mcp.fail(via, { name: row.name, arguments: argumentsFor(row) }), /only be called directly/);
  }
  for (const row of inTier('write'))
    assert.match(
      await mcp.fail('call_read_tool', { name: row.name, arguments: argumentsFor(row) }),
      /needs call_write_tool/,
    );
  assert.match(
    await mcp.fail('call_read_tool', { name: 'call_write_tool', arguments: { name: 'create_issue' } }),
    /was refused/,
  );
  assert.deepEqual(forge.requests, []);
});

test('an excluded tool is off by every way in', async (t) => {
  const names = ['create_issue', 'get_issue', 'delete_repo'];
  const { listed, assertRefused } = await setUp(t, { env: FLAG, args: ['--exclude-tools', names.join(',')] });
  assert.ok(!(await listed()).some(({ name }) => names.includes(name)));
  await assertRefused(rows.filter(({ name }) => names.includes(name)));
});

test('no tool reaches a repository outside the connection’s list', async (t) => {
  const { forge, mcp } = await setUp(t, { env: FLAG, connection: { repositories: ['other/*', 'acme/site-two'] } });
  for (const row of forgeTools.filter((each) => each.inputSchema.properties.repo)) {
    assert.match(
      await mcp.fail(row.name, argumentsFor(row)),
      /acme\/site is outside those that the connection "main" allows/,
      row.name,
    );
  }
  assert.deepEqual(forge.requests, []);
});

test('a name that would lead to another endpoint is refused before anything is sent', async (t) => {
  const { forge, mcp } = await setUp(t);
  for (const args of [
    { owner: 'o/x/../../admin', repo: 'r' },
    { owner: 'o', repo: 'r?x=1' },
    { repo: '../..' },
    { repo: 'o/r/issues' },
  ]) {
    assert.match(await mcp.fail('get_repository', args), /"(owner|repo)" must be a name/);
  }
  assert.match(await mcp.fail('get_file_content', { repo: 'o/r', path: '../../x' }), /"path"/);
  assert.match(await mcp.fail('get_branch', { repo: 'o/r', branch: '../../../admin' }), /"branch"/);
  assert.deepEqual(forge.requests, []);
});
