// What a real Gitea cannot be made to do on demand, and what only Forgejo does, played by a stand-in.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { replyJson, serve } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';

const HEAD = 'a'.repeat(40);
const open = { state: 'open', head: { label: 'topic', ref: 'topic', sha: HEAD } };
const merged = { ...open, state: 'closed', merged: true, merge_commit_sha: 'b'.repeat(40) };
const merge = { index: 1, head_commit_id: HEAD, style: 'merge', delete_branch_after_merge: true };
let forge, mcp, answer;

before(async () => {
  forge = await serve((request, response) => answer(request, response));
  const env = {
    FORGEJO_BASE_URL: forge.url,
    FORGEJO_TOKEN: 'ordinary-token',
    FORGEJO_MCP_ELEVATED: '1',
    FORGEJO_MCP_ELEVATED_TOKEN: 'elevated-token',
  };
  mcp = await connect({ env, defaults: { repo: 'o/r' } });
});
after(() => mcp.close());

/** Each attempt to merge takes the next [status, message, the pull request afterwards]. */
function playMerges(...attempts) {
  let pull = open;
  answer = (request, response) => {
    if (request.method === 'GET') return replyJson(response, pull);
    const [status, message, afterwards = pull] = attempts.length > 1 ? attempts.shift() : attempts[0];
    pull = afterwards;
    return message ? replyJson(response, { message }, status) : response.writeHead(status).end();
  };
}

test("a path's history comes whole, whatever size the server gives its pages", async () => {
  const history = Array.from({ length: 110 }, (_, i) => `${i}`);
  for (const size of [7, 50, 70, 200]) {
    answer = ({ query }, response) => {
      const rows = history.slice((query.get('page') - 1) * size, query.get('page') * size).map((sha) => ({ sha }));
      replyJson(response, rows, 200, { 'x-total-count': history.length });
    };
    for (const limit of [30, 100])
      assert.deepEqual(
        (await mcp.all('list_commits', { path: 'a', limit })).map(({ sha }) => sha),
        history,
        `${size}, ${limit}`,
      );
  }
});

test('state=merged reads at most 20 pages, and says that it stopped', async () => {
  answer = ({ query }, response) => {
    const rows = Array.from({ length: 50 }, (_, i) => ({ number: query.get('page') * 50 + i, merged: i === 0 }));
    replyJson(response, query.get('state') === 'closed' ? rows : [], 200, { 'x-total-count': 5000 });
  };
  const seen = forge.requests.length;
  const reply = await mcp.call('list_pull_requests', { state: 'merged' });
  assert.deepEqual([forge.requests.length - seen, reply.count, reply.total_count], [20, 20, undefined]);
  assert.match(reply.incomplete, /Stopped after 20 pages/);
});

test('a merge waits out a running conflict check, but not a conflict', async () => {
  playMerges([405, 'Please try again later'], [200, '', merged]);
  assert.equal((await mcp.call('merge_pull_request', merge)).merge_commit_sha, merged.merge_commit_sha);
  playMerges([405, 'Please try again later']);
  assert.match(await mcp.fail('merge_pull_request', merge), /Not merged.*conflicts/);
});

test('a merge that is refused, or accepted and not done, is an error', async () => {
  playMerges([409, 'head out of date', { ...open, head: { sha: 'c'.repeat(40) } }]);
  assert.match(await mcp.fail('merge_pull_request', merge), /Not merged: the head/);
  playMerges([409, 'merge push out of date']);
  assert.match(await mcp.fail('merge_pull_request', merge), /Not merged.*out of date/);
  playMerges([200]);
  assert.match(await mcp.fail('merge_pull_request', merge), /is not merged/);
});

test('an error that follows the merge does not hide it', async () => {
  playMerges([403, 'branch protected', merged]);
  const reply = await mcp.call('merge_pull_request', merge);
  assert.deepEqual([reply.merged, reply.branch_deleted], [true, false]);
  assert.match(reply.note, /branch protected/);
});

