import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createRepository, createUser } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';

test('get_inbox gives what needs me over 10 repositories in 4 KB, each subject once, most urgent first', async (t) => {
  const [me, other] = await Promise.all([createUser(), createUser()]);
  const repositories = [];
  const post = (user, { fullName }, route, body) => user.api('POST', `/repos/${fullName}${route}`, body);
  const body = `@${me.name}, the details are here`;
  for (let n = 0; n < 10; n++) {
    const repository = await createRepository(me, { auto_init: n === 0 });
    repositories.push(repository);
    await post(me, repository, '/issues', {
      title: `The parser crashes on nested input ${n}`,
      body,
      assignees: [me.name],
    });
    await post(other, repository, '/issues', { title: `How do I configure the cache ${n}`, body });
  }
  const [first] = repositories;
  await post(other, first, '/issues', { title: 'Nothing to do with me' });
  await first.api('PUT', `/collaborators/${other.name}`, { permission: 'write' });
  const openPull = async (user, head, title) => {
    await post(user, first, `/contents/${head}.txt`, { content: 'TmV3', new_branch: head });
    return post(user, first, '/pulls', { title, body, head, base: 'main' });
  };
  const [theirs, mine] = [
    await openPull(other, 'theirs', 'Add a cache'),
    await openPull(me, 'mine', 'WIP: Mend the parser'),
  ];
  await post(other, first, `/pulls/${theirs.number}/requested_reviewers`, { reviewers: [me.name] });
  await post(me, first, `/statuses/${mine.head.sha}`, { state: 'failure', context: 'tests' });
  await eventually(
    async () => (await me.api('GET', '/repos/issues/search?mentioned=true&type=issues&limit=50')).length >= 10,
    'the mentions',
  );

  const mcp = await connect({ t, env: me.env });
  const { text } = (await mcp.raw('get_inbox')).content[0];
  const inbox = await mcp.call('get_inbox');
  t.diagnostic(`${inbox.items.length} items in ${Buffer.byteLength(text)} bytes`);
  assert.ok(Buffer.byteLength(text) <= 4096);
  assert.doesNotMatch(text, /the details/);
  assert.deepEqual(inbox.counts, { review_requested: 1, your_pull_request: 1, assigned: 10, mentioned: 10 });
  assert.deepEqual(
    inbox.items.map(({ reason }) => reason),
    Object.entries(inbox.counts).flatMap(([reason, count]) => Array(count).fill(reason)),
  );
  const [review, own] = inbox.items;
  assert.deepEqual([review.repository, review.number, review.user], [first.fullName, theirs.number, other.name]);
  assert.deepEqual(
    [own.number, own.checks, own.blockers.includes('draft'), own.ready],
    [mine.number, 'failure', true, undefined],
  );

  assert.equal((await mcp.call('get_inbox', { repo: repositories[1].fullName })).items.length, 2);
  assert.deepEqual((await mcp.call('get_inbox', { owner: other.name })).items, []);
  assert.deepEqual((await mcp.call('get_inbox', { since: '2099-01-01' })).items, []);
  assert.match(await mcp.fail('get_inbox', { repo: `${me.name}/misspelt` }), /misspelt was not found/);

  for (const repository of repositories)
    await post(me, repository, '/issues', { title: 'One more '.repeat(20), assignees: [me.name] });
  const seen = [];
  for (let args = {}; args;) {
    const part = await mcp.call('get_inbox', args);
    assert.ok(Buffer.byteLength(JSON.stringify(part)) <= 4096);
    seen.push(...part.items.map((item) => `${item.repository}#${item.number}`));
    args = part.next;
  }
  assert.deepEqual([seen.length, new Set(seen).size], [32, 32]);
});
