// Writes to issues, labels and milestones change what was asked and nothing else, also when they come at once.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { createRepository, createUser, forgeWith, isForgejo, plainForge } from '../support/forge.js';
import { proxyTo, replyJson } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { serveFor, startAgainst } from '../support/rpc.js';

const ROUNDS = 20;
const range = (count) => Array.from({ length: count }, (_, i) => i + 1);
let owner, helper, repository, proxy, mcp;

const newIssue = async (fields) => (await repository.api('POST', '/issues', { title: 'An issue', ...fields })).number;
const stored = (index) => repository.api('GET', `/issues/${index}`);
const assigneesOf = async (index) => ((await stored(index)).assignees ?? []).map(({ login }) => login).sort();
const session = (t, token = owner.token, repo = repository.fullName) =>
  connect({ t, env: { FORGEJO_BASE_URL: proxy.url, FORGEJO_TOKEN: token }, defaults: { repo } });

before(async () => {
  [owner, helper, proxy] = await Promise.all([createUser(), createUser(), proxyTo(plainForge)]);
  repository = await createRepository(owner, { auto_init: true });
  await repository.api('PUT', `/collaborators/${helper.name}`, { permission: 'write' });
  for (const name of ['rank/low', 'rank/high', 'spaced', 'spaced '])
    await repository.api('POST', '/labels', { name, color: '#00aabb', exclusive: name.includes('/') });
  mcp = await session();
});
after(() => mcp.close());

for (const zone of ['America/Los_Angeles', 'Pacific/Kiritimati']) {
  test(`a due date is the day that was written, on a forge in ${zone}`, async (t) => {
    const user = await createUser(await forgeWith({ time: { DEFAULT_UI_LOCATION: zone } }));
    const { api, fullName } = await createRepository(user, { auto_init: true });
    const local = await connect({ t, env: user.env, defaults: { repo: fullName } });
    await api('POST', '/contents/new.txt', { content: 'TmV3', new_branch: 'topic' });
    for (const [tool, args, route, field] of [
      ['create_issue', { title: 'One', due_date: '2027-03-10' }, '/issues/1', 'due_date'],
      ['edit_issue', { index: 1, due_date: '2027-07-10T00:00:00Z' }, '/issues/1', 'due_date'],
      ['create_pull_request', { title: 'Two', head: 'topic', due_date: '2027-12-31' }, '/pulls/2', 'due_date'],
      ['edit_pull_request', { index: 2, due_date: '2028-07-01T23:30:00-08:00' }, '/pulls/2', 'due_date'],
      ['create_milestone', { title: 'Soon', due_on: '2027-03-10' }, '/milestones/Soon', 'due_on'],
      ['edit_milestone', { id: 'Soon', due_on: '2027-08-01' }, '/milestones/Soon', 'due_on'],
    ]) {
      assert.equal((await local.call(tool, args)).not_applied, undefined, tool);
      assert.match((await api('GET', route))[field], new RegExp(`^${args[field].slice(0, 10)}T2`), tool);
    }
    assert.match((await local.call('get_issue', { index: 1 })).due_date, /^2027-07-10/);
    assert.equal((await local.call('edit_milestone', { id: 'Soon', clear: 'due_on' })).not_applied, undefined);
    assert.equal((await local.call('get_milestone', { id: 'Soon' })).due_on, undefined);
  });
}

test('an archived label stays archived through an edit', async () => {
  const { id } = await repository.api('POST', '/labels', { name: 'old', color: '#00aabb' });
  const before = await repository.api('PATCH', `/labels/${id}`, { is_archived: true });
  await mcp.call('edit_label', { id: 'old', description: 'Retired' });
  assert.deepEqual(await repository.api('GET', `/labels/${id}`), {
    ...before,
    is_archived: true,
    description: 'Retired',
  });
});

