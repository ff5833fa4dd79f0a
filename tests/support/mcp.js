// A session with the server through an official MCP client. MCP_WAY picks the transport and the client:
// v1 is @modelcontextprotocol/sdk with its handshake, v2 is @modelcontextprotocol/client pinned to 2026-07-28.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { launchOptions } from './process.js';
import { assertNoSecrets, overhear } from './secrets.js';

export const way = process.env.MCP_WAY ?? 'stdio-v2';

async function clientLibrary(modern) {
  const modules = modern
    ? ['@modelcontextprotocol/client', '@modelcontextprotocol/client/stdio']
    : ['index', 'stdio', 'streamableHttp'].map((name) => `@modelcontextprotocol/sdk/client/${name}.js`);
  return Object.assign({}, ...(await Promise.all(modules.map((name) => import(name)))));
}

async function openTransport(library, overHttp, options) {
  if (overHttp) {
    const daemon = await (await import('./daemon.js')).startDaemon(options);
    const requestInit = { headers: { authorization: `Bearer ${daemon.token}` } };
    return {
      transport: new library.StreamableHTTPClientTransport(new URL(daemon.url), { requestInit }),
      log: daemon.log,
      stop: daemon.stop,
    };
  }
  const transport = new library.StdioClientTransport({ ...launchOptions(options), stderr: 'pipe' });
  let log = '';
  transport.stderr.on('data', (chunk) => (log += chunk));
  return { transport, log: () => log, stop: () => {} };
}

/**
 * Starts a server with {env, args, config, cwd} and connects to it. `defaults` are arguments added to every call,
 * such as {repo}; undefined takes one away. Close the session, or pass the test's context as `t` to have that done.
 * With `onQuestion(message)`, which returns an elicitation's result, the client can ask its person.
 */
export async function connect({ t, defaults = {}, way: chosen = way, clientOptions, onQuestion, ...options } = {}) {
  const modern = chosen.endsWith('v2');
  const library = await clientLibrary(modern);
  const { transport, log, stop } = await openTransport(library, chosen.startsWith('http'), options);
  const client = new library.Client(
    { name: 'tests', version: '0' },
    {
      ...(modern && { versionNegotiation: { mode: { pin: '2026-07-28' } } }),
      ...(onQuestion && { capabilities: { elicitation: {} } }),
      ...clientOptions,
    },
  );
  if (onQuestion) {
    const method = modern
      ? 'elicitation/create'
      : (await import('@modelcontextprotocol/sdk/types.js')).ElicitRequestSchema;
    client.setRequestHandler(method, ({ params }) => onQuestion(params.message));
  }
  const replies = overhear(transport);
  await client.connect(transport);
  if (modern) assert.equal(client.getProtocolEra(), 'modern');

  /** The whole result. `requestOptions` are the client's: signal, timeout, onprogress. */
  const raw = (name, args = {}, requestOptions = {}) => {
    const params = { name, arguments: { ...defaults, ...args } };
    return modern ? client.callTool(params, requestOptions) : client.callTool(params, undefined, requestOptions);
  };
  const succeed = async (name, ...rest) => {
    const result = await raw(name, ...rest);
    assert.ok(!result.isError, `${name} failed: ${result.content[0].text}`);
    if (process.env.TEST_TOOLS_CALLED) fs.appendFileSync(process.env.TEST_TOOLS_CALLED, `${name}\n`);
    return result.content;
  };
  const session = {
    client,
    raw,
    log,
    /** The JSON of a call that must succeed. */
    call: async (...args) => JSON.parse((await succeed(...args))[0].text),
    /** {header, text, blocks} of a two-block call that must succeed. */
    read: async (...args) => {
      const blocks = await succeed(...args);
      return { header: JSON.parse(blocks[0].text), text: blocks[1]?.text, blocks };
    },
    /** The message of a call that must fail. */
    fail: async (name, ...rest) => {
      const result = await raw(name, ...rest);
      assert.ok(result.isError, `${name} should have failed, but gave ${result.content[0].text}`);
      return result.content[0].text;
    },
    /** Every row of a list, by following next_page. */
    all: async (name, args = {}) => {
      const rows = [];
      for (let page = 1; page;) {
        const reply = await session.call(name, { ...args, page });
        rows.push(...reply.items);
        page = reply.next_page;
      }
      return rows;
    },
    close: async () => {
      await client.close();
      await stop();
      assert.doesNotMatch(log(), /Sanitizer|runtime error:|Assertion .* failed/);
      assertNoSecrets({ 'a reply': replies(), 'the log': log() });
    },
  };
  t?.after(session.close);
  return session;
}
