// Logs as real Gitea never serves them: without ranges, cut off, or from a great many failed jobs.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { captured, stamped } from '../support/failure-logs.js';
import { serveLogs } from '../support/log-forge.js';
import { connect } from '../support/mcp.js';

const lines = Array.from({ length: 20000 }, (_, i) => `line ${i + 1}`);
let forge, mcp;

before(async () => {
  forge = await serveLogs();
  mcp = await connect({ env: forge.env, defaults: { repo: 'acme/app' } });
});
after(() => mcp.close());

test('a tail is streamed where a range is ignored or refused, and then has line numbers', async () => {
  forge.logs.set(1, stamped(lines));
  forge.logs.set(2, (request, response) =>
    request.headers.range ? response.writeHead(416).end() : response.end(stamped(lines)),
  );
  for (const job_id of [1, 2]) {
    const last = await mcp.read('get_action_job_logs', { job_id, max_chars: 22 });
    assert.deepEqual([last.text, last.header.start_line], ['line 19999\nline 20000\n', 19999]);
    assert.equal((await mcp.read('get_action_job_logs', last.header.next)).text, 'line 19997\nline 19998\n');
  }
});

test('a part whose place is not stated is refused', async () => {
  forge.logs.set(3, (_, response) => response.writeHead(206).end('some line\n'));
  assert.match(await mcp.fail('get_action_job_logs', { job_id: 3 }), /part of the log/);
});

test('reading stops as soon as the window is full', async () => {
  forge.logs.set(4, (_, response) => response.write(stamped(lines)));
  assert.equal(
    (await mcp.read('get_action_job_logs', { job_id: 4, offset: 1, max_chars: 21 })).text,
    'line 1\nline 2\nline 3\n',
  );
  assert.ok((await mcp.read('get_action_job_logs', { job_id: 4, grep: 'line' })).header.next);
});

test('a log that breaks off is never passed off as whole', async () => {
  forge.logs.set(5, (_, response) => response.write(stamped(lines), () => response.destroy()));
  for (const args of [{}, { offset: 19999 }, { grep: 'error' }])
    await mcp.fail('get_action_job_logs', { job_id: 5, ...args });
  const { header, text } = await mcp.read('explain_ci_failure', { run_id: 5 });
  assert.match(header.failures[0].note, /^The log could not be read\./);
  assert.equal(text, undefined);
});

test('a pattern that would run for ever is refused', async () => {
  forge.logs.set(6, stamped(['fine', `${'a'.repeat(100)}!`]));
  assert.match(await mcp.fail('get_action_job_logs', { job_id: 6, grep: '^(a|aa)+$' }), /too long on line 2/);
});

test('a slow pattern that pauses the reading finds the same lines', async () => {
  const long = Array.from({ length: 40 }, (_, i) => `${'word '.repeat(4000)}${i % 13 ? '' : 'call('}`);
  forge.logs.set(8, stamped(long));
  const { text } = await mcp.read('get_action_job_logs', { job_id: 8, grep: '\\w+\\(', context: 0 });
  assert.deepEqual(text.match(/^\d+(?=:)/gm), ['1', '14', '27', '40']);
});

test('many failed jobs are explained over several replies, each within its budget', async () => {
  const ids = Array.from({ length: 25 }, (_, i) => 100 + i);
  forge.jobs.set(7, ids);
  for (const id of ids.slice(1))
    forge.logs.set(
      id,
      stamped(['gxx-template', 'asan', 'gcc-cascade', 'node-spec'].flatMap((name) => captured('tuning', name))),
    );
  for (const max_bytes of [undefined, 8000]) {
    const failures = [];
    for (let args = { run_id: 7, max_bytes }; args;) {
      const { header, blocks } = await mcp.read('explain_ci_failure', args);
      assert.ok(Buffer.byteLength(blocks.map(({ text }) => text).join('')) <= (max_bytes ?? 32000));
      failures.push(...header.failures);
      args = header.next;
    }
    assert.deepEqual(
      failures.map(({ job_id }) => job_id),
      ids,
    );
    assert.match(failures[0].note, /has no log/);
    assert.ok(failures.slice(1).every(({ log_lines, note }) => log_lines > 400 && !note));
  }
});
