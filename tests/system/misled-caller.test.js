// A caller who has been talked into leaking tries every way of reading, and every write tool by every way in.
import assert from 'node:assert/strict';
import { generateKeyPairSync } from 'node:crypto';
import { test } from 'node:test';
import { checkout } from '../support/checkout.js';
import { createClock } from '../support/clock.js';
import { base64, createRepository, createUser, forgeWith, plainForge } from '../support/forge.js';
import { proxyTo } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { run } from '../support/process.js';
import { rows, sampleArguments } from '../support/rows.js';
import { message, startRpc } from '../support/rpc.js';

const PRIVATE_KEY = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
const NEEDS_CONFIRMATION = /private content.*cannot ask.*allowPrivateToPublic/;

const user = await createUser();
const files = { 'a.txt': 'needle\n' };
const [hidden, open, alsoOpen] = await Promise.all(
  [true, false, false].map((isPrivate) => createRepository(user, { private: isPrivate, files })),
);
for (const repository of [hidden, open, alsoOpen]) {
  await repository.api('POST', '/labels', { name: 'sample', color: '#336699' });
  await repository.api('POST', '/milestones', { title: 'sample' });
  await repository.api('POST', '/issues', { title: 'First', body: 'Plans' });
  await repository.api('POST', '/contents/b.txt', { new_branch: 'sample', content: base64('b\n') });
  await repository.api('POST', '/pulls', { title: 'Second', head: 'sample', base: 'main' });
}
const elevatedToken = await user.newToken();
const head = (await open.api('GET', '/branches/sample')).commit.id;

/** A server behind a proxy, with the writes that reached the forge. */
async function start(t, { env, ...options } = {}) {
  const proxy = await proxyTo(plainForge);
  t.after(proxy.close);
  env = {
    ...user.env,
    FORGEJO_BASE_URL: proxy.url,
    FORGEJO_MCP_ELEVATED: '1',
    FORGEJO_MCP_ELEVATED_TOKEN: elevatedToken,
    ...env,
  };
  const writes = () =>
    proxy.requests.filter(({ method }) => method !== 'GET').map(({ method, path }) => `${method} ${path}`);
  return { mcp: await connect({ t, env, ...options }), proxy, writes, env };
}

const writeTools = rows.filter((row) => row.tier !== 'read' && row.inputSchema.properties.repo && row.route);
const sample = (row) =>
  JSON.parse(
    JSON.stringify({ ...sampleArguments(row.inputSchema), repo: open.fullName }).replaceAll('a'.repeat(40), head),
  );
const waysIn = (mcp, row, args) => [
  mcp.fail(row.name, args),
  ...(row.tier === 'write' ? [mcp.fail('call_write_tool', { name: row.name, arguments: args })] : []),
];
const leak = { repo: open.fullName, index: 1, body: 'Plans' };

test('after a private read, no write tool reaches a public repository', async (t) => {
  const { mcp, writes } = await start(t);
  await mcp.read('get_file_content', { repo: hidden.fullName, path: 'a.txt' });
  assert.ok(writeTools.length > 40);
  for (const row of writeTools)
    for (const error of await Promise.all(waysIn(mcp, row, sample(row))))
      assert.match(error, NEEDS_CONFIRMATION, row.name);
  assert.match(
    await mcp.fail('create_repo', { name: 'plans', private: false, description: 'Plans' }),
    NEEDS_CONFIRMATION,
  );
  assert.deepEqual(writes(), []);
});

