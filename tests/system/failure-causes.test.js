// How often explain_ci_failure shows the cause of a real failure that is buried in real passing output.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { heldOut, tuning } from '../fixtures/logs/toolchains.js';
import { bury, captured, quotedLines, stamped } from '../support/failure-logs.js';
import { serveLogs } from '../support/log-forge.js';
import { connect } from '../support/mcp.js';

const BURIALS = 4;
let forge, mcp;
let runs = 0;

before(async () => {
  forge = await serveLogs();
  mcp = await connect({ env: forge.env, defaults: { repo: 'acme/app' } });
});
after(() => mcp.close());

/** Only lines from the failing command count, so that look-alikes in the passing output cannot score. */
async function judge(failure, cause) {
  const id = ++runs;
  const { lines, from, to } = bury(failure, id);
  forge.logs.set(id, stamped(lines));
  const { text } = await mcp.read('explain_ci_failure', { run_id: id });
  assert.ok(Buffer.byteLength(text) <= 4096, 'the excerpts are within the budget');
  const quoted = quotedLines(text);
  const isOurs = ({ number }) => number >= from && number <= to;
  const shown = cause.every((label) => quoted.some((line) => isOurs(line) && label.test(line.text)));
  return { shown, first: shown && isOurs(quoted.find(({ matters }) => matters)), bytes: Buffer.byteLength(text) };
}

for (const [group, cases] of [
  ['tuning', tuning],
  ['held-out', heldOut],
]) {
  test(`the cause is shown in at least 9 of 10 logs from the ${group} toolchains`, async (t) => {
    const results = [];
    for (const [name, { cause }] of Object.entries(cases)) {
      for (let i = 0; i < BURIALS; i++) results.push({ name, ...(await judge(captured(group, name), cause)) });
    }
    const count = (key) => results.filter((result) => result[key]).length;
    const missed = [...new Set(results.filter(({ shown }) => !shown).map(({ name }) => name))].join(', ') || 'none';
    const meanBytes = Math.round(results.reduce((sum, { bytes }) => sum + bytes, 0) / results.length);
    t.diagnostic(
      `${group}: shown in ${count('shown')} of ${results.length}, first in ${count('first')}, ${meanBytes} bytes on average; missed: ${missed}`,
    );
    assert.ok(count('shown') >= 0.9 * results.length, `missed: ${missed}`);
  });
}
