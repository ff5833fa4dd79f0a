// Requests about issues, labels, releases and the wiki that the forge would answer wrongly, or obey in part.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import {
  base64,
  createRepository,
  createUser,
  git,
  isForgejo,
  plainForge,
  unique,
  writeFiles,
} from '../support/forge.js';
import { proxyTo, replyJson } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { eventually, scratch } from '../support/programs.js';
import { exchangeProblems, withoutSpecs } from '../support/specs.js';

const organization = unique('org');
const label = {};
const milestone = {};
let owner, visitor, repository, proxy, mcp;

const numbers = async (args, tool = 'list_issues') => (await mcp.all(tool, args)).map((issue) => issue.number);
const writes = () => proxy.requests.filter(({ method }) => method !== 'GET');
const labelsOf = async (index) =>
  (await repository.api('GET', `/issues/${index}/labels`)).map(({ name }) => name).sort();
const session = (t, connection, repo = repository.fullName) =>
  connect({
    t,
    config: { connections: { forge: { baseUrl: proxy.url, token: owner.token, ...connection } } },
    defaults: { repo },
  });

/** Expects an error that matches, with no write sent. */
async function refused(tool, args, pattern, client = mcp) {
  proxy.requests.length = 0;
  assert.match(await client.fail(tool, args), pattern);
  assert.deepEqual(
    writes().map(({ url }) => url),
    [],
  );
}

function intercept(t, handler) {
  proxy.intercept = handler;
  t.after(() => delete proxy.intercept);
}

before(async () => {
  [owner, visitor, proxy] = await Promise.all([createUser(), createUser(), proxyTo(plainForge)]);
  await owner.api('POST', '/orgs', { username: organization });
  repository = await createRepository(owner, { organization, auto_init: true });
  const names = {
    bug: 'bug',
    docs: 'docs',
    comma: 'a, b',
    twin: 'twin',
    otherTwin: 'twin',
    upper: 'UI',
    mixed: 'Ui',
    low: 'rank/low',
    high: 'rank/high',
  };
  for (const [key, name] of Object.entries(names))
    label[key] = (
      await repository.api('POST', '/labels', { name, color: '#00aabb', exclusive: name.includes('/') })
    ).id;
  label.inherited = (
    await owner.api('POST', `/orgs/${organization}/labels`, { name: 'inherited', color: '#00aabb' })
  ).id;
  label.digits = (await repository.api('POST', '/labels', { name: `${label.docs}`, color: '#00aabb' })).id;
  milestone.comma = (await repository.api('POST', '/milestones', { title: 'One, two' })).id;
  milestone.digits = (await repository.api('POST', '/milestones', { title: `${milestone.comma}` })).id;
  for (const fields of [
    { labels: [label.bug], milestone: milestone.comma },
    { labels: [label.bug, label.docs], milestone: milestone.digits, due_date: '2031-01-01T00:00:00Z' },
    { labels: [label.comma, label.twin], due_date: '2030-01-01T00:00:00Z' },
    { labels: [label.inherited, label.otherTwin, label.digits] },
  ]) {
    await repository.api('POST', '/issues', { title: 'An issue', ...fields });
  }
  await repository.api('POST', '/issues/3/comments', { body: 'A comment' });
  mcp = await session();
});
after(() => mcp.close());