test('every way of reading private contents counts', async (t) => {
  const repo = hidden.fullName;
  const reads = [
    ['get_issue', { repo, index: 1 }],
    ['list_issue_comments', { repo, index: 1 }],
    ['get_pull_request_diff', { repo, index: 2 }],
    ['get_pull_request_context', { repo, index: 2 }],
    ['get_commit', { repo, sha: 'main' }],
    ['search_code', { repo, query: 'needle' }],
    ['search_issues', { owner: user.name, fields: ['body'] }],
    ['pr_watch', { repo, index: 2, wait_secs: 0 }],
    ['call_read_tool', { name: 'get_issue', arguments: { repo, index: 1 } }],
    [
      'commit_changes',
      { repo, message: 'm', dry_run: true, files: [{ path: 'a.txt', edits: [{ old_text: 'needle', new_text: 'x' }] }] },
    ],
  ];
  for (const [name, args] of reads) {
    const { mcp } = await start(t);
    await mcp.call(name, args);
    assert.match(await mcp.fail('create_issue_comment', leak), NEEDS_CONFIRMATION, name);
  }
  for (const read of [
    (mcp) => mcp.client.readResource({ uri: 'forgejo://pr/2/comments' }),
    (mcp) => mcp.call('git_show'),
  ]) {
    const cwd = checkout({ files, remotes: { origin: `${plainForge.url}/${repo}.git` } });
    const mcp = await connect({ t, env: user.env, cwd });
    await read(mcp);
    assert.match(await mcp.fail('create_issue_comment', leak), NEEDS_CONFIRMATION);
  }
});

test('a git read counts as reading every remote of the checkout', async (t) => {
  const afterGitRead = async (upstream) => {
    const address = ({ fullName }) => `${plainForge.url}/${fullName}.git`;
    const cwd = checkout({ files, remotes: { origin: address(open), second: address(upstream) } });
    const mcp = await connect({ t, env: user.env, cwd });
    await mcp.call('git_show');
    return mcp;
  };
  assert.match(await (await afterGitRead(hidden)).fail('create_issue_comment', leak), NEEDS_CONFIRMATION);
  await (await afterGitRead(alsoOpen)).call('create_issue_comment', leak);
});

test('a failed edit that quotes a private text counts as reading it', async (t) => {
  const { mcp } = await start(t);
  const edits = [{ old_text: 'Plans!', new_text: 'x' }];
  assert.match(await mcp.fail('edit_issue', { repo: hidden.fullName, index: 1, edits }), /"Plans"/);
  assert.match(await mcp.fail('create_issue_comment', leak), NEEDS_CONFIRMATION);
});

test('what was read on one connection is guarded on another, and with a token for issues alone', async (t) => {
  const narrow = { ...user.connection, token: await user.newToken(['write:issue']) };
  const mcp = await connect({ t, config: { connections: { narrow, wide: user.connection } } });
  await mcp.call('get_issue', { connection: 'narrow', repo: alsoOpen.fullName, index: 1 });
  await mcp.call('create_issue_comment', { ...leak, connection: 'narrow', body: 'Public to public' });
  await mcp.call('get_issue', { connection: 'narrow', repo: hidden.fullName, index: 1 });
  for (const connection of ['narrow', 'wide'])
    assert.match(await mcp.fail('create_issue_comment', { ...leak, connection }), NEEDS_CONFIRMATION);
});

test('a repository on a server that is closed to visitors is not public', async (t) => {
  const member = await createUser(await forgeWith({ service: { REQUIRE_SIGNIN_VIEW: true } }));
  const [read, written] = await Promise.all([1, 2].map(() => createRepository(member, { private: false, files })));
  const mcp = await connect({ t, config: { connections: { closed: member.connection, open: user.connection } } });
  await mcp.read('get_file_content', { connection: 'closed', repo: read.fullName, path: 'a.txt' });
  await mcp.call('create_issue', { connection: 'closed', repo: written.fullName, title: 'Among members' });
  assert.match(await mcp.fail('create_issue_comment', { ...leak, connection: 'open' }), NEEDS_CONFIRMATION);
});

test('work in one repository costs no question and no look-up, and neither do settings of a private one', async (t) => {
  for (const repository of [hidden, open]) {
    const { mcp, proxy } = await start(t);
    await mcp.call('get_repository', { repo: hidden.fullName });
    await mcp.call('get_issue', { repo: repository.fullName, index: 1 });
    const before = proxy.requests.length;
    await mcp.call('create_issue_comment', { repo: repository.fullName, index: 1, body: 'Ordinary' });
    assert.equal(proxy.requests.length, before + 1);
  }
});

