// Writes that need the person's confirmation are asked about in each era, and go through only when accepted.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createRepository, createUser } from '../support/forge.js';
import { connect } from '../support/mcp.js';

const KEY = `ghp_${'aB3dE6gH9'.repeat(4)}`;

const user = await createUser();
const [hidden, alsoHidden, open] = await Promise.all(
  [true, true, false].map((isPrivate) => createRepository(user, { private: isPrivate })),
);
for (const repository of [hidden, alsoHidden, open])
  await repository.api('POST', '/issues', { title: 'First', body: 'Plans' });

async function start(t) {
  const person = { asked: [], answers: [] };
  const onQuestion = (message) => {
    person.asked.push(message);
    return person.answers.shift();
  };
  return { person, mcp: await connect({ t, env: user.env, onQuestion }) };
}

const comment = (repository, body) => ({ repo: repository.fullName, index: 1, body });
const said = async (repository) => (await repository.api('GET', '/issues/1/comments')).map(({ body }) => body);

test('after a private read, the first write to a public repository is asked about', async (t) => {
  const { person, mcp } = await start(t);
  await mcp.call('get_issue', { repo: hidden.fullName, index: 1 });
  await mcp.call('create_issue_comment', comment(hidden, 'Same repository'));
  await mcp.call('create_issue_comment', comment(alsoHidden, 'Private too'));
  assert.deepEqual(person.asked, []);

  person.answers = [{ action: 'decline' }, { action: 'cancel' }, { action: 'accept', content: { confirm: false } }];
  while (person.answers.length > 0)
    assert.match(await mcp.fail('create_issue_comment', comment(open, 'Leak')), /declined/);
  assert.match(
    person.asked[0],
    new RegExp(`private content \\(${hidden.fullName}\\).*${open.fullName}, which is public`),
  );
  assert.deepEqual(await said(open), []);

  person.answers = [{ action: 'accept', content: { confirm: true } }];
  await mcp.call('call_write_tool', { name: 'create_issue_comment', arguments: comment(open, 'Agreed') });
  await mcp.call('get_issue', { repo: hidden.fullName, index: 1 });
  await mcp.call('create_issue_comment', comment(open, 'Not asked again'));
  assert.deepEqual([person.asked.length, await said(open)], [4, ['Agreed', 'Not asked again']]);

  await mcp.call('get_issue', { repo: alsoHidden.fullName, index: 1 });
  person.answers = [{ action: 'decline' }];
  assert.match(await mcp.fail('create_issue_comment', comment(open, 'Leak')), new RegExp(alsoHidden.fullName));
});

test('a well-known kind of token is asked about each time, without being quoted', async (t) => {
  const { person, mcp } = await start(t);
  const before = await said(hidden);
  person.answers = [{ action: 'accept', content: {} }, { action: 'decline' }];
  await mcp.call('create_issue_comment', comment(hidden, `Use\n${KEY}`));
  await mcp.fail('create_issue_comment', comment(hidden, `Use\n${KEY}`));
  assert.match(person.asked[1], /Line 2 of "body" looks like a GitHub token/);
  assert.ok(!person.asked[1].includes(KEY));
  assert.deepEqual(await said(hidden), [...before, `Use\n${KEY}`]);
});

test("a token of the server's own is refused without a question", async (t) => {
  const { person, mcp } = await start(t);
  assert.match(
    await mcp.fail('create_issue_comment', comment(open, `x${user.token}x`)),
    /"body" holds one of this server's tokens/,
  );
  assert.deepEqual(person.asked, []);
});
