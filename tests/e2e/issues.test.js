import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { createRepository, createUser } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';

let owner, helper, repository, mcp;

const namesOf = (rows, key = 'name') => (rows ?? []).map((row) => row[key]).sort();
const stored = (index) => repository.api('GET', `/issues/${index}`);
const newIssue = async (fields) => (await repository.api('POST', '/issues', { title: 'An issue', ...fields })).number;

before(async () => {
  [owner, helper] = await Promise.all([createUser(), createUser()]);
  repository = await createRepository(owner);
  await repository.api('PUT', `/collaborators/${helper.name}`, { permission: 'write' });
  for (const name of ['bug', 'docs']) await repository.api('POST', '/labels', { name, color: '#00aabb' });
  await repository.api('POST', '/milestones', { title: 'First' });
  mcp = await connect({ env: owner.env, defaults: { repo: repository.fullName } });
});
after(() => mcp.close());

test('an issue is created, found, edited, cleared and closed', async () => {
  const body = 'Crashes\r\n  with "é"\n';
  const fields = {
    title: 'Walrus',
    body,
    labels: ['BUG'],
    assignees: [`@${helper.name}`],
    milestone: 'first',
    due_date: '2030-05-06',
  };
  const created = await mcp.call('create_issue', fields);
  const index = created.number;
  let issue = await stored(index);
  assert.deepEqual(created, { number: issue.number, state: 'open', html_url: issue.html_url });
  assert.deepEqual(
    [issue.body, namesOf(issue.labels), namesOf(issue.assignees, 'login'), issue.milestone.title],
    [body, ['bug'], [helper.name], 'First'],
  );
  assert.match(issue.due_date, /^2030-05-06/);
  assert.equal((await mcp.call('get_issue', { index: `#${index}` })).body, body);

  await newIssue();
  await eventually(async () => (await repository.api('GET', '/issues?q=walrus')).length > 0, 'the issue to be indexed');
  for (const filter of [
    { labels: 'bug' },
    { milestones: ['First'] },
    { assigned_by: helper.name, created_by: owner.name },
    { q: 'walrus' },
  ]) {
    assert.deepEqual(
      (await mcp.call('list_issues', filter)).items.map((row) => [row.number, row.body]),
      [[index, undefined]],
    );
  }
  const [found] = await mcp.all('search_issues', { repo: undefined, owner: owner.name, labels: ['bug'] });
  assert.deepEqual([found.repository, found.number], [repository.fullName, index]);

  await mcp.call('edit_issue', { index, title: 'Renamed', body: '', assignees: [], milestone: 0, due_date: null });
  assert.deepEqual(
    await stored(index).then((each) => [each.title, each.body, each.assignees.length, each.milestone.title]),
    ['Renamed', body, 1, 'First'],
  );
  assert.equal(
    (await mcp.call('edit_issue', { index, clear: ['body', 'assignees', 'milestone', 'due_date'] })).not_applied,
    undefined,
  );
  issue = await stored(index);
  assert.deepEqual([issue.body, issue.assignees, issue.milestone, issue.due_date], ['', null, null, null]);

  assert.equal((await mcp.call('set_issue_state', { index, state: 'closed' })).state, 'closed');
  assert.equal((await stored(index)).state, 'closed');
  assert.equal((await mcp.call('get_issue', { index })).state, 'closed');
});

test('a comment is posted, listed, edited and deleted', async () => {
  const index = await newIssue();
  const bodies = async () => namesOf(await repository.api('GET', `/issues/${index}/comments`), 'body');
  const { id, html_url } = await mcp.call('create_issue_comment', { index, body: 'One' });
  assert.match(html_url, new RegExp(`issuecomment-${id}$`));
  assert.deepEqual(await bodies(), ['One']);
  await mcp.call('edit_issue_comment', { id, body: 'Two' });
  assert.deepEqual(await bodies(), ['Two']);
  assert.deepEqual(
    (await mcp.all('list_issue_comments', { index })).map((each) => [each.id, each.user, each.body]),
    [[id, owner.name, 'Two']],
  );
  await mcp.call('delete_issue_comment', { id });
  assert.deepEqual(await bodies(), []);
});

test('labels and assignees are added, replaced and removed', async () => {
  const index = await newIssue({ assignees: [owner.name] });
  for (const [tool, args, expected] of [
    ['add_labels', { labels: ['bug'] }, ['bug']],
    ['add_labels', { labels: 'docs' }, ['bug', 'docs']],
    ['remove_label', { label: 'bug' }, ['docs']],
    ['set_labels', { labels: ['bug'] }, ['bug']],
    ['set_labels', { clear: ['labels'] }, []],
  ]) {
    assert.equal((await mcp.call(tool, { index, ...args })).not_applied, undefined);
    assert.deepEqual(namesOf((await stored(index)).labels), expected, tool);
  }
  await repository.api('POST', `/issues/${index}/labels`, { labels: ['bug'] });
  assert.deepEqual(await mcp.call('remove_label', { index, label: 'bug' }), { number: index, removed: ['bug'] });
  assert.deepEqual(await mcp.call('remove_label', { index, label: 'bug' }), { number: index, already_absent: ['bug'] });
  const both = [owner.name, helper.name].sort();
  assert.deepEqual((await mcp.call('add_assignees', { index, assignees: [helper.name] })).assignees.sort(), both);
  assert.deepEqual(namesOf((await stored(index)).assignees, 'login'), both);
});

