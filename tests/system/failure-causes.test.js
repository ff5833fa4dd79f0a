// How often explain_ci_failure shows the labelled cause in real logs, which live outside the repository.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { root, scratch } from '../support/programs.js';

const folder = process.env.CI_LOGS ?? path.resolve(root, '../shared/ci-logs');
const program = process.env.FORGEJO_MCP ?? path.join(root, 'build/forgejo-mcp');
const skip = !fs.existsSync(folder) && process.env.CI !== 'true' && 'the real CI logs are not here (set CI_LOGS)';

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
