import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { run } from '../support/process.js';
import { root } from '../support/programs.js';

test('docs/tools.md matches the rows', async () => {
  const [, generated] = fs.readFileSync(path.join(root, 'docs/tools.md'), 'utf8').split(/^<!-- Generated.*\n/m);
  assert.ok(generated === (await run(['tools', '--markdown'])).stdout, 'run `make docs`');
});

test('tools lists every tool with its state, and describes one', async () => {
  const { stdout } = await run(['tools', '--read-only']);
  assert.match(stdout, /^get_issue +issues +read +listed /m);
  assert.match(stdout, /^get_tag +releases +read +on /m);
  assert.match(stdout, /^create_issue +issues +write +off /m);
  assert.match((await run(['tools', 'get_issue'])).stdout, /`index` \(integer, required\)/);
  const { code, stderr } = await run(['tools', 'get_isue']);
  assert.deepEqual([code, /Did you mean "get_issue"/.test(stderr)], [2, true]);
});