test('a push while the diff is read stops a review with inline comments', async () => {
  let sha = HEAD;
  answer = ({ path }, response) => {
    if (!path.endsWith('.diff'))
      return replyJson(response, path.endsWith('/reviews') ? [] : { ...open, head: { sha } });
    sha = 'c'.repeat(40);
    return response.end('diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-old\n+new\n');
  };
  const seen = forge.requests.length;
  assert.match(
    await mcp.fail('create_pull_request_review', {
      index: 1,
      event: 'COMMENT',
      comments: [{ path: 'a', quote: 'new', body: 'Hm' }],
    }),
    /newer commits/,
  );
  assert.ok(forge.requests.slice(seen).every(({ method }) => method === 'GET'));
});

test('a directory is whole on a server that gives fewer tree entries a page', async () => {
  const names = Array.from({ length: 250 }, (_, i) => `file-${i}`);
  answer = ({ path, query }, response) => {
    if (path.includes('file-249')) return replyJson(response, { message: 'sha not found' }, 400);
    const size = Math.min(query.get('per_page'), 100);
    const tree = names
      .slice((query.get('page') - 1) * size)
      .slice(0, size)
      .map((name) => ({ path: name, mode: '100644' }));
    replyJson(response, path.includes('/trees/') ? { tree, total_count: names.length } : { sha: HEAD });
  };
  for (const limit of [120, 200, 1000])
    assert.deepEqual(
      (await mcp.all('list_directory', { limit })).map(({ path }) => path),
      names,
    );
  assert.match(await mcp.fail('list_directory', { path: 'file-249' }), /is a file/);
});

/** A session with a stand-in of this version. `routes` maps "METHOD end of the path" to a reply or a function for one. */
async function sessionWith(t, version, routes) {
  const server = await serve((request, response) => {
    if (request.path === '/api/v1/version') return replyJson(response, { version });
    const key = Object.keys(routes).find(
      (each) => `${request.method} ${decodeURIComponent(request.path).replace('/api/v1/repos/o/r', '')}` === each,
    );
    if (!key) return replyJson(response, { message: 'not found' }, 404);
    const reply = typeof routes[key] === 'function' ? routes[key](request, response) : routes[key];
    if (!response.writableEnded) typeof reply === 'string' ? response.end(reply) : replyJson(response, reply);
  });
  t.after(() => server.close());
  const env = { FORGEJO_BASE_URL: server.url, FORGEJO_TOKEN: 'ordinary-token' };
  const writes = () => server.requests.filter(({ method }) => method !== 'GET');
  return { session: await connect({ t, env, defaults: { repo: 'o/r' } }), server, writes };
}
const FORGEJO_15 = '15.0.3+gitea-1.22.0';
const owner = { login: 'o' };
const reviewed = (count) => [{ id: 1, user: owner, state: 'COMMENT', commit_id: HEAD, comments_count: count }];
const inline = (id, position, hunk) => ({
  id,
  user: owner,
  path: 'a',
  body: 'Hm',
  position,
  diff_hunk: hunk,
  commit_id: 'b'.repeat(40),
});
const MOVED_HUNK = '@@ -20,2 +21,3 @@\n+same\n+alike\n line 21;';

test('Forgejo 15: a comment is reported on its line, and not on that of the commit that last changed it', async (t) => {
  const { session, writes } = await sessionWith(t, FORGEJO_15, {
    'GET /pulls/1': open,
    'GET /pulls/1/reviews': reviewed(1),
    'GET /pulls/1/reviews/1/comments': [inline(7, 21, MOVED_HUNK)],
    'POST /pulls/1/reviews/1/comments': { id: 8 },
  });
  assert.equal((await session.all('list_review_comments', { index: 1 }))[0].position, 23);
  await session.call('reply_to_review_threads', { index: 1, replies: [{ thread: 7, body: 'Yes' }] });
  assert.deepEqual(JSON.parse(writes()[0].body), { path: 'a', body: 'Yes', new_position: 21 });
});

