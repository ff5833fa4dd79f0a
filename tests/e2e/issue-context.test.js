// What lies around an issue: its context, templates, reactions and subscriptions, and an organisation's teams.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { createRepository, createUser, unique } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';

const FORM = `name: Bug report
about: Something broke
title: "[Bug]: "
labels: [bug, nosuch]
body:
  - { type: markdown, attributes: { value: Thank you } }
  - { type: input, id: version, attributes: { label: Version }, validations: { required: true } }
  - { type: dropdown, id: os, attributes: { label: System, options: [Linux, macOS] } }
  - { type: textarea, id: log, attributes: { label: Log, render: shell } }
  - { type: textarea, id: more, attributes: { label: Anything else } }
  - type: checkboxes
    id: terms
    attributes: { label: Terms, options: [{ label: I searched, required: true }, { label: I can help }] }
`;
let owner, visitor, repository, mcp;

const newIssue = async (fields) => (await repository.api('POST', '/issues', { title: 'An issue', ...fields })).number;

before(async () => {
  [owner, visitor] = await Promise.all([createUser(), createUser()]);
  repository = await createRepository(owner);
  repository.commit({
    '.gitea/ISSUE_TEMPLATE/bug.yaml': FORM,
    '.gitea/ISSUE_TEMPLATE/idea.md': '---\nname: Idea\nabout: A wish\n---\nWhat for?\n',
    '.github/pull_request_template.md': 'Why?\n',
  });
  repository.commit({ 'fix.c': 'int fixed;\n' }, { branch: 'fix' });
  repository.push();
  await repository.api('POST', '/labels', { name: 'bug', color: '#00aabb' });
  mcp = await connect({ env: owner.env, defaults: { repo: repository.fullName } });
});
after(() => mcp.close());

test('get_issue_context gives the conversation, attachments, dependencies, links and history', async (t) => {
  const index = await newIssue({ body: 'It crashes' });
  const [blocker, blocked] = [await newIssue(), await newIssue()];
  const depend = (from, on) =>
    repository.api('POST', `/issues/${from}/dependencies`, { owner: owner.name, repo: repository.name, index: on });
  await depend(index, blocker);
  await depend(blocked, index);
  const upload = new FormData();
  upload.set('attachment', new Blob(['Segfault']), 'crash.txt');
  await fetch(`${owner.instance.url}/api/v1/repos/${repository.fullName}/issues/${index}/assets`, {
    method: 'POST',
    headers: { authorization: `token ${owner.token}` },
    body: upload,
  });
  await visitor.api('POST', `/repos/${repository.fullName}/issues/${index}/comments`, { body: 'Here too' });
  await mcp.call('triage_issues', { changes: [{ index, add_labels: 'bug', add_assignees: 'me' }] });
  const pull = await repository.api('POST', '/pulls', {
    title: 'Mend it',
    body: `Fixes #${index}`,
    head: 'fix',
    base: 'main',
  });
  const elsewhere = await createRepository(owner);
  await elsewhere.api('POST', '/issues', { title: 'Related', body: `See ${repository.fullName}#${index}` });
  const sha = repository.commit({ 'note.txt': 'A note\n' }, { message: `Work on #${index}` });
  repository.push();
  await eventually(
    async () => (await repository.api('GET', `/issues/${index}/timeline`)).some(({ type }) => type === 'commit_ref'),
    'the push to be noticed',
  );

  const context = await mcp.call('get_issue_context', { index });
  assert.deepEqual(
    [context.body, context.attachments.map(({ name, size }) => [name, size])],
    ['It crashes', [['crash.txt', 8]]],
  );
  assert.deepEqual(
    context.comments.map(({ user, body, outsider }) => [user, body, outsider]),
    [[visitor.name, 'Here too', true]],
  );
  assert.deepEqual([context.depends_on[0].number, context.blocks[0].number], [blocker, blocked]);
  assert.deepEqual(
    context.timeline.map((each) => [
      each.event,
      each.label ?? each.assignee ?? each.sha ?? each.number,
      each.repository,
      each.closes,
    ]),
    [
      ['assigned', owner.name, undefined, undefined],
      ['labelled', 'bug', undefined, undefined],
      ['pull_request', pull.number, repository.fullName, true],
      ['issue', 1, elsewhere.fullName, undefined],
      ['commit', sha, repository.fullName, undefined],
    ],
  );
  assert.deepEqual((await mcp.call('list_issue_dependencies', { index })).blocks, context.blocks);
  assert.match(await mcp.fail('get_issue_context', { index: 999 }), /issue 999/);
  const confined = await connect({
    t,
    config: { connections: { forge: { ...owner.connection, repositories: [repository.fullName] } } },
  });
  assert.doesNotMatch(
    JSON.stringify(await confined.call('get_issue_context', { repo: repository.fullName, index })),
    new RegExp(`Related|${elsewhere.name}`),
  );
});