test('two labels of one exclusive scope are refused by every tool', async () => {
  const [index, labels] = [await newIssue(), ['rank/low', 'rank/high']];
  proxy.requests.length = 0;
  for (const [tool, args] of [
    ['create_issue', { title: 'New', labels }],
    ['add_labels', { index, labels }],
    ['set_labels', { index, labels }],
    ['triage_issues', { changes: [{ index, add_labels: labels }] }],
    ['create_pull_request', { title: 'New', head: 'topic', labels }],
    ['edit_pull_request', { index, labels }],
  ]) {
    assert.match(await mcp.fail(tool, args), /"rank\/low" and "rank\/high" are of one exclusive scope/, tool);
  }
  assert.ok(proxy.requests.every(({ method }) => method === 'GET'));
});

test('a label whose name ends in a space is not taken for its neighbour, and a read claims no undoing', async () => {
  assert.equal((await mcp.call('get_label', { id: 'spaced ' })).name, 'spaced ');
  assert.equal((await mcp.call('get_label', { id: ' rank/low ' })).name, 'rank/low');
  assert.doesNotMatch(await mcp.fail('list_issues', { labels: 'nosuch' }), /Nothing was changed/);
});

test('"me" can be assigned and filtered by, even with a token that cannot read its user', async (t) => {
  const narrow = await session(t, await helper.newToken(['write:issue', 'write:repository']));
  if (isForgejo(16)) {
    assert.match(await narrow.fail('list_issues', { assigned_by: 'me' }), /give your user name/);
    await narrow.call('create_issue', { title: 'My first' });
  }
  assert.equal((await narrow.call('get_user', { repo: undefined })).login, helper.name);
  const { number: index } = await narrow.call('create_issue', { title: 'Mine', assignees: 'me' });
  assert.deepEqual(await assigneesOf(index), [helper.name]);
  assert.deepEqual(
    (await narrow.call('list_issues', { assigned_by: 'me' })).items.map((row) => row.number),
    [index],
  );
  await mcp.call('edit_issue', { index, assignees: ['me'] });
  await narrow.call('add_assignees', { index, assignees: '@me' });
  assert.deepEqual(await assigneesOf(index), [helper.name, owner.name].sort());
  await mcp.call('triage_issues', { changes: [{ index, remove_assignees: 'me' }] });
  assert.deepEqual(await assigneesOf(index), [helper.name]);
});

test('"me" works with a token that is limited to one repository', async (t) => {
  await newIssue();
  const limited = await session(
    t,
    await owner.newToken(['write:issue', 'write:repository'], isForgejo(15) ? [repository] : undefined),
  );
  const { number } = await limited.call('create_issue', { title: 'Limited', assignees: 'me', labels: 'rank/low' });
  assert.deepEqual(await assigneesOf(number), [owner.name]);
  assert.ok((await limited.call('get_inbox')).items.some((item) => item.number === number));
});

test('where the OpenID route refuses a personal token, as on Forgejo 16, "me" is the author of an own issue', async (t) => {
  const forge = await serveFor(t, ({ path, query }, response) => {
    if (path.endsWith('/userinfo')) return response.writeHead(401).end('no valid authorization');
    if (path.endsWith('/user'))
      return replyJson(
        response,
        { message: 'token does not have at least one of required scope(s): [read:user]' },
        403,
      );
    return replyJson(response, query.has('created') ? [{ user: { login: 'alice' } }] : [], 200, { 'x-total-count': 0 });
  });
  await startAgainst(t, forge.url).call('list_issues', { repo: 'acme/shop', assigned_by: 'me' });
  assert.equal(forge.requests.findLast(({ path }) => path.endsWith('/issues')).query.get('assigned_by'), 'alice');
});

test('edit_issue does not publish a draft pull request by its title', async () => {
  await repository.api('POST', '/contents/draft.txt', { content: 'TmV3', new_branch: 'draft' });
  const { number: index } = await repository.api('POST', '/pulls', { title: 'WIP: Soon', head: 'draft', base: 'main' });
  assert.match(await mcp.fail('edit_issue', { index, title: 'Soon' }), /is a draft.*edit_pull_request/);
  const edits = [{ old_text: 'Text', new_text: 'More' }];
  assert.match(await mcp.fail('edit_issue', { index, title: 'Soon', edits }), /is a draft/);
  assert.equal((await stored(index)).title, 'WIP: Soon');
});

