import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { createRepository, createUser, isForgejo, secureForge, unique } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';

const numbered = (count) => Array.from({ length: count }, (_, i) => `line ${i + 1};\n`).join('');
const numbers = (rows) => rows.map((row) => row.number);
let author, reviewer, repo, mcp, commits;

before(async () => {
  [author, reviewer] = await Promise.all([createUser(secureForge), createUser(secureForge)]);
  const organization = unique('org');
  await author.api('POST', '/orgs', { username: organization });
  repo = await createRepository(author, { organization });
  repo.commit({ 'a.txt': numbered(40), 'old name.txt': 'moved\n'.repeat(9), 'gone.txt': 'goodbye\n' });
  commits = [
    repo.commit(
      { 'a.txt': numbered(40).replace('line 20;', 'twenty;\nsame\nsame') },
      { branch: 'topic', message: 'Spell twenty\n\nAt length.' },
    ),
    repo.commit(
      { 'old name.txt': null, 'né.txt': 'moved\n'.repeat(9), 'gone.txt': null },
      { branch: 'topic', message: 'Tidy' },
    ),
  ];
  for (const branch of ['second', 'third']) repo.commit({ [branch]: 'x\n' }, { branch });
  repo.push();
  const team = await author.api('POST', `/orgs/${organization}/teams`, {
    name: 'readers',
    permission: 'read',
    includes_all_repositories: true,
    units: ['repo.code', 'repo.pulls'],
  });
  await author.api('PUT', `/teams/${team.id}/members/${reviewer.name}`);
  for (const name of ['bug', 'docs']) await repo.api('POST', '/labels', { name, color: '#ff0000' });
  await repo.api('POST', '/milestones', { title: 'v1' });
  await eventually(
    async () => (await repo.api('GET', '/branches'))?.length === 4 && !(await repo.api('GET', '')).empty,
    'the push to be seen',
  );
  const connections = { author: author.connection, reviewer: reviewer.connection };
  mcp = await connect({ config: { connections }, defaults: { repo: repo.fullName } });
});
after(() => mcp.close());

test('create_pull_request opens one against the default branch, with everything given by name', async () => {
  const args = {
    title: 'Topic',
    head: 'topic',
    body: 'Why',
    labels: ['Bug', 'docs'],
    milestone: 'v1',
    assignees: [author.name],
    due_date: '2031-02-03',
  };
  const created = await mcp.call('create_pull_request', args);
  const pull = await repo.api('GET', '/pulls/1');
  assert.deepEqual(created, { number: 1, html_url: pull.html_url });
  assert.deepEqual(
    [
      pull.title,
      pull.body,
      pull.base.ref,
      pull.labels.map((label) => label.name),
      pull.milestone.title,
      pull.assignee.login,
      pull.due_date.slice(0, 10),
    ],
    ['Topic', 'Why', 'main', ['bug', 'docs'], 'v1', author.name, '2031-02-03'],
  );
  await mcp.call('create_pull_request', { title: 'Second', head: 'second', draft: true, labels: 'docs' });
  assert.equal((await repo.api('GET', '/pulls/2')).draft, true);
});

test('a head branch that does not exist is named', async () => {
  assert.match(await mcp.fail('create_pull_request', { title: 'T', head: 'nosuch' }), /head branch "nosuch"/);
});

test('a write names what was wrong, or what was not applied', async () => {
  assert.match(await mcp.fail('create_pull_request', { title: 'T', head: 'topic' }), /Pull request 1 is already open/);
  assert.match(await mcp.fail('create_pull_request', { title: 'T', head: 'third', labels: ['bgu'] }), /"bug"/);
  await mcp.call('create_pull_request', { connection: 'reviewer', title: 'Third', head: 'third' });
  const edited = await mcp.call('edit_pull_request', { connection: 'reviewer', index: 3, labels: ['bug'] });
  assert.deepEqual([edited.not_applied, (await repo.api('GET', '/pulls/3')).labels], [{ labels: ['bug'] }, []]);
});

test('a pull request, its files and its commits are read', async () => {
  const pull = await mcp.call('get_pull_request', { index: '#1' });
  assert.deepEqual(
    [pull.head, pull.base, pull.head_sha, pull.body, pull.user, pull.changed_files],
    ['topic', 'main', commits[1], 'Why', author.name, 3],
  );
  assert.deepEqual(await mcp.all('get_pull_request_files', { index: 1, limit: 2 }), [
    { filename: 'a.txt', status: 'modified', additions: 3, deletions: 1 },
    { filename: 'gone.txt', status: 'deleted', deletions: 1 },
    { filename: 'né.txt', previous_filename: 'old name.txt', status: 'renamed' },
  ]);
  const listed = await mcp.all('list_pull_request_commits', { index: 1, limit: 1 });
  assert.deepEqual(
    listed.map(({ sha, message }) => [sha, message]),
    [
      [commits[1], 'Tidy'],
      [commits[0], 'Spell twenty'],
    ],
  );
  assert.match(await mcp.fail('get_pull_request', { index: 99 }), /pull request 99/);
  assert.match(await mcp.fail('list_pull_requests', { repo: `${repo.fullName}x` }), /repository .* was not found/);
});