test('Forgejo 13 and 14 store the line of that commit too, and 12 does not', async (t) => {
  for (const [version, position] of [
    ['12.0.4', 21],
    ['13.0.5', 23],
    ['14.0.5', 23],
  ]) {
    const { session } = await sessionWith(t, `${version}+gitea-1.22.0`, {
      'GET /pulls/1': open,
      'GET /pulls/1/reviews': reviewed(1),
      'GET /pulls/1/reviews/1/comments': [inline(7, 21, MOVED_HUNK)],
    });
    assert.equal((await session.all('list_review_comments', { index: 1 }))[0].position, position, version);
  }
});

test("Forgejo 15: a comment that the forge puts on another's line is posted again by itself", async (t) => {
  const hunk = '@@ -0,0 +1,3 @@\n+a\n+b\n+c';
  const { session, writes } = await sessionWith(t, FORGEJO_15, {
    'GET /pulls/1': open,
    'GET /pulls/1.diff': `diff --git a/a b/a\n--- a/a\n+++ b/a\n${hunk}\n`,
    'GET /pulls/1/reviews': [],
    'POST /pulls/1/reviews': { id: 1, state: 'COMMENT' },
    'GET /pulls/1/reviews/1/comments': [inline(8, 1, hunk), inline(7, 1, hunk)],
    'DELETE /pulls/1/reviews/1/comments/8': {},
  });
  const comments = [3, 1].map((line) => ({ path: 'a', body: 'Hm', new_position: line }));
  const reply = await session.call('create_pull_request_review', { index: 1, event: 'COMMENT', comments });
  assert.deepEqual([reply.comments_posted_separately, reply.warning], [1, undefined]);
  assert.deepEqual(JSON.parse(writes()[1].body).comments, [comments[1]]);
  assert.equal(writes()[2].method, 'DELETE');
});

test('Forgejo 15: a limited token that is refused the rules leaves them unknown, with no error', async (t) => {
  const repo = { full_name: 'o/r', permissions: { admin: true, push: true } };
  const { session, server } = await sessionWith(t, FORGEJO_15, {
    'GET ': repo,
    'GET /pulls/1': { ...open, number: 1, base: { label: 'main', sha: HEAD, repo } },
    'GET /pulls/1/reviews': [],
    'GET /issues/1/dependencies': [],
    'GET /branches/main': { name: 'main', protected: true, user_can_merge: true, commit: { id: HEAD } },
    'GET /branch_protections': (_, response) => replyJson(response, { message: 'user should be an owner' }, 403),
  });
  const { merge } = await session.call('get_pull_request', { index: 1 });
  assert.ok(server.requests.some(({ path }) => path.endsWith('/branch_protections')));
  assert.deepEqual([merge.ready, merge.error], [false, undefined]);
  assert.ok(merge.unknown.some(({ kind }) => kind === 'rules'));
});

test('Forgejo 15: the bare "refs/heads/" of a template is no ref', async (t) => {
  const { session } = await sessionWith(t, FORGEJO_15, {
    'GET ': { full_name: 'o/r', default_branch: 'main', has_issues: true },
    ...Object.fromEntries(
      ['', ':', ':docs', ':.gitea', ':.forgejo', ':.github'].map((at) => [`GET /git/trees/HEAD${at}`, { tree: [] }]),
    ),
    'GET /issue_templates': [{ file_name: 'bug.md', name: 'Bug', ref: 'refs/heads/', content: 'Say what broke' }],
  });
  const text = JSON.stringify(await session.call('list_issue_templates'));
  assert.match(text, /bug\.md/);
  assert.doesNotMatch(text, /refs\/heads/);
});

