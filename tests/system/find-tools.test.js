// How well find_tools ranks, on queries that its keywords were not tuned to.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { connect } from '../support/mcp.js';
import { createUser } from '../support/forge.js';
import { root } from '../support/programs.js';

const queries = JSON.parse(fs.readFileSync(path.join(root, 'tests/fixtures/tool-queries.json'), 'utf8'));
const { env } = await createUser();

test('the right tool is among the first three, nine times in ten', async (t) => {
  const mcp = await connect({ t, env });
  const missed = [];
  for (const { query, tools } of queries.possible) {
    const found = await mcp.call('find_tools', { query });
    const first = [...found.tools.map(({ name }) => name), ...(found.other_matches ?? [])].slice(0, 3);
    if (!tools.some((name) => first.includes(name))) missed.push(query);
  }
  t.diagnostic(`${missed.length} of ${queries.possible.length} missed`);
  assert.ok(missed.length <= queries.possible.length / 10, missed.join('\n'));
});

test('no tool is offered for most jobs that none does', async (t) => {
  const mcp = await connect({ t, env });
  const offered = [];
  for (const query of queries.impossible) {
    const found = await mcp.call('find_tools', { query });
    if (found.tools.length > 0) offered.push(query);
    else assert.match(found.note, /no tool/i);
  }
  t.diagnostic(`${offered.length} of ${queries.impossible.length} were offered a tool`);
  assert.ok(offered.length <= queries.impossible.length / 4, offered.join('\n'));
});
