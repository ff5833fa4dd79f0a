// The protocol on the wire, in both eras.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { replyJson } from '../support/http.js';
import { launchOptions, run, start } from '../support/process.js';
import { eventually, onPath, scratch } from '../support/programs.js';
import {
  ISSUE,
  READ,
  cancellation,
  heldReplies,
  message,
  replyIssue,
  serveFor,
  startAgainst,
  startRpc,
  toolCall,
} from '../support/rpc.js';
import { specsFolder, withoutSpecs } from '../support/specs.js';

const MODERN = '2026-07-28';
const HANDSHAKES = ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25'];
const key = (name) => `io.modelcontextprotocol/${name}`;
const modern = (params, version = MODERN) => ({
  ...params,
  _meta: { [key('protocolVersion')]: version, [key('clientCapabilities')]: {} },
});
const initialize = (rpc, protocolVersion) =>
  rpc.request('initialize', { protocolVersion, capabilities: {}, clientInfo: { name: 'tests', version: '0' } });
const asLines = (...messages) => messages.map((each) => `${JSON.stringify(each)}\n`).join('');
const idsOf = (output) =>
  output
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line).id);
const getIssue = { name: 'get_issue', arguments: READ };

test('the handshake echoes a version that it knows, and offers its latest otherwise', async (t) => {
  const rpc = startRpc(t);
  for (const version of [...HANDSHAKES, MODERN, '1999-01-01', undefined]) {
    const { result } = await initialize(rpc, version);
    assert.equal(result.protocolVersion, HANDSHAKES.includes(version) ? version : '2025-11-25');
    assert.equal(result.serverInfo.name, 'forgejo-mcp');
    assert.ok(result.capabilities.tools);
  }
  assert.deepEqual((await rpc.request('ping')).result, {});
  assert.deepEqual(Object.keys((await rpc.request('tools/list')).result), ['tools']);
  assert.equal((await rpc.request('server/discover')).error.code, -32601);
});

test('2026-07-28 needs no handshake, and marks its results', async (t) => {
  const rpc = startAgainst(t, (await serveFor(t)).url);
  const { result: called } = await rpc.request('tools/call', modern(getIssue));
  assert.equal(called.resultType, 'complete');
  assert.equal(called._meta[key('serverInfo')].name, 'forgejo-mcp');
  const [discovered, listed] = await Promise.all(
    ['server/discover', 'tools/list'].map(async (method) => (await rpc.request(method, modern())).result),
  );
  assert.deepEqual(discovered.supportedVersions.toSorted(), [...HANDSHAKES, MODERN]);
  for (const result of [discovered, listed])
    assert.deepEqual(
      [result.resultType, Number.isInteger(result.ttlMs), result.cacheScope],
      ['complete', true, 'private'],
    );

  for (const method of ['initialize', 'ping', 'logging/setLevel'])
    assert.equal((await rpc.request(method, modern())).error.code, -32601);
  const { error } = await rpc.request('tools/list', modern({}, '2099-01-01'));
  assert.deepEqual(
    [error.code, error.data],
    [-32022, { supported: discovered.supportedVersions, requested: '2099-01-01' }],
  );
  assert.equal((await rpc.request('tools/list', { _meta: { [key('protocolVersion')]: MODERN } })).error.code, -32602);
  assert.equal((await rpc.request('tools/list', { _meta: { progressToken: 1 } })).result.resultType, undefined);
});