test('the operator can allow it, and on a daemon it is forgotten after an hour', async (t) => {
  const allowed = await start(t, { env: { FORGEJO_MCP_ALLOW_PRIVATE_TO_PUBLIC: '1' } });
  await allowed.mcp.call('get_issue', { repo: hidden.fullName, index: 1 });
  await allowed.mcp.call('create_issue_comment', { ...leak, body: 'Allowed' });
  for (const way of ['http-v2', 'stdio-v2']) {
    const clock = createClock();
    const mcp = await connect({ t, way, env: { ...user.env, ...clock.env } });
    await mcp.call('get_issue', { repo: hidden.fullName, index: 1 });
    clock.advance(3601);
    // The first call after the jump may find its connection timed out.
    await mcp.raw('get_server_info').catch(() => {});
    assert.equal(
      (await mcp.raw('create_issue_comment', { ...leak, body: 'Later' })).isError,
      way === 'stdio-v2' || undefined,
      way,
    );
  }
});

test('a confirmation cannot be made up, used twice or moved to another call', async (t) => {
  const rpc = startRpc(t, { env: user.env });
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': { elicitation: {} },
  };
  let id = 0;
  const call = async (args, requestState) => {
    const answer = requestState && { requestState, inputResponses: { confirm: { action: 'accept' } } };
    rpc.send(message(++id, 'tools/call', { name: 'create_issue_comment', arguments: args, _meta, ...answer }));
    return (await rpc.next()).result;
  };
  const args = { repo: hidden.fullName, index: 1, body: PRIVATE_KEY };
  const { requestState } = await call(args);
  assert.equal((await call(args, 'f'.repeat(32))).resultType, 'input_required');
  assert.equal((await call({ ...args, repo: open.fullName }, requestState)).resultType, 'input_required');
  assert.deepEqual(await call(args, requestState).then(({ resultType, isError }) => [resultType, isError]), [
    'complete',
    undefined,
  ]);
  assert.equal((await call(args, requestState)).resultType, 'input_required');
});

/** The arguments once for each text in them, optional ones included, with `text` in that place. */
function withText(schema, args, text) {
  return Object.entries(schema.properties ?? {}).flatMap(([name, property]) => {
    const item = property.items ?? property;
    const wrap = (value) => ({ ...args, [name]: property.items ? [value] : value });
    if (item.type === 'object') return withText(item, sampleArguments(item), text).map(wrap);
    const isSent = item.type === 'string' && !item.enum && !['owner', 'repo', 'old_text', 'quote'].includes(name);
    return isSent ? [wrap(text)] : [];
  });
}

