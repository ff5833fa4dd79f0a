// Review threads after pushes, and reviews that arrive together.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { after, before, test } from 'node:test';
import { createRepository, createUser, git, isForgejo } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';

const lines = (count, word = 'line') => Array.from({ length: count }, (_, i) => `${word} ${i + 1};\n`).join('');
let author, reviewer, repo, mcp;

before(async () => {
  [author, reviewer] = await Promise.all([createUser(), createUser()]);
  repo = await createRepository(author, { files: { 'old.txt': lines(40) } });
  const connections = { author: author.connection, reviewer: reviewer.connection };
  mcp = await connect({ config: { connections }, defaults: { repo: repo.fullName } });
});
after(() => mcp.close());

/** Opens a pull request with these files, and returns its index with functions that act on it. */
async function openPull(branch, files) {
  let head = repo.commit(files, { branch });
  repo.push(branch);
  const { number: index } = await eventually(() =>
    repo.api('POST', '/pulls', { title: branch, head: branch, base: 'main' }).catch(() => false),
  );
  return {
    index,
    first: head,
    push: async (changes, { amend } = {}) => {
      if (amend) git(repo.clone, 'reset', '-q', '--soft', 'main');
      head = repo.commit(changes, { branch });
      repo.push(branch);
      await eventually(async () => (await repo.api('GET', `/git/refs/pull/${index}/head`))[0].object.sha === head);
    },
    review: (...comments) =>
      mcp.call('create_pull_request_review', { connection: 'reviewer', index, event: 'COMMENT', comments }),
    threads: async () => (await mcp.call('get_pull_request_context', { index, diff: false })).threads,
  };
}
const places = (threads) =>
  threads.map(({ line, old_line, outdated, code, comments }) => [
    line ?? (old_line ? -old_line : outdated && 'outdated'),
    code.split('\n').at(-1),
    ...comments.map(({ body }) => body),
  ]);

test('threads follow their lines through pushes, and replies find them', async () => {
  const text = lines(40, 'new');
  const pull = await openPull('moving', {
    'a.txt': text,
    'gone.txt': 'x\n',
    'old.txt': lines(40).replace('line 7;\n', ''),
  });
  const { index } = pull;
  await pull.review(
    { path: 'a.txt', new_position: 20, body: 'Moves' },
    { path: 'a.txt', new_position: 25, body: 'Changes' },
    { path: 'a.txt', new_position: 1, body: 'First' },
    { path: 'gone.txt', new_position: 1, body: 'Goes' },
    { path: 'old.txt', old_position: 7, body: 'Deleted' },
  );
  const { watch } = await mcp.call('pr_watch', { index, wait_secs: 0 });
  await pull.push({ 'a.txt': lines(10, 'top') + text.replace('new 25;', 'other;'), 'gone.txt': null });
  await pull.review({ path: 'a.txt', new_position: 20, body: 'Later' });
  const expected = [
    [30, 'new 20;', 'Moves'],
    ['outdated', 'new 25;', 'Changes'],
    [11, 'new 1;', 'First'],
    ['outdated', 'x', 'Goes'],
    [-7, 'line 7;', 'Deleted'],
  ];
  const later = [20, 'new 10;', 'Later'];
  const threads = await pull.threads();
  assert.deepEqual(places(threads), [...expected, later]);

  const replies = threads.slice(0, 5).map(({ id }, i) => ({ thread: id, body: `Answer ${i}`, resolve: i === 0 }));
  const unknown = [...replies, { thread: 999999999, body: 'Lost' }];
  assert.match(await mcp.fail('reply_to_review_threads', { index, replies: unknown }), /no thread 999999999.*Nothing/);
  const reply = await mcp.call('reply_to_review_threads', { index, replies });
  assert.ok(reply.replies.every(({ posted }) => posted));
  assert.equal(reply.replies[0].resolved, false);
  assert.match(reply.note, /cannot resolve a thread/);
  const answered = [...expected.map((row, i) => [...row, `Answer ${i}`]), later];
  assert.deepEqual(places(await pull.threads()), answered);

  const byBody = (rows, place) => Object.fromEntries(rows.map((row) => [row.body, place(row)]));
  const wanted = Object.fromEntries(answered.flatMap(([line, , ...bodies]) => bodies.map((body) => [body, line])));
  const listed = await mcp.all('list_review_comments', { index, limit: 2 });
  assert.deepEqual(
    byBody(listed, (row) => (row.outdated ? 'outdated' : (row.position ?? -row.original_position))),
    wanted,
  );
  const place = (row) => (row.outdated ? 'outdated' : (row.line ?? -row.old_line));
  const { events } = await mcp.call('pr_watch', { watch, index, wait_secs: 5 });
  const told = byBody(
    events.filter(({ event }) => event === 'comment'),
    place,
  );
  assert.deepEqual([told['Answer 0'], told['Answer 1'], told.Later], [30, 'outdated', 20]);

  const since = await mcp.read('get_pull_request_diff', { index, since: pull.first.slice(0, 9) });
  const bare = (diff) => diff.replace(/^index .*\n/gm, '').replace(/^(@@ .* @@).*/gm, '@@');
  assert.equal(bare(since.text), bare(git(repo.clone, 'diff', pull.first, 'moving')));
  await pull.push({ 'b.txt': 'fresh\n' });
  const fresh = await mcp.read('get_pull_request_diff', { connection: 'reviewer', index, since: 'last_review' });
  assert.deepEqual(fresh.text.match(/^diff .*/gm), ['diff --git a/b.txt b/b.txt']);

  await pull.push({ 'a.txt': text }, { amend: true });
  assert.deepEqual(places(await pull.threads())[0], [20, 'new 20;', 'Moves', 'Answer 0']);
});