test('label and milestone filters are exact where the forge drops or confuses them', async () => {
  for (const [filter, expected] of [
    [{ labels: ['bug', 'docs'] }, [2]],
    [{ labels: 'bug, docs' }, [2]],
    [{ labels: 'a, b' }, [3]],
    [{ labels: 'twin', limit: 1 }, [4, 3]],
    [{ labels: 'inherited', fields: ['title'] }, [4]],
    [{ labels: [label.docs] }, [4]],
    [{ labels: [`#${label.docs}`] }, [2]],
    [{ milestones: 'One, two' }, [1]],
    [{ milestones: [`${milestone.comma}`] }, [2]],
  ]) {
    assert.deepEqual(await numbers(filter), expected, JSON.stringify(filter));
  }
  const search = { repo: undefined, owner: organization };
  assert.deepEqual(await numbers({ ...search, labels: ['bug', 'docs'] }, 'search_issues'), [2]);
  assert.deepEqual(await numbers({ ...search, labels: ['a, b'] }, 'search_issues'), [3]);
  await refused('search_issues', { ...search, labels: ['bgu'] }, /Did you mean "bug"/);
  await refused('search_issues', { ...search, state: 'closed', labels: [unique('nosuch')] }, /label spelt "nosuch/);
  assert.deepEqual(await numbers({ ...search, state: 'closed', labels: ['bug'] }, 'search_issues'), []);
  assert.deepEqual(await numbers({ ...search, labels: ['bug', 'rank/low'] }, 'search_issues'), []);
  assert.deepEqual(await numbers({ created_by: 'me' }), [4, 3, 2, 1]);
});

test('a closed milestone is listed only when asked for', async () => {
  const { id } = await repository.api('POST', '/milestones', { title: 'Past', state: 'closed' });
  const lists = async (args) => (await mcp.all('list_milestones', args)).some((each) => each.id === id);
  assert.deepEqual([await lists({}), await lists({ state: 'closed' })], [false, true]);
});

test('issues are sorted across pages, by Forgejo or here for Gitea', async () => {
  assert.deepEqual(await numbers({ sort: 'oldest', limit: 3 }), [1, 2, 3, 4]);
  assert.deepEqual(await numbers({ sort: 'nearduedate' }), [3, 2, 1, 4]);
  assert.deepEqual(await numbers({ sort: 'farduedate' }), [2, 3, 4, 1]);
  assert.deepEqual(await numbers({ sort: 'mostcomment' }), [3, 4, 2, 1]);
  assert.deepEqual((await mcp.call('list_issues', { sort: 'oldest', labels: 'bug', fields: 'state' })).items[0], {
    number: 1,
    state: 'open',
  });
});

test('a list too long to sort here is refused, unless the forge sorts it', async (t) => {
  const rows = Array.from({ length: 50 }, (_, i) => ({ number: i + 1 }));
  intercept(t, (request, response, forward) =>
    request.path.endsWith('/issues') ? replyJson(response, rows, 200, { 'x-total-count': 5000 }) : forward(),
  );
  if (isForgejo()) assert.equal((await mcp.call('list_issues', { sort: 'oldest' })).total_count, 5000);
  else await refused('list_issues', { sort: 'oldest' }, /cannot sort issues/);
});

test('Forgejo is left to sort, and gets its own form of a cleared due date', { skip: withoutSpecs }, async (t) => {
  intercept(t, (request, response, forward) =>
    request.path.endsWith('/version') ? replyJson(response, { version: '11.0.3+gitea-1.22.0' }) : forward(),
  );
  const forgejo = await session(t);
  const { id } = await repository.api('POST', '/milestones', { title: 'Dated' });
  await forgejo.call('list_issues', { sort: 'oldest', type: 'all' });
  const listing = proxy.requests.findLast(({ path }) => path.endsWith('/issues'));
  await forgejo.call('edit_milestone', { id: `#${id}`, clear: 'due_on' });
  const edit = proxy.requests.at(-1);
  assert.equal(listing.query.get('sort'), 'oldest');
  assert.deepEqual(edit.json, { due_on: '9999-12-31T00:00:00Z' });
  assert.deepEqual(
    [listing, edit].flatMap((request) => exchangeProblems('forgejo-11.0.3', request)),
    [],
  );
});

test('an unknown or ambiguous name is an error, and nothing is written', async () => {
  const labels = ['docs', 'bgu'];
  for (const [tool, args] of [
    ['list_issues', { labels }],
    ['create_issue', { title: 'New', labels }],
    ['add_labels', { index: 1, labels }],
    ['set_labels', { index: 1, labels }],
    ['remove_label', { index: 1, label: 'bgu' }],
    [
      'triage_issues',
      {
        changes: [
          { index: 1, state: 'closed' },
          { index: 2, add_labels: labels },
        ],
      },
    ],
  ]) {
    await refused(tool, args, /no label "bgu"\. Did you mean "bug"/);
  }
  await refused('add_labels', { index: 1, labels: 'twin' }, new RegExp(`"#${label.twin}".*"#${label.otherTwin}"`));
  await refused('add_labels', { index: 1, labels: 'ui' }, /"UI".*"Ui"/);
  await refused('list_issues', { labels: [label.twin] }, /cannot tell them apart/);
  await refused('edit_label', { id: 'inherited', name: 'mine' }, /belongs to the organisation/);
  await refused('create_label', { name: 'bug', color: '#000000' }, /already has/);
  await refused('create_milestone', { title: 'one, two' }, /already has/);
  await refused('delete_milestone', { id: milestone.comma }, /more than one milestone/);
  await refused('list_issues', { milestones: 'One two' }, /Did you mean "One, two"/);
  for (const filter of ['created_by', 'assigned_by', 'mentioned_by'])
    await refused('list_issues', { [filter]: 'no-such-user' }, /user does not exist.*no-such-user/);
  await refused(
    'edit_issue',
    { index: 1, title: 'Half done', assignees: [`${owner.name}x`] },
    new RegExp(`Did you mean "${owner.name}"`),
  );
});

test('a user who cannot see a private repository is not assigned in it', async () => {
  const secret = await createRepository(owner, { private: true });
  await secret.api('POST', '/issues', { title: 'Secret', assignees: [owner.name] });
  await refused(
    'edit_issue',
    { repo: secret.fullName, index: 1, assignees: [visitor.name] },
    /not a user who can be assigned/,
  );
  assert.deepEqual((await mcp.call('add_assignees', { index: 1, assignees: [visitor.name] })).assignees, [
    visitor.name,
  ]);
});

test('an assignee that the forge refuses costs no other assignee or field, whatever the token can look up', async (t) => {
  const secret = await createRepository(owner, { private: true });
  await secret.api('POST', '/issues', { title: 'Kept', assignees: [owner.name] });
  await refused('edit_issue', { index: 2, title: 'Lost', assignees: organization }, /is an organisation/);
  const narrow = await session(t, { token: await owner.newToken(['write:issue']) }, secret.fullName);
  await refused(
    'edit_issue',
    { index: 1, title: 'Lost', assignees: 'no-such-user' },
    /not a user who can be assigned/,
    narrow,
  );
  for (const assignees of [visitor.name, organization]) {
    assert.match(await narrow.fail('edit_issue', { index: 1, title: 'Lost', assignees }), /nobody was unassigned/);
    const issue = await secret.api('GET', '/issues/1');
    assert.deepEqual([issue.title, issue.assignees.map(({ login }) => login)], ['Kept', [owner.name]]);
  }
  await narrow.call('edit_issue', { repo: repository.fullName, index: 2, assignees: owner.name });
  await narrow.call('edit_issue', { repo: repository.fullName, index: 2, assignees: visitor.name });
  assert.deepEqual(
    (await repository.api('GET', '/issues/2')).assignees.map(({ login }) => login),
    [visitor.name],
  );
});

test('a missing issue is named where the forge answers with a blank 500', async () => {
  await refused('list_issue_comments', { index: 999 }, /Not found.*issue 999/);
  for (const [tool, args] of [
    ['create_issue_comment', { body: 'Text' }],
    ['add_labels', { labels: 'bug' }],
    ['set_labels', { labels: 'bug' }],
    ['edit_issue', { title: 'New' }],
    ['add_tracked_time', { seconds: 1 }],
  ]) {
    assert.match(await mcp.fail(tool, { index: 999, ...args }), /Not found.*issue 999/, tool);
  }
});

test("an argument that does an excluded tool's work is refused", async (t) => {
  const env = { FORGEJO_BASE_URL: proxy.url, FORGEJO_TOKEN: owner.token };
  const limited = await connect({
    t,
    env,
    args: ['--exclude-tools', 'create_pull_request,create_issue_comment'],
    defaults: { repo: repository.fullName },
  });
  const commit = { message: 'Add', files: [{ path: 'a', content: 'a' }], new_branch: 'a' };
  await refused(
    'commit_changes',
    { ...commit, pr_title: 'Add' },
    /"pr_title" does the work of create_pull_request, and the operator has excluded it/,
    limited,
  );
  await refused(
    'triage_issues',
    { changes: [{ index: 1, comment: 'Text' }] },
    /"comment" does the work of create_issue_comment/,
    limited,
  );
  assert.equal((await limited.call('commit_changes', { ...commit, dry_run: true })).dry_run, true);
});

test('placeholders alone, an overlong title and a misspelt repository are errors', async () => {
  await refused('edit_issue', { index: 1, body: '', assignees: [] }, /nothing to change/);
  await refused('set_labels', { index: 1, labels: [] }, /nothing to change/);
  await refused('set_labels', { index: 1, labels: 'bug,'.repeat(101) }, /100 labels at most/);
  await refused('create_issue', { title: 'x'.repeat(256) }, /at most 255 characters/);
  for (const [tool, args] of [
    ['list_issues', {}],
    ['list_issues', { labels: 'bug' }],
    ['get_issue', { index: 1 }],
    ['list_wiki_pages', {}],
    ['get_wiki_page', { title: 'Home' }],
  ]) {
    await refused(tool, { ...args, repo: `${organization}/misspelt` }, /The repository \S+misspelt was not found/);
  }
});

test("the organisation's labels are listed, and a failure to read them is not taken for their absence", async (t) => {
  assert.equal((await mcp.all('list_labels')).find(({ name }) => name === 'inherited').organization, organization);
  const narrow = await session(t, { token: await owner.newToken(['write:issue']) });
  assert.equal((await narrow.call('list_issues', { labels: 'bug' })).count, 2);
  assert.match((await narrow.call('list_labels')).incomplete, /read:organization/);
  await refused('create_issue', { title: 'New', labels: 'inherited' }, /read:organization/, narrow);
  intercept(t, (request, response, forward) =>
    request.path.includes('/orgs/') ? replyJson(response, {}, 500) : forward(),
  );
  await refused('add_labels', { index: 1, labels: 'inherited' }, /HTTP 500/);
});

test('what the forge did not apply is named', async (t) => {
  const outsider = await session(t, { token: visitor.token });
  const { number: index, not_applied } = await outsider.call('create_issue', {
    title: 'Mine',
    labels: ['bug'],
    assignees: [owner.name],
  });
  assert.deepEqual(not_applied, { labels: ['bug'], assignees: [owner.name] });
  const { results } = await outsider.call('triage_issues', {
    changes: [{ index, milestone: 'One, two', state: 'closed' }],
  });
  assert.deepEqual(results, [{ index, ok: false, applied: ['state'], not_applied: { milestone: 'One, two' } }]);
  assert.deepEqual((await outsider.call('add_assignees', { index, assignees: owner.name })).not_applied, {
    assignees: [owner.name],
  });
  const denied = JSON.parse(
    await outsider.fail('triage_issues', { changes: [1, 2].map((each) => ({ index: each, add_labels: 'UI' })) }),
  );
  assert.match(denied.results[0].error, /403/);
  assert.equal(denied.results[1].same_error_as, 1);
});

test('triage_issues checks everything first, and goes on past one that fails', async () => {
  const first = { index: 1, add_labels: 'UI' };
  await refused('triage_issues', { changes: [first, { index: 999, state: 'closed' }] }, /issue 999/);
  await refused('triage_issues', { changes: [first, first] }, /listed twice/);
  await refused('triage_issues', { changes: [first, { index: 2, comment: '' }] }, /asks for nothing/);
  await refused('triage_issues', { changes: [{ ...first, remove_labels: 'UI' }] }, /both added to and removed/);
  await refused('triage_issues', { changes: [first, { index: 2, remove_assignees: 'no-such-user' }] }, /no-such-user/);
  await repository.api('POST', '/issues/1/dependencies', { owner: organization, repo: repository.name, index: 2 });
  const { results } = await mcp.call('triage_issues', {
    changes: [
      { ...first, milestone: 'One, two', state: 'closed', comment: 'Closing' },
      { index: 4, remove_labels: ['twin', 'bug'] },
    ],
  });
  assert.match(results[0].error, /open dependencies/);
  assert.deepEqual([results[0].applied, results[1]], [['add_labels', 'milestone'], { index: 4, ok: true }]);
  assert.deepEqual(await repository.api('GET', '/issues/1/comments'), []);
  assert.deepEqual(await labelsOf(4), [`${label.docs}`, 'inherited']);
  assert.match(
    await mcp.fail('edit_issue', { index: 1, title: 'Changed', state: 'closed' }),
    /open dependencies.*may have changed/,
  );
  assert.equal((await repository.api('GET', '/issues/1')).title, 'Changed');
});

test('70 comments, and 120 labels with limit 100, come exactly once', async () => {
  const full = await createRepository(owner);
  const names = Array.from({ length: 120 }, (_, i) => `Text ${100 + i}`);
  await full.api('POST', '/issues', { title: 'Busy' });
  for (const name of names) await full.api('POST', '/labels', { name, color: '#00aabb' });
  for (const body of names.slice(0, 70)) await full.api('POST', '/issues/1/comments', { body });
  const repo = full.fullName;
  assert.deepEqual(
    (await mcp.all('list_labels', { repo, limit: 100 })).map(({ name }) => name),
    names,
  );
  assert.deepEqual(
    (await mcp.all('list_issue_comments', { repo, index: 1 })).map(({ body }) => body),
    names.slice(0, 70),
  );
  assert.deepEqual((await mcp.call('add_labels', { repo, index: 1, labels: names.at(-1) })).labels, [names.at(-1)]);
});

test('an event is not passed off as an edited or deleted comment', async () => {
  const { id } = (await repository.api('GET', '/issues/1/timeline')).find(({ type }) => type === 'label');
  await refused('delete_issue_comment', { id }, /not a comment/);
  assert.match(await mcp.fail('edit_issue_comment', { id, body: 'Text' }), /not a comment/);
});

test('50 issues are listed in 10 KB, and listed and labelled in two calls and 15 KB', async (t) => {
  const busy = await createRepository(owner);
  const [bug] = await Promise.all(
    ['bug', 'triaged'].map((name) => busy.api('POST', '/labels', { name, color: '#00aabb' })),
  );
  for (let n = 1; n <= 50; n++)
    await busy.api('POST', '/issues', {
      title: `The parser crashes on nested input of kind ${n}`,
      body: 'Details. '.repeat(100),
      labels: [bug.id],
    });
  const listing = { repo: busy.fullName, limit: 50 };
  const page = await mcp.call('list_issues', listing);
  const triage = {
    repo: busy.fullName,
    changes: page.items.map(({ number }) => ({ index: number, add_labels: ['triaged'] })),
  };
  proxy.requests.length = 0;
  const report = await mcp.call('triage_issues', triage);
  const bytes = (...values) => Buffer.byteLength(values.map((value) => JSON.stringify(value)).join(''));
  t.diagnostic(
    `page ${bytes(page)} bytes; both calls with their arguments ${bytes(listing, page, triage, report)} bytes`,
  );
  assert.ok(bytes(page) <= 10000 && bytes(listing, page, triage, report) <= 15000);
  assert.equal(proxy.requests.filter(({ path }) => path.endsWith(`${busy.name}/labels`)).length, 1);
  assert.equal((await busy.api('GET', '/issues?labels=triaged&limit=50')).length, 50);
});

test('a pull request says that it is one, and a release does not ignore its target', async () => {
  await repository.api('POST', '/tags', { tag_name: 'v1', target: 'main' });
  await repository.api('POST', '/contents/new.txt', { content: base64('New'), new_branch: 'topic' });
  const { number: index } = await repository.api('POST', '/pulls', { title: 'A change', head: 'topic', base: 'main' });
  assert.deepEqual((await mcp.call('get_issue', { index })).pull_request, { merged: false });
  assert.deepEqual(await numbers({ type: 'pulls' }), [index]);
  assert.deepEqual(await numbers({ type: 'all' }), [index, ...(await numbers({}))]);
  await refused('create_release', { tag_name: 'v1', target_commitish: 'topic' }, /"v1" is already at/);
  await mcp.call('create_release', { tag_name: 'v1' });
  assert.match(await mcp.fail('create_release', { tag_name: 'v1' }), /"v1" already has a release/);
  await refused('create_release', { tag_name: 'v2', name: 'x'.repeat(256) }, /at most 255 characters/);
  await refused('create_tag', { tag_name: 'v2', target: 'nosuch' }, /nosuch/);
  for (const tool of ['create_tag', 'create_release']) await refused(tool, { tag_name: 'v 2' }, /that git allows/);
});

test('wiki pages are found by any title, read whole in parts, and never overwritten by a rename', async () => {
  const long = Array.from({ length: 3000 }, (_, i) => `Line ${i} of a long "é" page\n`).join('');
  const titles = ['Q? 100% é+x {y}', 'a/b c', 'notes.md'];
  for (const title of titles)
    await mcp.call('create_wiki_page', { title, content: title === 'notes.md' ? long : title });
  for (const title of titles.slice(0, 2)) {
    proxy.requests.length = 0;
    assert.equal((await mcp.read('get_wiki_page', { title })).text, title);
    // A title with a slash could also be a path, in two spellings.
    assert.equal(proxy.requests.length, title.includes('/') ? 3 : 1);
  }
  let rebuilt = '';
  for (let args = { title: 'NOTES.md' }; args;) {
    const { header, text } = await mcp.read('get_wiki_page', args);
    assert.ok(Buffer.byteLength(text) <= 32000);
    rebuilt += text;
    args = header.next;
  }
  assert.equal(rebuilt, long);
  await refused('edit_wiki_page', { title: 'a/b c', new_title: 'notes.md' }, /would overwrite/);
  await refused('edit_wiki_page', { title: 'nots.md', content: 'Text' }, /Did you mean "notes.md"/);
  await refused('get_wiki_page', { title: '../../issues' }, /must be a title/);

  const folder = scratch();
  const authorized = ['-c', `http.extraHeader=Authorization: token ${owner.token}`];
  git(folder, ...authorized, 'clone', '-q', `${plainForge.url}/${repository.fullName}.wiki.git`, '.');
  writeFiles(folder, { 'Pushed pagé.md': 'Pushed', 'Blank.md': '', 'picture.png': 'No page' });
  git(folder, 'add', '-A');
  git(folder, 'commit', '-q', '-m', 'Add pages');
  git(folder, ...authorized, 'push', '-q');
  assert.equal((await mcp.read('get_wiki_page', { title: 'Pushed pagé' })).text, 'Pushed');
  await refused('create_wiki_page', { title: 'Pushed pagé', content: 'Twin' }, /already has a page/);
  await refused('edit_wiki_page', { title: 'a/b c', new_title: 'Pushed pagé' }, /already has a page/);
  await mcp.call('edit_wiki_page', { title: 'Pushed pagé', content: 'Edited' });
  assert.equal((await mcp.read('get_wiki_page', { title: 'Pushed pagé' })).text, 'Edited');
  assert.equal((await repository.api('GET', '/wiki/pages')).length, 5);
  assert.equal((await mcp.call('list_wiki_pages')).total_count, 5);
  assert.equal((await mcp.all('list_wiki_pages', { limit: 2 })).length, 5);
  await refused('edit_wiki_page', { title: 'Blank', new_title: 'Void' }, /could lose its text/);

  await repository.api('PATCH', '', { has_wiki: false });
  await refused('list_wiki_pages', {}, /wiki is off/);
});

test('"repositories" holds in lists, searches, forks, dependencies and notifications', async (t) => {
  const user = await createUser();
  const [inside, outside] = [await createRepository(user), await createRepository(user)];
  for (const each of [inside, outside]) await visitor.api('POST', `/repos/${each.fullName}/issues`, { title: 'Hello' });
  await inside.api('POST', '/issues/1/dependencies', { owner: user.name, repo: outside.name, index: 1 });
  const unread = () => user.api('GET', '/notifications');
  await eventually(async () => (await unread()).length === 2, 'two notifications');
  const confined = await session(t, { token: user.token, repositories: [inside.fullName] });
  for (const [tool, args] of [
    ['list_repositories', {}],
    ['search_repositories', { q: `${user.name}/repo` }],
    ['search_issues', { owner: user.name }],
    ['list_notifications', {}],
  ]) {
    const rows = await confined.all(tool, { ...args, repo: undefined });
    assert.deepEqual(
      rows.map((row) => row.full_name ?? row.repository),
      [inside.fullName],
      tool,
    );
  }
  const repo = inside.fullName;
  const blockers = await confined.call('list_issue_dependencies', { repo, index: 1 });
  assert.deepEqual(blockers.items, []);
  assert.match(blockers.withheld, /also depends on issues outside/);
  await refused(
    'remove_issue_dependency',
    { repo, index: 1, depends_on: `${outside.fullName}#1` },
    /outside those/,
    confined,
  );
  for (const target of [{ name: 'copy' }, { organization }])
    await refused('fork_repository', { repo, ...target }, /outside those/, confined);
  const { id } = (await unread()).find((thread) => thread.repository.full_name === outside.fullName);
  await refused('mark_notifications_read', { repo: undefined, id }, /outside the repositories/, confined);
  await confined.call('mark_notifications_read', { repo: undefined, all: true });
  assert.deepEqual(
    (await unread()).map((thread) => thread.id),
    [id],
  );
});
