// Arguments as people and models write them find what clean ones do, or are refused. None gives a believable nothing.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { createRepository, createUser, unique } from '../support/forge.js';
import { connect } from '../support/mcp.js';

const word = unique('zebra');
let owner, repository, mcp;

const found = async (tool, args, key) => (await mcp.all(tool, args)).map((row) => row[key]);

before(async () => {
  owner = await createUser();
  repository = await createRepository(owner, { description: `A Client for the ${word} protocol` });
  await createRepository(owner, { description: `A server for ${word}` });
  await repository.api('POST', '/issues', { title: 'Mine', assignees: [owner.name] });
  mcp = await connect({ env: owner.env });
});
after(() => mcp.close());

test('a repository is found by its words in any order, and a filter of another search is refused', async () => {
  for (const q of [`${word} client`, `"client", ${word}`])
    assert.deepEqual(await found('search_repositories', { q, fields: 'private' }, 'full_name'), [repository.fullName]);
  assert.match(await mcp.fail('search_repositories', { q: `${word} language:c` }), /no filter such as "language:c"/);
});

test('a user is found with an at sign, and "me" can be an owner', async () => {
  assert.deepEqual(await found('search_users', { q: `@${owner.name}` }, 'login'), [owner.name]);
  assert.equal((await mcp.all('list_repositories', { username: 'me' })).length, 2);
  assert.deepEqual(await found('search_issues', { owner: 'me' }, 'title'), ['Mine']);
  assert.equal((await mcp.call('get_inbox', { owner: 'me' })).counts.assigned, 1);
  for (const tool of ['list_packages', 'list_notifications'])
    assert.deepEqual(await mcp.all(tool, { owner: 'me' }), []);
});

test('an unknown owner of notifications, or type of package, is an error', async () => {
  assert.match(await mcp.fail('list_notifications', { owner: `${owner.name}x` }), /Not found/);
  assert.match(await mcp.fail('list_packages', { owner: owner.name, type: 'docker' }), /Choose from.*container/);
});

test('a reaction is given and taken back in any spelling', async () => {
  const issue = { repo: repository.fullName, index: 1 };
  for (const content of ['Heart', 'thumbs up']) await mcp.call('add_reaction', { ...issue, content });
  await mcp.call('remove_reaction', { ...issue, content: 'THUMBS_UP' });
  assert.deepEqual(await found('list_reactions', issue, 'content'), ['heart']);
});