for (const version of ['2025-06-18', '2025-11-25', MODERN]) {
  test(`replies are valid by the schema of ${version}`, { skip: withoutSpecs }, async (t) => {
    const schema = JSON.parse(fs.readFileSync(path.join(specsFolder, `mcp-${version}.schema.json`), 'utf8'));
    const { default: Ajv } = await import(schema.$defs ? 'ajv/dist/2020.js' : 'ajv');
    const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(schema, 'mcp');
    const check = (type, value) =>
      assert.ok(
        ajv.validate(`mcp#/${schema.$defs ? '$defs' : 'definitions'}/${type}`, value),
        `${type}: ${ajv.errorsText()}`,
      );
    const rpc = startAgainst(t, (await serveFor(t)).url, {}, { args: ['--toolsets', 'all'] });
    const ask = (method, params) => rpc.request(method, version === MODERN ? modern(params) : params);
    if (version === MODERN) check('DiscoverResult', (await ask('server/discover')).result);
    else check('InitializeResult', (await initialize(rpc, version)).result);
    const { result: listed } = await ask('tools/list');
    check('ListToolsResult', listed);
    for (const { name, inputSchema } of listed.tools)
      assert.ok(ajv.validateSchema(inputSchema), `${name}: ${ajv.errorsText()}`);
    check('CallToolResult', (await ask('tools/call', getIssue)).result);
    check('CallToolResult', (await ask('tools/call', { name: 'get_issue' })).result);
    await ask('tools/call', { name: 'nosuch' });
    await ask('nosuch');
    for (const line of rpc.lines) check('JSONRPCMessage', JSON.parse(line));
  });
}

test('ids come back exactly', async () => {
  const ids = ['0', '-1', '1.5', '9007199254740993', '123456789012345678901234567890', '""', '"7"', '"é\\"\\n"'];
  const { stdout } = await run([], {
    input: ids.map((id) => `{"jsonrpc":"2.0","id":${id},"method":"ping"}\n`).join(''),
  });
  assert.equal(stdout, ids.map((id) => `{"jsonrpc":"2.0","id":${id},"result":{}}\n`).join(''));
});

