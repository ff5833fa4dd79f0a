// Finding who made a change, and carrying it to another branch.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createRepository, createUser } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';

test('a fix is found by its line, and backported with a pull request', async (t) => {
  const user = await createUser();
  const repo = await createRepository(user);
  repo.commit({ 'a.c': 'one\ntwo\nthree\n' });
  repo.commit({ 'a.c': 'one\ntwo\n3\n' }, { branch: 'stable' });
  const fix = repo.commit({ 'a.c': '1\ntwo\nthree\n' }, { message: 'Use a digit' });
  repo.push();
  await eventually(async () => (await repo.api('GET', '/branches'))?.length === 2, 'the push to be seen');
  const mcp = await connect({ t, env: user.env, defaults: { repo: repo.fullName } });

  const [{ date, ...run }] = (await mcp.call('get_blame', { path: 'a.c', end_line: 1 })).runs;
  assert.deepEqual(run, { start_line: 1, end_line: 1, commit: fix, author: 'Test', subject: 'Use a digit' });
  assert.ok(Date.parse(date));

  const reply = await mcp.call('cherry_pick', { sha: fix, branch: 'stable', pr_title: 'Backport the digit' });
  const pull = await repo.api('GET', `/pulls/${reply.pull_request.number}`);
  assert.deepEqual([pull.base.ref, pull.head.ref, pull.head.sha], ['stable', reply.branch, reply.commit]);
  assert.equal(await repo.api('GET', `/raw/a.c?ref=${reply.commit}`), '1\ntwo\n3\n');
  assert.equal(pull.body, `Backports commit ${fix}.`);

  const unmerged = { index: pull.number, branch: 'stable', pr_title: 'Again' };
  const again = await mcp.call('cherry_pick', unmerged);
  assert.equal(again.merged, false);
  const { body } = await repo.api('GET', `/pulls/${again.pull_request.number}`);
  assert.equal(body, `Backports ${repo.fullName}#${pull.number}.`);
  assert.match(await mcp.fail('cherry_pick', unmerged), /which this call would make, already exists/);
  assert.match(await mcp.fail('cherry_pick', { ...unmerged, revert: true }), /is not merged/);
});