test('Forgejo 11: a mistyped head is named, although the forge answers 500', async (t) => {
  const { session } = await sessionWith(t, '11.0.3+gitea-1.22.0', {
    'GET ': { full_name: 'o/r', default_branch: 'main' },
    'POST /pulls': (_, response) => replyJson(response, { message: '' }, 500),
  });
  assert.match(await session.fail('create_pull_request', { title: 'T', head: 'typo' }), /"typo" is not in o\/r/);
  assert.match(await session.fail('list_pull_requests', { sort: 'recentclose' }), /needs .*Forgejo 12/);
});

test('an AGit pull request is merged without asking for a branch to be deleted', async () => {
  let pull = { ...open, head: { label: '', ref: 'refs/pull/1/head', sha: HEAD } };
  answer = (request, response) => {
    if (request.method === 'POST') pull = { ...pull, state: 'closed', merged: true };
    replyJson(response, pull);
  };
  assert.equal((await mcp.call('merge_pull_request', merge)).branch_deleted, undefined);
  const sent = forge.requests.findLast(({ method }) => method === 'POST');
  assert.equal(JSON.parse(sent.body).delete_branch_after_merge, false);
});

test('Gitea 1.22: pull requests are filtered by poster here', async (t) => {
  const rows = ['o', 'other'].map((login, i) => ({ number: i + 1, state: 'open', user: { login } }));
  const { session } = await sessionWith(t, '1.22.6', { 'GET /pulls': rows });
  assert.deepEqual(
    (await session.all('list_pull_requests', { poster: 'o' })).map(({ number }) => number),
    [1],
  );
});

test('Gitea 1.27: a thread is answered and resolved by its first comment', async (t) => {
  const { session, writes } = await sessionWith(t, '1.27.0', {
    'GET /pulls/1/reviews': reviewed(2),
    'GET /pulls/1/reviews/1/comments': [inline(7, 23, MOVED_HUNK), inline(9, 23, MOVED_HUNK)],
    'POST /pulls/1/comments/7/replies': { id: 10 },
    'POST /pulls/comments/7/resolve': {},
  });
  const replies = [{ thread: 9, body: 'Done', resolve: true }];
  assert.deepEqual(await session.call('reply_to_review_threads', { index: 1, replies }), {
    replies: [{ thread: 9, posted: true, resolved: true }],
  });
  assert.equal(writes().length, 2);
});

test('a diff is never older than the head that it names', async (t) => {
  let sha = HEAD;
  let pushes = false;
  let diffs = 0;
  const server = await serve(async ({ path }, response) => {
    if (path.endsWith('.diff')) {
      response.end(`diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -0,0 +1 @@\n+${sha}\n`);
      return diffs++;
    }
    if (pushes) await eventually(() => diffs > 1).then(() => (sha = 'c'.repeat(40)));
    return replyJson(response, { sha });
  });
  t.after(() => server.close());
  const session = await connect({ t, env: { FORGEJO_BASE_URL: server.url }, defaults: { repo: 'o/r', index: 1 } });
  await session.read('get_pull_request_diff');
  pushes = true;
  const { header, text } = await session.read('get_pull_request_diff');
  assert.deepEqual([header.head_sha, text.includes(header.head_sha)], ['c'.repeat(40), true]);
});