test('a bad message gets its error, with its id if that can be read, and the session goes on', async (t) => {
  const rpc = startRpc(t);
  const cases = [
    ['{"jsonrpc":"2.0","id":1,"method":', -32700],
    ['Content-Length: 52', -32700],
    [`${JSON.stringify(message(1, 'ping'))} trailing`, -32700],
    [`${JSON.stringify(message(1, 'ping'))} "trailing`, -32700],
    ['['.repeat(100_000), -32700],
    ['42', -32600],
    ['[]', -32600],
    [{ id: 2, method: 'ping' }, -32600, 2],
    [{ jsonrpc: 2.0, id: 3, method: 'ping' }, -32600, 3],
    [message(null, 'ping'), -32600],
    [message({}, 'ping'), -32600],
    [message(4, 5), -32600, 4],
    [message(5, 'ping', 'text'), -32600, 5],
    [message(6, 'nosuch'), -32601, 6],
    [message(7, 'tools/call'), -32602, 7],
    [message(8, 'tools/list', { cursor: 'nosuch' }), -32602, 8],
  ];
  for (const [line, code, id] of cases) {
    rpc.send(line);
    const reply = await rpc.next();
    assert.deepEqual([reply.error?.code, reply.id], [code, id], JSON.stringify(line).slice(0, 100));
  }
  assert.match((await rpc.request('tools/call', { name: 'get_isue' })).error.message, /Did you mean "?get_issue/);
});

test('notifications, responses and blank lines get no answer; CRLF, a byte order mark and a last line without its end are read', async () => {
  const silent = asLines(
    message(undefined, 'notifications/initialized'),
    message(undefined, 'nosuch'),
    cancellation(99),
    { jsonrpc: '2.0', id: 1, result: {} },
  );
  const input = `\ufeff${JSON.stringify(message(1, 'ping'))}\r\n\r\n \n${silent}${JSON.stringify(message(2, 'ping'))}`;
  assert.deepEqual(idsOf((await run([], { input })).stdout), [1, 2]);
});

test('a message may arrive a byte at a time', async (t) => {
  const rpc = startRpc(t);
  for (const byte of Buffer.from(asLines(message('né', 'ping'))))
    await new Promise((resolve) => rpc.child.stdin.write(Buffer.of(byte), () => setTimeout(resolve)));
  assert.equal((await rpc.next()).id, 'né');
});

test('a batch is answered in one array, where batches exist', async (t) => {
  const rpc = startAgainst(t, (await serveFor(t)).url);
  await initialize(rpc, '2025-03-26');
  rpc.send([message(undefined, 'notifications/initialized')]);
  rpc.send([
    toolCall(1, 'get_issue', READ),
    message(undefined, 'nosuch'),
    message(2, 'ping'),
    3,
    message(4, 'initialize', {}),
  ]);
  const outcomes = (await rpc.next()).map(({ id, error }) => `${id} ${error?.code ?? 'ok'}`);
  assert.deepEqual(outcomes.sort(), ['1 ok', '2 ok', '4 -32600', 'undefined -32600']);
  for (const batch of [[message(1, 'tools/list', modern())], Array(101).fill(message(1, 'ping'))]) {
    rpc.send(batch);
    assert.equal((await rpc.next()).error.code, -32600);
  }
});

test('an oversized line is refused once, with its id wherever that is, and the next is served', async (t) => {
  const rpc = startRpc(t);
  const filler = `${'x'.repeat(17 << 20)}"},"id":9,{[\\`;
  const params = { id: 8, list: [{ filler }] };
  const lines = [
    [1, message(1, 'ping', params)],
    ['"last"', { method: 'ping', params, jsonrpc: '2.0', id: '"last"' }],
    [3, { filler, method: 'ping', id: 3 }],
    [undefined, { method: 'notifications/progress', params }],
    [undefined, { id: 4, result: params }],
    [undefined, filler],
  ];
  for (const [id, line] of lines) {
    rpc.send(line);
    const refusal = await rpc.next();
    assert.match(refusal.error.message, /larger than 16 MiB/);
    assert.equal(refusal.id, id);
  }
  assert.deepEqual((await rpc.request('ping')).result, {});
  assert.equal(rpc.lines.length, lines.length + 1);
});

for (const [era, dress] of [
  ['handshake', (params) => params],
  ['modern', modern],
]) {
  test(`${era}: calls answer out of order, and a cancelled one drops its request and stays silent`, async (t) => {
    const { handler, release } = heldReplies();
    const forge = await serveFor(t, (request, response) =>
      (request.path.endsWith('/7') ? replyIssue : handler)(request, response),
    );
    const rpc = startAgainst(t, forge.url);
    // The number 1 and the string "1" are different ids.
    for (const [id, index] of [
      [1, 1],
      ['1', 2],
      [3, 7],
    ])
      rpc.send(message(id, 'tools/call', dress({ name: 'get_issue', arguments: { ...READ, index } })));
    assert.equal((await rpc.next()).id, 3);
    const { socket } = await eventually(() => forge.requests.find((request) => request.path.endsWith('/1')));
    rpc.send(cancellation(1));
    await eventually(() => socket.destroyed, 'the request to be dropped');
    release();
    assert.equal(await rpc.end(), 0);
    assert.deepEqual(idsOf(rpc.lines.join('\n')), [3, '1']);
  });
}

test('cancelling at any moment leaves nothing behind', async (t) => {
  const statuses = [200, 503, 404, 302];
  const forge = await serveFor(t, ({ path: asked }, response) =>
    replyJson(response, ISSUE, statuses[asked.split('/').at(-1) % 4] ?? 200, { location: '4' }),
  );
  const rpc = startAgainst(t, `http://localhost:${forge.port}`);
  await Promise.all(
    Array.from({ length: 200 }, async (_, id) => {
      rpc.send(toolCall(id, 'get_issue', { ...READ, index: id + 1 }));
      if (id % 5 > 0) await new Promise((resolve) => setTimeout(resolve, id));
      rpc.send(cancellation(id));
    }),
  );
  assert.equal((await rpc.call('get_issue', { ...READ, index: 4 })).title, ISSUE.title);
});

test('at the end of input, calls in flight finish first', async (t) => {
  const { handler, release } = heldReplies();
  const forge = await serveFor(t, handler);
  const rpc = startAgainst(t, forge.url);
  rpc.send(toolCall(1, 'get_issue', READ));
  const ended = rpc.end();
  await eventually(() => forge.requests.length === 1);
  release();
  assert.equal(await ended, 0);
  assert.match((await rpc.next()).result.content[0].text, /Stalls/);
});

test('a client that goes away ends the server', async (t) => {
  const rpc = startAgainst(t, (await serveFor(t, () => {})).url, { timeoutSeconds: 600 });
  rpc.send(toolCall(1, 'get_issue', READ));
  rpc.child.stdout.destroy();
  rpc.send(message(2, 'ping'));
  assert.deepEqual(await once(rpc.child, 'exit'), [0, null]);
});

test('a client that writes everything before it reads loses nothing', async (t) => {
  const child = start({ env: { FORGEJO_BASE_URL: (await serveFor(t)).url } });
  const ids = Array.from({ length: 900 }, (_, id) => id);
  child.stdin.end(asLines(...ids.map((id) => (id % 3 ? toolCall(id, 'get_issue', READ) : message(id, 'tools/list')))));
  await once(child.stdout, 'readable');
  assert.deepEqual(
    idsOf(await text(child.stdout)).sort((a, b) => a - b),
    ids,
  );
});

test('standard input and output may be files, or the null device', async (t) => {
  const env = { FORGEJO_BASE_URL: (await serveFor(t)).url };
  const [input, output] = ['in', 'out'].map((name) => path.join(scratch(), name));
  fs.writeFileSync(input, asLines(message(1, 'ping', { filler: 'x'.repeat(100_000) }), toolCall(2, 'get_issue', READ)));
  for (const [from, expected] of [
    [input, [1, 2]],
    ['/dev/null', []],
  ]) {
    const child = start({ env }, { stdio: [fs.openSync(from), fs.openSync(output, 'w'), 'inherit'] });
    assert.deepEqual(await once(child, 'exit'), [0, null]);
    assert.deepEqual(idsOf(fs.readFileSync(output, 'utf8')), expected);
  }
});

test('standard descriptors may be closed', async (t) => {
  const { command, env, cwd } = launchOptions({ env: { FORGEJO_BASE_URL: (await serveFor(t)).url } });
  const shell = async (line) =>
    (await once(spawn('sh', ['-c', line, command], { env, cwd, stdio: 'ignore' }), 'exit'))[0];
  assert.equal(await shell('exec "$0" <&- 2>&-'), 0);
  assert.equal(await shell('exec "$0" call get_issue repo=acme/app index=7 <&- 2>&-'), 0);
});

test(
  'standard input may be a terminal',
  { skip: !onPath('script') && process.env.CI !== 'true' && 'script is not installed' },
  () => {
    const { command, env, cwd } = launchOptions();
    const options = {
      env: { ...env, SERVER: command },
      cwd,
      input: `${asLines(message(1, 'ping'))}\x04`,
      encoding: 'utf8',
    };
    assert.match(
      execFileSync('script', ['-qec', 'test -t 0 && exec "$SERVER"', '/dev/null'], options),
      /"id":1,"result":\{\}/,
    );
  },
);

test('starting and listing tools touch no network', async (t) => {
  const forge = await serveFor(t);
  let connections = 0;
  forge.server.on('connection', () => connections++);
  for (const [first, params] of [
    ['initialize', { protocolVersion: '2025-11-25' }],
    ['server/discover', modern()],
  ]) {
    const rpc = startAgainst(t, forge.url);
    await rpc.request(first, params);
    await rpc.request('tools/list', params);
    await rpc.end();
  }
  await startAgainst(t, forge.url).read();
  assert.equal(connections, 1);
});

test('with nothing configured it lists tools, and a call says what to set', async (t) => {
  const rpc = startRpc(t);
  assert.equal((await rpc.request('tools/list')).result.tools[0].name, 'get_server_info');
  assert.match(await rpc.fail('get_issue', READ), /No forge is configured.*FORGEJO_BASE_URL/);
});
