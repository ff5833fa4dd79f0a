// Answers that the forge's routes get wrong unless they are asked in another way.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { createRepository, createUser } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';

const heads = {};
let user, repo, mcp;

before(async () => {
  user = await createUser();
  repo = await createRepository(user);
  repo.commit({ 'a.txt': 'main\n' });
  for (const branch of ['fix', 'fix.patch', 'old/fix.diff'])
    heads[branch] = repo.commit({ 'a.txt': `${branch}\n` }, { branch });
  repo.push();
  await eventually(async () => (await repo.api('GET', '/branches'))?.length === 4, 'the push to be seen');
  mcp = await connect({ env: user.env, defaults: { repo: repo.fullName } });
});
after(() => mcp.close());

test('a branch named like a patch or a diff is a ref like any other', async () => {
  for (const ref of ['fix.patch', 'old/fix.diff']) {
    assert.equal((await mcp.read('get_file_content', { path: 'a.txt', ref })).text, `${ref}\n`);
    assert.equal((await mcp.call('get_commit', { sha: ref })).sha, heads[ref]);
    assert.ok((await mcp.read('get_commit', { sha: ref, diff: true })).text.includes(`+${ref}\n`));
    assert.equal((await mcp.call('build_status', { ref })).sha, heads[ref]);
  }
  assert.match(await mcp.fail('get_file_content', { path: 'a.txt', ref: 'main.patch' }), /"main\.patch"/);
});

test('a closed pull request keeps its head when its branch moves on', async () => {
  const { number: index } = await repo.api('POST', '/pulls', { title: 'Fix', head: 'fix', base: 'main' });
  await repo.api('PATCH', `/pulls/${index}`, { state: 'closed' });
  const read = () =>
    mcp.call('get_pull_request', { index }).then((pull) => [pull.state, pull.head_sha, pull.changed_files]);
  assert.deepEqual(await read(), ['closed', heads.fix, 1]);
  const later = repo.commit({ 'b.txt': 'later\n' }, { branch: 'fix' });
  repo.push();
  await eventually(
    async () => (await repo.api('GET', `/pulls/${index}`)).head.sha === later,
    'the forge to follow the branch',
  );
  assert.deepEqual(await read(), ['closed', heads.fix, undefined]);
});
