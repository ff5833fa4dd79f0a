// An organisation's labels, with a token that cannot list them. On Forgejo 15 and later it is one for chosen
// repositories; elsewhere it only lacks the scope, which the forge answers in the same way.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { createRepository, createUser, isForgejo, unique } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';

const LIMIT = () => (isForgejo(15) ? /limited to chosen repositories/ : /read:organization/);
let repository, mcp;

const labelsOf = async (index) =>
  (await repository.api('GET', `/issues/${index}/labels`)).map(({ name }) => name).sort();
const newIssue = async () => (await repository.api('POST', '/issues', { title: 'One' })).number;

before(async () => {
  const owner = await createUser();
  const { username: organization } = await owner.api('POST', '/orgs', { username: unique('org') });
  for (const name of ['bug', 'urgent', 'shared', 'found'])
    await owner.api('POST', `/orgs/${organization}/labels`, { name, color: '#ff0000' });
  const files = {
    '.gitea/ISSUE_TEMPLATE/report.md': '---\nname: Report\nabout: Faults\nlabels: [bug, own]\n---\nText\n',
  };
  repository = await createRepository(owner, { organization, private: true, files });
  for (const name of ['own', 'shared']) await repository.api('POST', '/labels', { name, color: '#00ff00' });
  const token = await owner.newToken(['write:repository', 'write:issue'], isForgejo(15) ? [repository] : undefined);
  mcp = await connect({ env: { ...owner.env, FORGEJO_TOKEN: token }, defaults: { repo: repository.fullName } });
});
after(() => mcp.close());

test('they are added, set and removed by name', async () => {
  const index = await newIssue();
  assert.deepEqual(await mcp.call('add_labels', { index, labels: 'bug' }), { number: index, labels: ['bug'] });
  await mcp.call('add_labels', { index, labels: ['shared', 'urgent'] });
  assert.deepEqual(await labelsOf(index), ['bug', 'shared', 'urgent'], "only the repository's own of two namesakes");
  assert.deepEqual((await mcp.call('remove_label', { index, label: 'BUG' })).removed, ['bug']);
  assert.deepEqual(await labelsOf(index), ['shared', 'urgent']);
  await mcp.call('set_labels', { index, labels: 'bug' });
  assert.deepEqual(await labelsOf(index), ['bug']);
});

test('a name that the forge drops is an error, which says what was changed', async () => {
  const index = await newIssue();
  await mcp.call('add_labels', { index, labels: 'shared' });
  for (const tool of ['add_labels', 'set_labels']) {
    const message = await mcp.fail(tool, { index, labels: ['own', 'owm'] });
    assert.match(message, /no label "owm" of its own.*"own".*is unchanged/);
    assert.match(message, LIMIT());
  }
  assert.match(await mcp.fail('remove_label', { index, label: 'owm' }), LIMIT());
  assert.deepEqual(await labelsOf(index), ['shared']);
  assert.match(await mcp.fail('set_labels', { index, labels: ['bug', 'nothing'] }), /now has "bug"/);
  assert.deepEqual(await labelsOf(index), ['bug', 'shared']);
});

test('a triage uses them, and leaves an issue alone if its label is dropped', async () => {
  const [first, second, third] = [await newIssue(), await newIssue(), await newIssue()];
  await mcp.call('add_labels', { index: third, labels: 'urgent' });
  const changes = [
    { index: first, add_labels: ['bug', 'own'], remove_labels: ['urgent'] },
    { index: second, add_labels: ['nothing'], state: 'closed' },
    { index: third, remove_labels: ['urgent', 'bug'] },
  ];
  assert.match((await mcp.raw('triage_issues', { changes })).content[0].text, /no label \\?"nothing/);
  assert.deepEqual(await Promise.all([first, second, third].map(labelsOf)), [['bug', 'own'], [], []]);
  assert.equal((await repository.api('GET', `/issues/${second}`)).state, 'open');
  const contradiction = [{ index: second, add_labels: ['found'], remove_labels: ['found'] }];
  assert.match(await mcp.fail('triage_issues', { changes: contradiction }), /both added to and removed/);
});

test('they filter issues and pull requests, and an empty list says that the name is in doubt', async () => {
  repository.commit({ a: 'a\n' }, { branch: 'topic' });
  repository.push();
  const open = () => repository.api.raw('POST', '/pulls', { title: 'Topic', head: 'topic', base: 'main' });
  await eventually(async () => (await open()).status === 201, 'the pull request');
  const [{ number: pull }] = await repository.api('GET', '/pulls');
  for (const [tool, index] of [
    ['list_issues', await newIssue()],
    ['list_pull_requests', pull],
  ]) {
    await mcp.call('add_labels', { index, labels: 'found' });
    const { items, unknown_label } = await mcp.call(tool, { labels: 'found' });
    assert.deepEqual([items.map(({ number }) => number), unknown_label], [[index], undefined]);
    const empty = await mcp.call(tool, { labels: 'nothing' });
    assert.equal(empty.count, 0);
    assert.match(empty.unknown_label, LIMIT());
  }
});

test('where the forge takes only ids, the answer names the limit and the way round it', async () => {
  const message = await mcp.fail('create_issue', { title: 'Two', labels: 'bug' });
  assert.match(message, /Nothing was changed.*add_labels/);
  assert.match(message, LIMIT());
  const { number, unknown_label } = await mcp.call('create_issue', { title: 'Two', template: 'report' });
  assert.match(unknown_label, /"bug".*add_labels/);
  assert.deepEqual(await labelsOf(number), ['own']);
});

test("in a user's repository the same token still has every name checked first", async (t) => {
  const owner = await createUser();
  const own = await createRepository(owner);
  await own.api('POST', '/labels', { name: 'bug', color: '#00ff00' });
  for (const title of ['One', 'Two']) await own.api('POST', '/issues', { title });
  const token = await owner.newToken(['write:repository', 'write:issue'], isForgejo(15) ? [own] : undefined);
  const narrow = await connect({ env: { ...owner.env, FORGEJO_TOKEN: token }, defaults: { repo: own.fullName } });
  t.after(() => narrow.close());
  const changes = [
    { index: 1, add_labels: ['bug'] },
    { index: 2, add_labels: ['bgu'] },
  ];
  assert.match(await narrow.fail('triage_issues', { changes }), /no label "bgu"\..*Nothing was changed\.$/);
  assert.deepEqual(await own.api('GET', '/issues/1/labels'), []);
  assert.match(await narrow.fail('list_issues', { labels: 'bgu' }), /no label "bgu"\./);
  assert.equal((await narrow.call('list_labels')).incomplete, undefined);
});