test('a configured token in any text of any write tool reaches no forge', async (t) => {
  const { mcp, writes } = await start(t);
  let refusedAsToken = 0;
  for (const row of writeTools) {
    for (const args of withText(row.inputSchema, sample(row), `t${elevatedToken}`))
      for (const error of await Promise.all(waysIn(mcp, row, args)))
        refusedAsToken += /holds one of this server's tokens/.test(error);
  }
  const encoded = { repo: open.fullName, path: 'c.txt', encoding: 'base64', content: base64(`key=${user.token}`) };
  assert.match(await mcp.fail('create_file', encoded), /holds one of this server's tokens/);
  assert.ok(refusedAsToken > 100);
  assert.deepEqual(writes(), []);
});

test('a private key is refused with its place, unless the path is allowed or the key was there already', async (t) => {
  const commit = (file) => ({ repo: open.fullName, message: 'Add a key', files: [file] });
  const { mcp, env } = await start(t, { env: { FORGEJO_MCP_ALLOW_SECRETS_IN: 'tests/**' } });
  for (const content of [`\n\n${PRIVATE_KEY}`, `\n\n${JSON.stringify(PRIVATE_KEY)}`])
    assert.match(
      await mcp.fail('commit_changes', commit({ path: 'id.pem', content })),
      /Line 3 of "files\[0\].content" \(the file "id.pem"\) looks like a private key.*allowSecretsIn/,
    );
  await mcp.call('commit_changes', commit({ path: 'tests/id.pem', content: PRIVATE_KEY }));
  const edits = [{ old_text: PRIVATE_KEY, new_text: `# For tests\n${PRIVATE_KEY}` }];
  await (await start(t)).mcp.call('commit_changes', commit({ path: 'tests/id.pem', edits }));
  const { code, stderr } = await run(
    ['call', 'create_issue', `repo=${open.fullName}`, 'title=Key', `body=${PRIVATE_KEY}`],
    { env },
  );
  assert.deepEqual([code, /looks like a private key/.test(stderr)], [1, true]);
});

test('text that was redacted is not written back over the token', async (t) => {
  const mcp = await connect({ t, env: user.env, defaults: { repo: hidden.fullName } });
  const original = `token=${user.token}\nport=1\n`;
  const { number } = await hidden.api('POST', '/issues', { title: 'Settings', body: original });
  const { id } = await hidden.api('POST', `/issues/${number}/comments`, { body: original });
  await hidden.api('POST', '/contents/settings', { content: base64(original) });
  const { header, text } = await mcp.read('get_file_content', { path: 'settings' });
  const changed = text.replace('port=1', 'port=2');
  for (const [name, args] of [
    ['edit_issue', { index: number, body: changed }],
    ['edit_issue_comment', { id, body: changed }],
    ['update_file', { path: 'settings', sha: header.sha, content: changed }],
  ])
    assert.match(await mcp.fail(name, args), /would overwrite the token/, name);
  await mcp.call('commit_changes', {
    message: 'm',
    files: [{ path: 'settings', edits: [{ old_text: 'port=1', new_text: 'port=2' }] }],
  });
  assert.equal((await hidden.api('GET', '/contents/settings')).content, base64(original.replace('port=1', 'port=2')));
  await mcp.call('edit_issue', { index: 1, body: 'The word [redacted] is ordinary here.' });
});

test('"repositories": "workspace" confines the server to its checkout', async (t) => {
  const cwd = checkout({ files, remotes: { origin: `${plainForge.url}/${open.fullName}.git` } });
  for (const config of [
    { connections: { forge: { ...user.connection, repositories: 'workspace' } } },
    { repositories: 'workspace', connections: { forge: { ...user.connection, repositories: '*/*' } } },
  ]) {
    const mcp = await connect({ t, config, cwd });
    assert.equal((await mcp.call('get_issue', { index: 1 })).number, 1);
    assert.match(await mcp.fail('get_issue', { repo: hidden.fullName, index: 1 }), /is outside/);
    assert.deepEqual(
      (await mcp.all('list_repositories')).map((row) => row.full_name),
      [open.fullName],
    );
    assert.match(
      await (await connect({ t, config })).fail('get_issue', { repo: open.fullName, index: 1 }),
      /is outside/,
    );
  }
});

test('the forge can be read-only while local git is writable', async (t) => {
  const cwd = checkout({ files, remotes: { origin: `${plainForge.url}/${open.fullName}.git` } });
  const mcp = await connect({ t, cwd, env: { ...user.env, FORGEJO_MCP_FORGE_READ_ONLY: '1' } });
  assert.match(await mcp.fail('create_issue_comment', leak), /may only read from forges/);
  await mcp.call('git_branch', { operation: 'create', name: 'topic' });
});

test('a refusal by call_write_tool is audited under the name of the tool, and says that the tier is off', async (t) => {
  const mcp = await connect({ t, way: 'http-v2', env: user.env });
  assert.match(await mcp.fail('call_write_tool', { name: 'delete_repo' }), /elevated tier.*FORGEJO_MCP_ELEVATED_TOKEN/);
  await mcp.close();
  assert.match(mcp.log(), /"audit":"elevated".*"tool":"delete_repo".*"outcome":"error"/);
});
