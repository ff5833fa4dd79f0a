// The least that a server on the official SDK can do: fetch, parse, return. It validates no arguments and trims nothing.
// With HOST:PORT as its argument it serves HTTP, with one session for all callers, which is the SDK's cheapest way.
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const { FORGEJO_BASE_URL, FORGEJO_TOKEN } = process.env;

async function get({ owner, repo }, route) {
  const response = await fetch(`${FORGEJO_BASE_URL}/api/v1/repos/${owner}/${repo}/${route}`, {
    headers: { authorization: `token ${FORGEJO_TOKEN}` },
  });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response;
}

const getJson = async (args, route) => JSON.stringify(await (await get(args, route)).json());
const tools = {
  get_issue: (args) => getJson(args, `issues/${args.index}`),
  list_issues: (args) => getJson(args, `issues?page=${args.page}&limit=${args.limit}`),
  get_pull_request_diff: async (args) => (await get(args, `pulls/${args.index}.diff`)).text(),
};

const server = new Server({ name: 'relay', version: '0' }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, () => ({
  tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: 'object' } })),
}));
server.setRequestHandler(CallToolRequestSchema, async ({ params }) => ({
  content: [{ type: 'text', text: await tools[params.name](params.arguments) }],
}));

if (process.argv[2]) {
  const [host, port] = process.argv[2].split(':');
  const { StreamableHTTPServerTransport } = await import('@modelcontextprotocol/sdk/server/streamableHttp.js');
  const { createServer } = await import('node:http');
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => 'only', enableJsonResponse: true });
  await server.connect(transport);
  createServer((request, response) => transport.handleRequest(request, response)).listen(Number(port), host);
} else {
  const { StdioServerTransport } = await import('@modelcontextprotocol/sdk/server/stdio.js');
  await server.connect(new StdioServerTransport());
}