test("a first diff is read again unless the forge has an old record of its head's push", async (t) => {
  const NEWER = 'c'.repeat(40);
  const event = (sha, secondsAgo, type = 'pull_push') => ({
    type,
    created_at: new Date(Date.now() - secondsAgo * 1000).toISOString(),
    body: JSON.stringify({ is_force_push: false, commit_ids: ['d'.repeat(40), sha] }),
  });
  const refusal = (_, response) => replyJson(response, { message: 'token does not have the scope' }, 403);
  let index = 0;
  const routes = {};
  const { session } = await sessionWith(t, '1.25.5', routes);
  for (const [name, timeline, reads, date] of [
    ['an old push', [event(HEAD, 600), event(NEWER, 60)], 1],
    ['a push that is not recorded yet', [event(HEAD, 600)], 2],
    ['a push that was just recorded', [event(HEAD, 600), event(NEWER, 0)], 2],
    ['a push back to an earlier head', [event(NEWER, 600), event(HEAD, 60)], 2],
    ['a comment that reads like a push', [event(HEAD, 600), event(NEWER, 60, 'comment')], 2],
    ["a forge whose clock is behind the server's", [event(NEWER, 60)], 2, new Date(Date.now() - 60_000).toUTCString()],
    ['a reply without a time', [event(NEWER, 60)], 2, ''],
    ['a token that may not read events', refusal, 2],
  ]) {
    let diffs = 0;
    index++;
    routes[`GET /git/commits/refs/pull/${index}/head`] = { sha: NEWER };
    routes[`GET /issues/${index}/timeline`] = timeline;
    routes[`GET /pulls/${index}.diff`] = (_, response) => {
      if (date !== undefined) response.setHeader('date', date);
      return `diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -0,0 +1 @@\n+${++diffs === reads ? NEWER : HEAD}\n`;
    };
    const { header, text } = await session.read('get_pull_request_diff', { index });
    assert.deepEqual([header.head_sha, text.includes(NEWER), diffs], [NEWER, true, reads], name);
  }
});

test("a context never lists an earlier head's files", async (t) => {
  const EARLIER = 'c'.repeat(40);
  let ref = EARLIER;
  let catchesUp = false;
  const { session, writes } = await sessionWith(t, '1.25.5', {
    'GET /pulls/1': { ...open, number: 1 },
    'GET /pulls/1/reviews': [],
    'GET /issues/1/comments': [],
    [`GET /commits/${HEAD}/status`]: { statuses: [] },
    'GET /git/commits/refs/pull/1/head': () => ({ sha: ref }),
    'GET /pulls/1/files': () => {
      const files = [{ filename: ref }];
      if (catchesUp) setTimeout(() => (ref = HEAD), 200);
      return files;
    },
  });
  const comments = [{ path: 'a', quote: 'a', body: 'Hm' }];
  const [lagging, refusal] = await Promise.all([
    session.call('get_pull_request_context', { index: 1, diff: false }),
    session.fail('create_pull_request_review', { index: 1, event: 'COMMENT', comments }),
  ]);
  assert.deepEqual([lagging.head_sha, lagging.files, writes()], [HEAD, undefined, []]);
  for (const text of [lagging.files_error, refusal])
    assert.match(text, new RegExp(`${EARLIER}.*while the pull request was closed`));
  catchesUp = true;
  assert.deepEqual((await session.call('get_pull_request_context', { index: 1, diff: false })).files, [
    { filename: HEAD },
  ]);
});

test('a page of review comments reads only the reviews that it shows', async (t) => {
  const reviews = Array.from({ length: 40 }, (_, i) => ({ ...reviewed(1)[0], id: i + 1 }));
  const comments = reviews.map(({ id }) => [`GET /pulls/1/reviews/${id}/comments`, [inline(id, id)]]);
  const { session, server } = await sessionWith(t, '1.25.5', {
    'GET /pulls/1': open,
    'GET /pulls/1/reviews': (_, response) => replyJson(response, reviews, 200, { 'x-total-count': 40 }),
    ...Object.fromEntries(comments),
  });
  const listed = await session.all('list_review_comments', { index: 1, limit: 7 });
  assert.deepEqual(
    listed.map(({ id }) => id),
    reviews.map(({ id }) => id),
  );
  assert.equal(server.requests.filter(({ path }) => path.endsWith('/comments')).length, 40);
});

test('Forgejo 12 sorts pull requests by when they were closed', async (t) => {
  const { session, server } = await sessionWith(t, '12.0.4+gitea-1.22.0', { 'GET /pulls': [] });
  await session.call('list_pull_requests', { sort: 'recentclose' });
  assert.ok(server.requests.some(({ query }) => query.get('sort') === 'recentclose'));
});