test('a long conversation comes in parts within the budget, each comment once', async () => {
  const index = await newIssue({ body: 'Long. '.repeat(1000) });
  const bodies = Array.from({ length: 8 }, (_, i) => `${i} ${'word '.repeat(200)}end`);
  for (const body of bodies) await repository.api('POST', `/issues/${index}/comments`, { body });
  const seen = [];
  for (let args = { index, max_bytes: 4000 }; args;) {
    const part = await mcp.call('get_issue_context', args);
    assert.ok(Buffer.byteLength(JSON.stringify(part)) <= 4000);
    assert.equal(part.body_cut, args.cursor ? undefined : true);
    seen.push(...part.comments.map(({ body }) => body));
    await repository.api('DELETE', `/issues/comments/${part.comments[0].id}`);
    args = part.next;
  }
  assert.deepEqual(seen, bodies);
});

test('templates are listed, and a form is filled in as its web page would', async () => {
  const { items, pull_request_template } = await mcp.call('list_issue_templates');
  assert.deepEqual(pull_request_template, { file_name: '.github/pull_request_template.md', content: 'Why?\n' });
  assert.deepEqual(
    items.map(({ name }) => name),
    ['Bug report', 'Idea'],
  );
  assert.deepEqual(
    items.filter(({ ref }) => ref === '' || ref === 'refs/heads/'),
    [],
  );
  assert.deepEqual(items[0].fields[0], { id: 'version', type: 'input', label: 'Version', required: true });
  assert.deepEqual(items[0].fields.at(-1).required_options, ['I searched']);

  const report = { title: 'It crashes', template: 'bug' };
  assert.match(await mcp.fail('create_issue', report), /"version".*is required.*must list "I searched"/);
  const fields = { version: 1.2, System: 'linux', log: 'make\nError 1', terms: ['I searched'] };
  assert.match(
    await mcp.fail('create_issue', { ...report, fields: { ...fields, System: 'BeOS' } }),
    /"Linux", "macOS"/,
  );
  assert.match(await mcp.fail('create_issue', { ...report, fields: { ...fields, lgo: 'x' } }), /no field "lgo"/);
  assert.match(await mcp.fail('create_issue', { ...report, template: 'nosuch' }), /bug\.yaml/);
  for (const [wrong, message] of [
    [{ terms: [true, false] }, /cannot be "true"/],
    [{ terms: { 'I searched': 'no' } }, /true or false for each/],
    [{ terms: { 'I searched': false, 'I can help': true } }, /must list "I searched"/],
    [{ os: 'macOS' }, /"os" is answered twice/],
  ])
    assert.match(await mcp.fail('create_issue', { ...report, fields: { ...fields, ...wrong } }), message);
  const terms = { 'I searched': true, 'I can help': false };
  const ticked = await mcp.call('create_issue', { ...report, fields: { ...fields, terms } });
  assert.match((await repository.api('GET', `/issues/${ticked.number}`)).body, /\[x\] I searched\n- \[ \] I can help/);
  const created = await mcp.call('create_issue', { ...report, fields });
  const issue = await repository.api('GET', `/issues/${created.number}`);
  assert.deepEqual(
    [created.not_applied, issue.title, issue.labels.map(({ name }) => name)],
    [undefined, '[Bug]: It crashes', ['bug']],
  );
  assert.equal(
    issue.body.trimEnd(),
    '### Version\n\n1.2\n\n### System\n\nLinux\n\n### Log\n\n```shell\nmake\nError 1\n```\n\n' +
      '### Anything else\n\n_No response_\n\n### Terms\n\n- [x] I searched\n- [ ] I can help',
  );
  const { number } = await mcp.call('create_issue', { title: 'A wish', template: 'Idea' });
  assert.equal((await repository.api('GET', `/issues/${number}`)).body.trim(), 'What for?');
  const unlabelled = (await mcp.all('list_issues', { unlabelled: true })).map((row) => row.number);
  assert.deepEqual([unlabelled.includes(number), unlabelled.includes(created.number)], [true, false]);
  assert.deepEqual(
    (await mcp.call('list_issue_templates', { repo: (await createRepository(owner)).fullName })).items,
    [],
  );
});