test('no issue is created where an external tracker would hide it', async () => {
  const external = await createRepository(owner);
  await external.api('PATCH', '', {
    has_issues: true,
    external_tracker: { external_tracker_url: 'https://bugs.example.test', external_tracker_style: 'numeric' },
  });
  proxy.requests.length = 0;
  assert.match(await mcp.fail('create_issue', { repo: external.fullName, title: 'Lost' }), /bugs\.example\.test/);
  assert.ok(proxy.requests.every(({ method }) => method === 'GET'));
});

test('assignees that are added at once, and edits to one text, are all kept', async () => {
  const index = await newIssue();
  const { id } = await repository.api('POST', `/issues/${index}/comments`, { body: 'Text' });
  const tick = (name) => [{ old_text: `[ ] ${name}`, new_text: `[x] ${name}` }];
  for (const round of range(ROUNDS)) {
    await repository.api('PATCH', `/issues/${index}`, { assignees: [], body: '- [ ] a\r\n- [ ] b' });
    await repository.api('PATCH', `/issues/comments/${id}`, { body: '- [ ] a\n- [ ] b' });
    await Promise.all([
      ...[owner, helper].map(({ name }) => mcp.call('add_assignees', { index, assignees: name })),
      ...['a', 'b'].map((name) => mcp.call('edit_issue', { index, edits: tick(name) })),
      ...['a', 'b'].map((name) => mcp.call('edit_issue_comment', { id, edits: tick(name) })),
    ]);
    assert.deepEqual(
      [
        await assigneesOf(index),
        (await stored(index)).body,
        (await repository.api('GET', `/issues/comments/${id}`)).body,
      ],
      [[helper.name, owner.name].sort(), '- [x] a\r\n- [x] b', '- [x] a\n- [x] b'],
      `round ${round}`,
    );
  }
  assert.match(await mcp.fail('edit_issue', { index, edits: tick('c') }), /edits\[0\].*Nothing was changed/);
  assert.match(await mcp.fail('edit_issue_comment', { id, body: 'All', edits: tick('a') }), /not both/);
});

test('a label or milestone that is created twice at once exists once', async () => {
  for (const round of range(ROUNDS)) {
    const name = `twice-${round}`;
    const results = await Promise.all(
      [1, 2].flatMap(() => [
        mcp.raw('create_label', { name, color: '#00aabb' }),
        mcp.raw('create_milestone', { title: name }),
      ]),
    );
    assert.equal(results.filter(({ content }) => /already has/.test(content[0].text)).length, 2);
  }
  for (const route of ['/labels?limit=50', '/milestones?limit=50']) {
    const rows = await repository.api('GET', route);
    assert.equal(rows.filter((row) => (row.name ?? row.title).startsWith('twice-')).length, ROUNDS);
  }
});

test('a person who is assigned while a triage runs stays assigned', async (t) => {
  // The last issue is in the second group. It is changed once the triage has read them all and begins to write.
  const indexes = [];
  for (const n of range(14)) indexes.push(await newIssue({ title: `Issue ${n}` }));
  const last = indexes.at(-1);
  t.after(() => delete proxy.intercept);
  for (const round of range(ROUNDS)) {
    const isAdding = round % 2 === 1;
    await repository.api('PATCH', `/issues/${last}`, { assignees: isAdding ? [] : [owner.name] });
    let meddling;
    proxy.intercept = async (request, response, forward) => {
      const assignees = isAdding ? [helper.name] : [helper.name, owner.name];
      if (request.method === 'PATCH') await (meddling ??= repository.api('PATCH', `/issues/${last}`, { assignees }));
      return forward();
    };
    const report = await mcp.call('triage_issues', {
      changes: indexes.map((index) =>
        index === last ? { index, [isAdding ? 'add_assignees' : 'remove_assignees']: 'me' } : { index, state: 'open' },
      ),
    });
    assert.equal(report.succeeded, indexes.length);
    assert.deepEqual(
      await assigneesOf(last),
      isAdding ? [helper.name, owner.name].sort() : [helper.name],
      `round ${round}`,
    );
  }
});