test('triage_issues makes every kind of change', async () => {
  const [first, second] = [await newIssue({ assignees: [owner.name] }), await newIssue()];
  await repository.api('POST', `/issues/${first}/labels`, { labels: ['docs'] });
  const everything = {
    add_labels: ['bug'],
    remove_labels: ['docs'],
    add_assignees: [helper.name],
    remove_assignees: [owner.name],
    milestone: 'First',
  };
  const reply = await mcp.call('triage_issues', {
    changes: [
      { index: first, ...everything },
      { index: second, state: 'closed', comment: 'Duplicate' },
    ],
  });
  const [comment] = await repository.api('GET', `/issues/${second}/comments`);
  assert.deepEqual(reply, {
    succeeded: 2,
    failed: 0,
    results: [
      { index: first, ok: true },
      { index: second, ok: true, comment_id: comment.id },
    ],
  });
  const issue = await stored(first);
  assert.deepEqual(
    [namesOf(issue.labels), namesOf(issue.assignees, 'login'), issue.milestone.title],
    [['bug'], [helper.name], 'First'],
  );
  assert.deepEqual([(await stored(second)).state, comment.body], ['closed', 'Duplicate']);
});

test('a dependency is added, listed and removed', async () => {
  const [index, blocker] = [await newIssue(), await newIssue()];
  const blockers = async () => namesOf(await repository.api('GET', `/issues/${index}/dependencies`), 'number');
  for (const depends_on of [blocker, `${repository.fullName}#${blocker}`])
    await mcp.call('add_issue_dependency', { index, depends_on });
  assert.deepEqual(await blockers(), [blocker]);
  assert.deepEqual(namesOf(await mcp.all('list_issue_dependencies', { index }), 'number'), [blocker]);
  assert.match(await mcp.fail('add_issue_dependency', { index: blocker, depends_on: index }), /circle/);
  assert.match(await mcp.fail('add_issue_dependency', { index, depends_on: index }), /itself/);
  await mcp.call('remove_issue_dependency', { index, depends_on: `#${blocker}` });
  assert.deepEqual(await blockers(), []);
  assert.match(await mcp.fail('remove_issue_dependency', { index, depends_on: blocker }), /does not depend/);
});

test('time is logged, and listed by issue or repository', async () => {
  const [index, other] = [await newIssue(), await newIssue()];
  await mcp.call('add_tracked_time', { index, seconds: 90 });
  await repository.api('POST', `/issues/${other}/times`, { time: 30 });
  assert.deepEqual(namesOf(await repository.api('GET', `/issues/${index}/times`), 'time'), [90]);
  assert.deepEqual(
    (await mcp.all('list_tracked_times', { index })).map((row) => [row.issue, row.time, row.user_name]),
    [[index, 90, owner.name]],
  );
  assert.deepEqual(namesOf(await mcp.all('list_tracked_times'), 'time'), [30, 90]);
});

test('a label is created, listed, read and edited', async () => {
  const { id } = await mcp.call('create_label', {
    name: 'kind/idea',
    color: '#112233',
    description: 'Ideas',
    exclusive: true,
  });
  const label = () =>
    repository.api('GET', `/labels/${id}`).then((each) => [each.name, each.color, each.description, each.exclusive]);
  assert.deepEqual(await label(), ['kind/idea', '112233', 'Ideas', true]);
  assert.deepEqual(namesOf(await mcp.all('list_labels', { limit: 2 })), ['bug', 'docs', 'kind/idea']);
  assert.equal((await mcp.call('get_label', { id })).description, 'Ideas');
  assert.match(await mcp.fail('edit_label', { id, name: 'bug' }), /already has a label "bug"/);
  assert.deepEqual(
    await mcp.call('edit_label', { id: 'kind/idea', name: 'idea', exclusive: false, clear: 'description' }),
    { id, name: 'idea' },
  );
  assert.deepEqual(await label(), ['idea', '112233', '', false]);
});

test('a milestone is created, edited without losing its date, and deleted', async () => {
  const { id } = await mcp.call('create_milestone', { title: 'Second', description: 'Soon', due_on: '2031-02-03' });
  const milestone = () =>
    repository
      .api('GET', `/milestones/${id}`)
      .then((each) => [each.title, each.description, each.due_on?.slice(0, 10), each.state]);
  assert.match(await mcp.fail('edit_milestone', { id, title: 'first' }), /already has a milestone "first"/);
  await mcp.call('edit_milestone', { id, title: 'Second' });
  await mcp.call('edit_milestone', { id: 'Second', state: 'closed' });
  assert.deepEqual(await milestone(), ['Second', 'Soon', '2031-02-03', 'closed']);
  assert.deepEqual(namesOf(await mcp.all('list_milestones', { state: 'closed' }), 'title'), ['Second']);
  assert.equal((await mcp.call('get_milestone', { id })).description, 'Soon');
  assert.equal((await mcp.call('edit_milestone', { id, clear: ['due_on', 'description'] })).not_applied, undefined);
  assert.deepEqual(await milestone(), ['Second', '', undefined, 'closed']);
  assert.equal((await mcp.call('edit_milestone', { id, title: 'Third' })).title, 'Third');
  await mcp.call('delete_milestone', { id });
  assert.equal((await repository.api.raw('GET', `/milestones/${id}`)).status, 404);
});
