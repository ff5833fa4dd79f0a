// A model on loopback that speaks the Anthropic, OpenAI and Gemini APIs. It asks for the given tool calls one after
// another, and keeps what the client tells it of each result.
import { replyJson, serve } from '../support/http.js';

function stream(response, events) {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(
    events.map((event) => `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`).join(''),
  );
}

/** Every string within a value, joined. */
const textOf = (value) =>
  typeof value === 'string' ? value : Object.values(value ?? {}).reduce((text, each) => text + textOf(each), '');

// For each API: the tools that a request offers, the results that it carries, and the events of a reply that makes
// `call`, or that ends the turn when there is none.
const anthropic = {
  route: /\/messages$/,
  tools: ({ tools = [] }) => tools,
  results: ({ messages }) =>
    messages
      .flatMap(({ content }) => content)
      .filter(({ type, tool_use_id: id }) => type === 'tool_result' && id.startsWith('call_'))
      .map(({ content }) => content),
  events: (call) => [
    {
      type: 'message_start',
      message: {
        id: `msg_${call?.id}`,
        type: 'message',
        role: 'assistant',
        model: 'scripted',
        content: [],
        usage: { input_tokens: 1, output_tokens: 1 },
      },
    },
    {
      type: 'content_block_start',
      index: 0,
      content_block: call ? { type: 'tool_use', id: call.id, name: call.name, input: {} } : { type: 'text', text: '' },
    },
    {
      type: 'content_block_delta',
      index: 0,
      delta: call
        ? { type: 'input_json_delta', partial_json: JSON.stringify(call.args) }
        : { type: 'text_delta', text: 'Done.' },
    },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage: { output_tokens: 1 } },
    { type: 'message_stop' },
  ],
};

const openai = {
  route: /\/responses$/,
  tools: ({ tools = [] }) =>
    tools.flatMap((tool) => tool.tools?.map((each) => ({ ...each, namespace: tool.name })) ?? tool),
  results: ({ input }) => input.filter(({ type }) => type === 'function_call_output').map(({ output }) => output),
  events: (call) => [
    { type: 'response.created', response: { id: 'response' } },
    {
      type: 'response.output_item.done',
      item: call
        ? {
            type: 'function_call',
            call_id: call.id,
            name: call.name,
            namespace: call.namespace,
            arguments: JSON.stringify(call.args),
          }
        : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Done.' }] },
    },
    { type: 'response.completed', response: { id: 'response' } },
  ],
};

const gemini = {
  route: /:streamGenerateContent$/,
  tools: ({ tools = [] }) => tools.flatMap((group) => group.functionDeclarations ?? []),
  results: ({ contents }) => contents.flatMap(({ parts }) => parts).flatMap((part) => part.functionResponse ?? []),
  events: (call) => {
    const part = call ? { functionCall: { name: call.name, args: call.args } } : { text: 'Done.' };
    return [{ candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }] }];
  },
};

/** `calls` are [tool, arguments]. Returns {url, prompt, results, close}: the last request, and each result's text. */
export async function scriptedModel(calls) {
  const model = { prompt: '', results: [] };
  const searched = new Set();
  const { url, close } = await serve(({ path, body, json }, response) => {
    const api = [anthropic, openai, gemini].find(({ route }) => route.test(path));
    if (!api) return replyJson(response, {}, 404);
    // Clients also ask for other things, such as a title for the session, and offer no tools then.
    const tools = api.tools(json);
    const results = api.results(json).map(textOf);
    if (tools.length > 0) Object.assign(model, { prompt: String(body), results });
    const [wanted, args] = calls[results.length] ?? [];
    const tool = wanted && tools.find(({ name }) => name === wanted || name?.endsWith(`_${wanted}`));
    // Claude Code tells the model only the tools' names, and gives a definition when its tool search is asked for it.
    const deferred = wanted && String(body).match(new RegExp(`mcp__\\w+__${wanted}\\b`))?.[0];
    const search = deferred &&
      !searched.has(wanted) && { name: 'ToolSearch', id: `search_${wanted}`, args: { query: `select:${deferred}` } };
    if (!tool && search) searched.add(wanted);
    stream(response, api.events(tool ? { ...tool, id: `call_${results.length}`, args } : search || undefined));
  });
  return Object.assign(model, { url, close });
}