test('list_pull_requests applies every filter', async () => {
  const list = async (args) => numbers(await mcp.all('list_pull_requests', args));
  assert.deepEqual(await list({ limit: 2 }), [3, 2, 1]);
  assert.deepEqual(await list({ sort: 'oldest' }), [1, 2, 3]);
  assert.deepEqual(await list({ labels: ['docs'] }), [2, 1]);
  assert.deepEqual(await list({ labels: ['docs', 'bug'], fields: ['title'] }), [1]);
  assert.deepEqual(await list({ milestone: 'v1' }), [1]);
  assert.deepEqual(await list({ base: 'main', sort: 'oldest' }), [1, 2, 3]);
  assert.deepEqual(await list({ base: 'topic' }), []);
  assert.deepEqual((await list({ since: '2020-01-01' })).sort(), [1, 2, 3]);
  assert.deepEqual(await list({ since: '2100-01-01' }), []);
  assert.deepEqual(await list({ poster: 'me' }), [2, 1]);
  assert.deepEqual(await list({ poster: reviewer.name }), [3]);
  const twin = await author.api('POST', `/orgs/${repo.fullName.split('/')[0]}/labels`, {
    name: 'docs',
    color: '#00ff00',
  });
  await repo.api('POST', '/issues/3/labels', { labels: [twin.id] });
  assert.deepEqual(await list({ labels: ['docs'] }), [3, 2, 1]);
  assert.match(await mcp.fail('list_pull_requests', { labels: ['bgu'] }), /"bug"/);
  assert.match(await mcp.fail('list_pull_requests', { poster: 'no-such-user' }), /no-such-user/);
});

test('request_pull_request_reviewers asks users and teams', async () => {
  const reply = await mcp.call('request_pull_request_reviewers', {
    index: 2,
    reviewers: [reviewer.name],
    team_reviewers: ['readers'],
  });
  assert.equal(reply.not_applied, undefined);
  const pull = await repo.api('GET', '/pulls/2');
  assert.deepEqual(
    [pull.requested_reviewers[0].login, pull.requested_reviewers_teams[0].name],
    [reviewer.name, 'readers'],
  );
  assert.match(await mcp.fail('request_pull_request_reviewers', { index: 2, reviewers: [] }), /nothing to change/i);
  assert.match(
    await mcp.fail('request_pull_request_reviewers', { index: 2, reviewers: ['no-such-user'] }),
    /no-such-user/,
  );
});

test('edit_pull_request changes only what is given, and erases only through clear', async () => {
  const edit = async (args) => {
    assert.equal((await mcp.call('edit_pull_request', args)).not_applied, undefined);
    return repo.api('GET', `/pulls/${args.index}`);
  };
  let pull = await edit({ index: 1, title: 'Renamed', body: '', assignees: [], labels: [], milestone: 0 });
  assert.deepEqual(
    [pull.title, pull.body, pull.assignees.length, pull.labels.length, pull.milestone.title],
    ['Renamed', 'Why', 1, 2, 'v1'],
  );
  assert.match(await mcp.fail('edit_pull_request', { index: 1, title: 'Half', base: 'nosuch' }), /branch "nosuch"/);
  pull = await edit({ index: 1, clear: ['body', 'assignees', 'labels', 'milestone', 'due_date'] });
  assert.deepEqual(
    [pull.title, pull.body, pull.assignees ?? [], pull.labels, pull.milestone, pull.due_date],
    ['Renamed', '', [], [], null, null],
  );
  pull = await edit({ index: 2, base: 'third', labels: ['bug'], milestone: 'v1' });
  assert.deepEqual(
    [pull.base.ref, pull.labels.map((label) => label.name), pull.milestone.title],
    ['third', ['bug'], 'v1'],
  );
  assert.equal((await edit({ index: 2, state: 'closed' })).state, 'closed');
  assert.equal((await mcp.call('get_pull_request', { index: 2 })).state, 'closed');
  assert.deepEqual(await mcp.all('list_pull_requests', { state: 'merged' }), []);
});

const review = (args) => ({ connection: 'reviewer', index: 1, event: 'COMMENT', ...args });