test('a line among others like it is followed, and is outdated once it is gone', async () => {
  const block = (name) => `void ${name}(void)\n{\n    a();\n    b();\n    c();\n    return;\n}\n`;
  const pull = await openPull('alike', { 'c.c': ['f', 'g'].map(block).join('') });
  await pull.review({ path: 'c.c', new_position: 13, body: 'In g' });
  await pull.push({ 'c.c': ['e', 'f', 'g'].map(block).join('') });
  assert.equal((await pull.threads())[0].line, 20);
  await pull.push({ 'c.c': block('f') + block('g').replace('    return;\n', '') });
  assert.equal((await pull.threads())[0].outdated, true);
});

test('a comment that was drafted before a push is found by its code', async () => {
  const pull = await openPull('drafted', { 'd.txt': lines(9) });
  const route = `/repos/${repo.fullName}/pulls/${pull.index}/reviews`;
  const comments = [{ path: 'd.txt', new_position: 5, body: 'Early' }];
  const { id } = await reviewer.api('POST', route, { event: 'PENDING', body: 'Draft', comments });
  // The forge's clock has whole seconds.
  await Promise.all([sleep(2100), pull.push({ 'd.txt': lines(3, 'top') + lines(9) })]);
  await reviewer.api('POST', `${route}/${id}`, { event: 'COMMENT', body: 'Sent' });
  assert.deepEqual(places(await pull.threads()), [[8, 'line 5;', 'Early']]);
});

test('comments do not land on the line whose earlier number is theirs', async () => {
  const changed = lines(40).replace('line 20;', 'twenty;\nsame\nalike');
  const pull = await openPull('colliding', { 'old.txt': changed, 'e.txt': lines(6) });
  const at = (path, line) => ({ path, new_position: line, body: `On ${line}` });
  await pull.push({ 'e.txt': lines(2, 'top') + lines(6) });
  const foreseen = await pull.review(at('old.txt', 23), at('old.txt', 21));
  // Only the history shows that line 5 was once line 3.
  const unforeseen = await pull.review(at('e.txt', 5), at('e.txt', 3));
  assert.deepEqual(
    [foreseen.comments_posted_separately, unforeseen.comments_posted_separately],
    [undefined, isForgejo(15) ? 1 : undefined],
  );
  const threads = await pull.threads();
  const replies = threads.map(({ id, line }) => ({ thread: id, body: `To ${line}` }));
  await mcp.call('reply_to_review_threads', { index: pull.index, replies });
  assert.deepEqual(
    places(await pull.threads()).sort(([a], [b]) => a - b),
    [
      [3, 'line 1;', 'On 3', 'To 3'],
      [5, 'line 3;', 'On 5', 'To 5'],
      [21, 'same', 'On 21', 'To 21'],
      [23, 'line 21;', 'On 23', 'To 23'],
    ],
  );
});

test('two reviews at once keep their own comments, and two edits of a body both stay', async () => {
  const pull = await openPull('racing', { 'r.txt': lines(6) });
  const three = (first) => [0, 1, 2].map((i) => ({ path: 'r.txt', new_position: first + i, body: 'Hm' }));
  const tick = (box) =>
    mcp.call('edit_pull_request', { index: pull.index, edits: [{ old_text: `[ ] ${box};`, new_text: `[x] ${box};` }] });
  await repo.api('PATCH', `/pulls/${pull.index}`, { body: lines(40, '[ ]') });
  for (let round = 0; round < 20; round++) {
    const [one, other] = await Promise.all([
      pull.review(...three(1)),
      pull.review(...three(4)),
      tick(2 * round + 1),
      tick(2 * round + 2),
    ]);
    assert.deepEqual([one.comments_count, other.comments_count], [3, 3]);
  }
  assert.equal((await repo.api('GET', `/pulls/${pull.index}`)).body, lines(40, '[x]'));
});

test('a quote may span removed and added lines, and an unsubmitted comment is marked', async () => {
  const pull = await openPull('spanning', { 'old.txt': lines(40).replace('line 10;', 'ten;') });
  await pull.review(
    { path: 'old.txt', quote: '-line 10;\n+ten;', body: 'Changed' },
    { path: 'old.txt', quote: ' line 9;\n-line 10;\n+ten;\n line 11;', body: 'After' },
  );
  assert.deepEqual(places(await pull.threads()), [
    [10, 'ten;', 'Changed'],
    [11, 'line 11;', 'After'],
  ]);
  const draft = { event: 'PENDING', body: 'Later', comments: [{ path: 'old.txt', new_position: 12, body: 'Draft' }] };
  await reviewer.api('POST', `/repos/${repo.fullName}/pulls/${pull.index}/reviews`, draft);
  const listed = await mcp.all('list_review_comments', { connection: 'reviewer', index: pull.index });
  assert.deepEqual(
    listed.filter(({ pending }) => pending).map(({ body }) => body),
    ['Draft'],
  );
});
