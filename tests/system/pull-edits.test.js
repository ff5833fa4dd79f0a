// Opening and editing pull requests, with names as people write them, and edits that the forge refuses halfway.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { createRepository, createUser } from '../support/forge.js';
import { connect } from '../support/mcp.js';

let author, reviewer, repo, mcp;

before(async () => {
  [author, reviewer] = await Promise.all([createUser(), createUser()]);
  repo = await createRepository(author, { files: { 'a.txt': 'a\n' } });
  for (const branch of ['one', 'two', 'next']) repo.commit({ [branch]: 'x\n' }, { branch });
  repo.push();
  await repo.api('PUT', `/collaborators/${reviewer.name}`, { permission: 'write' });
  for (const base of ['main', 'next']) await repo.api('POST', '/pulls', { title: 'One', head: 'one', base });
  const connections = { author: author.connection, reviewer: reviewer.connection };
  mcp = await connect({ config: { connections }, defaults: { repo: repo.fullName } });
});
after(() => mcp.close());

test('an edit that is refused halfway says what it has changed', async () => {
  const edit = (changes) => mcp.fail('edit_pull_request', { index: 1, ...changes });
  assert.match(await edit({ base: 'next' }), /Pull request 2 is already open for these branches\.$/);
  assert.match(
    await edit({ base: 'next', title: 'First', body: 'New' }),
    /now has \{"title":"First","base":"main","has_new_body":true\}/,
  );
  assert.match(await edit({ base: 'two', state: 'closed' }), /now has \{"state":"closed","base":"main"\}/);
  await mcp.call('edit_pull_request', { index: 1, state: 'open' });
});