test('a review with any comment that is not on the diff posts nothing', async () => {
  assert.match(await mcp.fail('create_pull_request_review', review({ event: 'APPROVE' })), /Did you mean "APPROVED"/);
  const comments = [
    { path: 'a.txt', new_position: 20 },
    { path: 'nosuch.go', new_position: 99999 },
    { path: 'a.txt', new_position: 2 },
    { path: 'a.txt', quote: 'same' },
    { path: 'a.txt', quote: 'line 2;' },
    { path: 'a.txt', quote: 'twenty', new_position: 21 },
    { path: 'old name.txt', new_position: 1 },
    { path: 'a.txt' },
  ].map((comment) => ({ ...comment, body: 'Hm' }));
  const problems = (await mcp.fail('create_pull_request_review', review({ comments }))).split('\n');
  const expected = [
    /Nothing was posted/,
    /\[1\].*does not change/,
    /\[2\].*17-25/,
    /\[3\].*21-22/,
    /\[4\].*not in/,
    /\[5\].*new_position 20/,
    /\[6\].*né\.txt/,
    /\[7\].*give quote/,
  ];
  assert.equal(problems.length, expected.length);
  expected.forEach((pattern, i) => assert.match(problems[i], pattern));
  assert.match(
    await mcp.fail('create_pull_request_review', review({ commit_id: commits[0], comments: [comments[0]] })),
    /newer commits/,
  );
  assert.match(await mcp.fail('create_pull_request_review', review({ index: 2, event: 'APPROVED' })), /closed/);
  assert.match(
    await mcp.fail('create_pull_request_review', { index: 1, event: 'APPROVED', comments: [comments[0]] }),
    /own pull/,
  );
  assert.deepEqual(await reviewer.api('GET', `/repos/${repo.fullName}/pulls/1/reviews`), []);
  assert.deepEqual(await repo.api('GET', '/pulls/1/reviews'), []);
});

test('inline comments land on the lines that were quoted or numbered', async () => {
  const cases = [
    [{ path: 'a.txt', quote: '  twenty ' }, 20, 0],
    [{ path: 'a.txt', quote: '+twenty;\n+same' }, 21, 0],
    [{ path: 'a.txt', quote: 'same', new_position: 22 }, 22, 0],
    [{ path: 'a.txt', quote: 'line 20;' }, 0, 20],
    [{ path: './a.txt', new_position: 18, old_position: 17 }, 18, 0],
    [{ path: 'gone.txt', old_position: 1 }, 0, 1],
  ];
  const comments = cases.map(([comment], i) => ({ ...comment, body: `Note ${i}` }));
  const reply = await mcp.call(
    'create_pull_request_review',
    review({ event: 'request_changes', body: 'Please', commit_id: commits[1].slice(0, 7), comments }),
  );
  assert.deepEqual(
    [reply.state, reply.comments_count, reply.not_applied],
    ['REQUEST_CHANGES', cases.length, undefined],
  );
  const posted = (await repo.api('GET', `/pulls/1/reviews/${reply.id}/comments`)).sort((a, b) => a.id - b.id);
  assert.deepEqual(
    posted.map((each) => [each.position, each.original_position]),
    cases.map(([, ...lines]) => lines),
  );

  const approval = await mcp.call(
    'create_pull_request_review',
    review({ event: 'APPROVED', comments: [{ ...comments[0], body: 'Fine' }] }),
  );
  const reviews = await mcp.all('list_pull_request_reviews', { index: 1, limit: 1 });
  assert.deepEqual(
    reviews.map(({ user, state }) => [user, state]),
    [
      [reviewer.name, 'REQUEST_CHANGES'],
      [reviewer.name, 'APPROVED'],
    ],
  );
  const bodies = async (args) =>
    (await mcp.all('list_review_comments', { index: 1, limit: 3, ...args })).map(({ body }) => body);
  assert.deepEqual(await bodies(), [...comments.map(({ body }) => body), 'Fine']);
  assert.deepEqual(await bodies({ review_id: approval.id }), ['Fine']);
});

test('a comment on a line that the pull request only moved is reported where that line is now', async () => {
  const comments = [{ path: 'a.txt', quote: 'line 21;', body: 'Moved' }];
  const { id } = await mcp.call('create_pull_request_review', review({ event: 'COMMENT', comments }));
  const [posted] = await repo.api('GET', `/pulls/1/reviews/${id}/comments`);
  // From 15 on, Forgejo keeps the number that the line had in the commit that last changed it.
  assert.deepEqual(
    [posted.position, posted.original_position, posted.diff_hunk.trimEnd().split('\n').at(-1)],
    [isForgejo(15) ? 21 : 23, 0, ' line 21;'],
  );
  const listed = await mcp.all('list_review_comments', { index: 1, review_id: id });
  assert.deepEqual(
    listed.map(({ position }) => position),
    [23],
  );
});

