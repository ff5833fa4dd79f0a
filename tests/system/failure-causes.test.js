// What explain_ci_failure quotes of several jobs, and how often it shows the labelled cause in real logs.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { quotedLines, stamped } from '../support/failure-logs.js';
import { serveLogs } from '../support/log-forge.js';
import { connect } from '../support/mcp.js';
import { root, scratch } from '../support/programs.js';

const folder = process.env.CI_LOGS ?? path.resolve(root, '../shared/ci-logs');
const program = process.env.FORGEJO_MCP ?? path.join(root, 'build/forgejo-mcp');
const skip = !fs.existsSync(folder) && process.env.CI !== 'true' && 'the real CI logs are not here (set CI_LOGS)';

const failing = (name, seconds) =>
  stamped([
    ...Array.from({ length: 300 }, (_, i) => `stage ${i} of the build is ready for the one that follows it`),
    `--- FAIL: ${name} (${seconds}s)`,
    '##[error]Process completed with exit code 1.',
  ]);

test('jobs that fail alike show the cause once, and leave their bytes to the others', async (t) => {
  const forge = await serveLogs();
  const mcp = await connect({ env: forge.env, defaults: { repo: 'acme/app' } });
  t.after(() => mcp.close());
  forge.jobs.set(1, [11, 12, 13, 14]);
  for (const id of [11, 12, 14]) forge.logs.set(id, failing('TestSum', id));
  forge.logs.set(13, failing('TestDivide', 13));

  const maxBytes = 12500;
  const { header, text, blocks } = await mcp.read('explain_ci_failure', { run_id: 1, max_bytes: maxBytes });
  const [first, second, different, last] = text.split(/^== .* ==\n/m).slice(1);
  assert.equal(second, last);
  assert.match(second, new RegExp(`^Fails like .?${header.failures[0].name}.?\\.\n$`));
  assert.deepEqual(
    quotedLines(text)
      .map((line) => line.text)
      .filter((line) => line.includes('FAIL')),
    ['--- FAIL: TestSum (11s)', '--- FAIL: TestDivide (13s)'],
  );
  for (const excerpt of [first, different]) assert.ok(excerpt.length > 0.4 * maxBytes);
  assert.ok(Buffer.byteLength(blocks.map((block) => block.text).join('')) <= maxBytes);
});

test('the cause is shown for 92% of real logs, in 4 KB on average', { skip }, async (t) => {
  const scores = path.join(scratch(), 'scores.json');
  await promisify(execFile)('python3', [
    path.join(folder, 'score.py'),
    program,
    path.join(folder, 'logs'),
    '--json',
    scores,
  ]);
  const results = JSON.parse(fs.readFileSync(scores, 'utf8')).map(({ product }) => product);
  const hits = results.filter(({ hit }) => hit).length;
  const meanBytes = results.reduce((sum, { bytes }) => sum + bytes, 0) / results.length;
  t.diagnostic(`${hits} of ${results.length}, in ${Math.round(meanBytes)} bytes on average`);
  assert.ok(hits >= 0.92 * results.length);
  assert.ok(meanBytes <= 4000);
});
