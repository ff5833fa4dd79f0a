// The daemon parses a long message in another thread.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startDaemon } from '../support/daemon.js';
import { eventually } from '../support/programs.js';
import { dial, headOf, metric, post, wireOf } from '../support/streamable.js';

const longPing = (id, bytes = 2 << 20) => ({
  message: { jsonrpc: '2.0', id, method: 'ping', params: { _meta: { padding: 'x\n'.repeat(bytes / 2) } } },
});
const holdsNothing = (daemon) =>
  eventually(async () => (await metric(daemon, 'forgejo_mcp_http_buffered_bytes')) === 0, 'the memory to be returned');

test('long messages that come together each get their own answer', async (t) => {
  const daemon = await startDaemon({ t });
  const ids = [1, 2, 3, 4, 5];
  const replies = await Promise.all(ids.map((id) => post(daemon, longPing(id))));
  assert.deepEqual(
    replies.map(({ json }) => json),
    ids.map((id) => ({ jsonrpc: '2.0', id, result: {} })),
  );
  await holdsNothing(daemon);
});

test('a long text that is not JSON is refused with its place, and the connection goes on', async (t) => {
  const daemon = await startDaemon({ t });
  const { socket, until } = await dial(daemon);
  const broken = `{"padding":"${'x'.repeat(1 << 20)}"]`;
  socket.write(headOf(daemon, `Content-Length: ${broken.length}`) + broken + wireOf(daemon, longPing('next')));
  const [, place] = await until(/Parse error at byte (\d+)[^]*"id":"next","result"/);
  assert.ok(Math.abs(place - broken.length) <= 1, place);
  socket.destroy();
});

test('clients that leave while their messages wait or are parsed leave nothing behind', async (t) => {
  const daemon = await startDaemon({ t });
  const wire = wireOf(daemon, longPing(1, 4 << 20));
  const clients = await Promise.all([1, 2, 3, 4].map(() => dial(daemon)));
  for (const { socket } of clients) socket.end(wire);
  await Promise.all(clients.map(({ closed }) => closed));
  assert.equal((await post(daemon, longPing('after'))).json.id, 'after');
  await holdsNothing(daemon);

  // The daemon is then stopped while the thread may still be at work.
  const last = await dial(daemon);
  last.socket.end(wire);
  await last.closed;
});