test("a review does not publish its user's pending comments", async () => {
  await repo.api('POST', '/pulls/3/reviews', {
    event: 'PENDING',
    body: 'Draft',
    comments: [{ path: 'third', new_position: 1, body: 'Private' }],
  });
  assert.match(
    await mcp.fail('create_pull_request_review', { index: 3, event: 'COMMENT', body: 'Hello' }),
    /pending review/,
  );
  assert.deepEqual(
    (await repo.api('GET', '/pulls/3/reviews')).map(({ state }) => state),
    ['PENDING'],
  );
});

test('discard_pending_review deletes only the unsubmitted review', async () => {
  await mcp.call('create_pull_request_review', review({ index: 3, body: 'Submitted' }));
  assert.equal((await mcp.call('discard_pending_review', { connection: 'reviewer', index: 3 })).discarded, false);
  assert.deepEqual(await mcp.call('discard_pending_review', { index: 3 }), { discarded: true, comments_count: 1 });
  assert.deepEqual(
    (await repo.api('GET', '/pulls/3/reviews')).map(({ body }) => body),
    ['Submitted'],
  );
});

test('requested_reviewers holds only the requests that are open', async () => {
  const requested = async () => [
    (await mcp.call('get_pull_request', { index: 1 })).requested_reviewers,
    (await mcp.all('list_pull_requests', { sort: 'oldest', fields: ['requested_reviewers'] }))[0].requested_reviewers,
  ];
  const args = { index: 1, reviewers: [reviewer.name] };
  assert.deepEqual(await requested(), [undefined, undefined]);
  assert.deepEqual((await mcp.call('request_pull_request_reviewers', args)).requested_reviewers, [reviewer.name]);
  assert.deepEqual(await requested(), [[reviewer.name], [reviewer.name]]);
  assert.equal((await mcp.call('remove_pull_request_reviewers', args)).requested_reviewers, undefined);
  assert.ok((await repo.api('GET', '/pulls/1/reviews')).every(({ state }) => state !== 'REQUEST_REVIEW'));
  const { review_comments } = await mcp.call('get_pull_request', { index: 1 });
  assert.equal(review_comments, (await mcp.all('list_review_comments', { index: 1 })).length);
});

test('a reply lands in its thread, and a suggestion is fenced', async () => {
  const comments = [{ path: 'a.txt', new_position: 19, suggestion: 'uses ``` here\n' }];
  await mcp.call('create_pull_request_review', review({ comments }));
  const thread = async () =>
    (await mcp.call('get_pull_request_context', { index: 1, diff: false })).threads.find(({ line }) => line === 19);
  const { id } = await thread();
  const reply = await mcp.call('reply_to_review_threads', { index: 1, replies: [{ thread: id, body: 'Taken' }] });
  assert.deepEqual(reply, { replies: [{ thread: id, posted: true }] });
  assert.deepEqual((await thread()).comments, [
    { user: reviewer.name, body: '````suggestion\nuses ``` here\n````', outsider: true },
    { user: author.name, body: 'Taken' },
  ]);
});

test('a draft stays one until draft says otherwise, and edits change part of the body', async () => {
  const edit = async (args) => {
    assert.equal((await mcp.call('edit_pull_request', { index: 3, ...args })).not_applied, undefined);
    const { title, draft, body } = await repo.api('GET', '/pulls/3');
    return [title, draft, body];
  };
  assert.deepEqual(await edit({ draft: true, body: '- [ ] a\n- [ ] b' }), ['WIP: Third', true, '- [ ] a\n- [ ] b']);
  const edits = [{ old_text: '[ ] b', new_text: '[x] b' }];
  assert.deepEqual(await edit({ title: 'New', edits }), ['WIP: New', true, '- [ ] a\n- [x] b']);
  assert.deepEqual(await edit({ title: '[WIP] Newer' }), ['[WIP] Newer', true, '- [ ] a\n- [x] b']);
  assert.deepEqual(await edit({ draft: false }), ['Newer', false, '- [ ] a\n- [x] b']);
});

test('update_pull_request_branch merges the base in, and rebases only in the elevated tier', async () => {
  assert.equal((await mcp.call('update_pull_request_branch', { index: 3 })).updated, false);
  const { commit } = await repo.api('POST', '/contents/later.txt', { content: 'eAo=' });
  assert.match(await mcp.fail('update_pull_request_branch', { index: 3, style: 'rebase' }), /elevated tier/);
  const { updated, head_sha } = await mcp.call('update_pull_request_branch', { index: 3 });
  const { sha, parents } = await repo.api('GET', '/git/commits/third');
  assert.deepEqual([updated, head_sha, parents[1].sha], [true, sha, commit.sha]);
  assert.match(await mcp.fail('update_pull_request_branch', { index: 2 }), /is closed/);
});