test("closing each page's issues while paging through the open ones shows each once", async () => {
  for (const n of range(40)) await newIssue({ title: `Paged ${n}` });
  const open = (await mcp.all('list_issues')).map((row) => row.number);
  const seen = [];
  for (let page = 1; page;) {
    const reply = await mcp.call('list_issues', { page, limit: 20 });
    seen.push(...reply.items.map((row) => row.number));
    await mcp.call('triage_issues', { changes: reply.items.map((row) => ({ index: row.number, state: 'closed' })) });
    page = reply.next_page;
  }
  assert.ok(open.length > 50);
  assert.deepEqual(seen, open);
});

test('a triage that is told to end says which issues were changed and which were not started', async (t) => {
  const closed = [];
  const forge = async ({ method, path }, response) => {
    if (method === 'PATCH' && closed.push(Number(path.split('/').at(-1))) === 1) rpc.child.kill('SIGTERM');
    return replyJson(response, { state: method === 'PATCH' ? 'closed' : 'open' });
  };
  const rpc = startAgainst(t, (await serveFor(t, forge)).url);
  const { results } = await rpc.call('triage_issues', {
    repo: 'acme/shop',
    changes: range(30).map((index) => ({ index, state: 'closed' })),
  });
  assert.ok(closed.length < 30);
  assert.deepEqual(
    results.map(({ ok, not_started = false }) => [ok, not_started]),
    range(30).map((index) => [closed.includes(index), !closed.includes(index)]),
  );
});

test('removing a label leaves the one whose name is its id', async () => {
  const newLabel = async (name) => (await repository.api('POST', '/labels', { name, color: '#00aabb' })).id;
  const id = await newLabel('doomed');
  const index = await newIssue({ labels: [id, await newLabel(`${id}`)] });
  proxy.requests.length = 0;
  assert.deepEqual((await mcp.call('remove_label', { index, label: 'doomed' })).removed, ['doomed']);
  assert.deepEqual(
    (await stored(index)).labels.map(({ name }) => name),
    [`${id}`],
  );
  // Only Forgejo 15 and later would take the plain id for the other label's name.
  assert.ok(proxy.requests.at(-1).path.endsWith(`/labels/0${id}`));
});

test('a title that the forge would cut short is refused, and the longest that it keeps is taken', async () => {
  const index = await newIssue();
  const longest = isForgejo() ? '題'.repeat(85) : `${'題'.repeat(127)}é`;
  const title = `${longest}a`;
  proxy.requests.length = 0;
  for (const [tool, args] of [
    ['create_issue', { title }],
    ['edit_issue', { index, title }],
    ['create_pull_request', { title, head: 'topic' }],
    ['create_release', { tag_name: 'long', name: title }],
  ]) {
    assert.match(await mcp.fail(tool, args), /would cut the title short: it keeps 255 .* has 256/, tool);
  }
  assert.ok(proxy.requests.every(({ method }) => method === 'GET'));
  assert.equal((await stored((await mcp.call('create_issue', { title: longest })).number)).title, longest);
  assert.equal((await mcp.call('create_milestone', { title })).title, title);
});

test('dependencies that are hidden, not permitted or off are called that', async (t) => {
  const [open, secret] = await Promise.all([createRepository(owner), createRepository(owner, { private: true })]);
  for (const { api } of [open, open, secret]) await api('POST', '/issues', { title: 'Done', closed: true });
  const [repo, index] = [open.fullName, 1];
  await mcp.call('add_issue_dependency', { repo, index, depends_on: `${secret.fullName}#1` });
  const reader = await session(t, helper.token, repo);
  assert.deepEqual((await reader.call('list_issue_dependencies', { index })).items, [
    { title: 'An issue that you may not read', state: 'unknown' },
  ]);
  assert.match(await reader.fail('add_issue_dependency', { index, depends_on: 2 }), /may not write/);
  assert.match(await reader.fail('list_issue_dependencies', { index: 9 }), /Not found.*issue 9/);
  await open.api('PATCH', '', { has_issues: true, internal_tracker: { enable_issue_dependencies: false } });
  assert.match(await reader.fail('list_issue_dependencies', { index }), /Dependencies between issues are off/);
  assert.match(await mcp.fail('add_issue_dependency', { repo, index, depends_on: 2 }), /dependencies are off/);
});