test('reactions to an issue and a comment are added, listed and taken back', async () => {
  const index = await newIssue();
  const { id } = await repository.api('POST', `/issues/${index}/comments`, { body: 'Text' });
  for (const [subject, route] of [
    [{ index }, `/issues/${index}/reactions`],
    [{ comment_id: id }, `/issues/comments/${id}/reactions`],
  ]) {
    assert.deepEqual(await mcp.all('list_reactions', subject), []);
    for (const content of ['👍', ':+1:', 'eyes']) await mcp.call('add_reaction', { ...subject, content });
    await mcp.call('remove_reaction', { ...subject, content: 'eyes' });
    assert.deepEqual(
      (await repository.api('GET', route)).map(({ content }) => content),
      ['+1'],
    );
    assert.deepEqual(await mcp.all('list_reactions', subject), [{ user: owner.name, content: '+1' }]);
  }
  assert.match(await mcp.fail('add_reaction', { index, content: 'walrus' }), /walrus/);
});

test("a subscription is switched, and one repository's notifications carry their subject's number", async () => {
  const index = await newIssue();
  for (const subscribed of [false, true]) {
    await mcp.call('set_subscription', { index, subscribed });
    assert.equal((await repository.api('GET', `/issues/${index}/subscriptions/check`)).subscribed, subscribed);
    await mcp.call('set_subscription', { subscribed });
    assert.equal((await repository.api.raw('GET', '/subscription')).status, subscribed ? 200 : 404);
  }
  const other = await createRepository(owner);
  await visitor.api('POST', `/repos/${other.fullName}/issues`, { title: 'Hello' });
  await eventually(async () => (await other.api('GET', '/notifications')).length > 0, 'a notification');
  const [{ id, ...row }, ...others] = await mcp.all('list_notifications', { repo: other.fullName, fields: ['number'] });
  assert.ok(id);
  assert.deepEqual([row, others], [{ repository: other.fullName, number: 1 }, []]);
});

test("an organisation's teams are listed, and their members by name or id", async () => {
  const [org, repo] = [unique('org'), undefined];
  await owner.api('POST', '/orgs', { username: org });
  const { id } = await owner.api('POST', `/orgs/${org}/teams`, {
    name: 'docs',
    permission: 'read',
    units: ['repo.code'],
  });
  await owner.api('PUT', `/teams/${id}/members/${visitor.name}`);
  assert.deepEqual((await mcp.all('list_teams', { repo, org })).map(({ name }) => name).sort(), ['Owners', 'docs']);
  for (const team of [{ org, team: 'Docs' }, { team: id }])
    assert.deepEqual(await mcp.all('list_team_members', { repo, ...team }), [{ login: visitor.name }]);
  assert.match(await mcp.fail('list_team_members', { repo, org, team: 'dcos' }), /no team "dcos"/);
});
