// Large calls share a bounded amount of the daemon's memory.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startDaemon } from '../support/daemon.js';
import { base64, createRepository, createUser } from '../support/forge.js';
import { open, proxyTo, replyJson } from '../support/http.js';
import { eventually, scratch } from '../support/programs.js';
import { createToken, metric, modern, post, resultOf, toolCall } from '../support/streamable.js';

const REST = 'int value;\n'.repeat(200_000);
const user = await createUser();

/** A daemon with room for one edit of the file at a time. The forge holds each write until it is let through. */
async function setUp(t) {
  const { fullName: repo, api } = await createRepository(user, { files: { 'large.c': `the first line\n${REST}` } });
  const proxy = await proxyTo({ url: user.env.FORGEJO_BASE_URL });
  const held = [];
  proxy.intercept = (request, _, forward) =>
    request.method === 'POST' ? held.push({ branch: request.json.new_branch, forward }) : forward();
  const env = { ...user.env, FORGEJO_BASE_URL: proxy.url, FORGEJO_MCP_STATE_DIR: scratch() };
  const other = await createToken({ env }, 'other');
  const daemon = await startDaemon({ t, env, limits: { bufferedBytes: 16 << 20 } });
  const call = async (name, args, options) =>
    resultOf(await post(daemon, toolCall(modern, name, { repo, ...args }), options));
  const edit = (name, options) => {
    const files = [{ path: 'large.c', edits: [{ old_text: 'the first line', new_text: name }] }];
    return call('commit_changes', { new_branch: name, message: 'Edit', files }, options);
  };
  const downloads = (count) =>
    eventually(() => proxy.requests.filter(({ path }) => path.endsWith('/media/large.c')).length >= count);
  const letThrough = async () => {
    await eventually(() => held.length > 0, 'a write');
    assert.equal(held.length, 1, 'two large calls ran at once');
    const { branch, forward } = held.pop();
    await forward();
    return branch;
  };
  return { repo, api, daemon, proxy, held, other, call, edit, downloads, letThrough };
}

test('large edits beyond the limit wait, and each lands once', async (t) => {
  const { api, daemon, call, edit, downloads, letThrough } = await setUp(t);
  const names = ['a', 'b', 'c', 'd', 'e'];
  const edits = names.map((name) => edit(name));
  await downloads(names.length);
  await call('list_branches', {});
  const written = [];
  while (written.length < names.length) written.push(await letThrough());
  await Promise.all(edits);

  assert.deepEqual(written.sort(), names);
  for (const name of names) {
    const { content } = await api('GET', `/contents/large.c?ref=${name}`);
    assert.ok(Buffer.from(content, 'base64').toString() === `${name}\n${REST}`, name);
  }
  assert.ok((await metric(daemon, 'forgejo_mcp_http_buffered_bytes')) < 1 << 20);
});

test('files that are sent whole wait too, and leave room for the small calls of others', async (t) => {
  const { api, daemon, held, other, call, letThrough } = await setUp(t);
  const names = ['a', 'b', 'c'];
  const commit = (name) =>
    call('commit_changes', { new_branch: name, message: 'Add', files: [{ path: 'new.c', content: name + REST }] });
  const commits = names.map(commit);
  await eventually(() => held.length > 0);
  await call('list_branches', {}, { token: other });
  assert.ok((await metric(daemon, 'forgejo_mcp_http_buffered_bytes')) < 15 << 20);
  for (let left = names.length; left > 0; left--) await letThrough();
  await Promise.all(commits);
  for (const name of names) {
    const { content } = await api('GET', `/contents/new.c?ref=${name}`);
    assert.ok(Buffer.from(content, 'base64').toString() === name + REST, name);
  }
});

test('a write is charged for no further copies while its answer arrives', async (t) => {
  const { daemon, proxy, edit } = await setUp(t);
  const charges = [];
  proxy.intercept = async (request, response, forward) => {
    if (request.method !== 'POST') return forward();
    charges.push(await metric(daemon, 'forgejo_mcp_http_buffered_bytes'));
    // More than the sockets hold, so that the daemon has read some of it when the write returns.
    await new Promise((resolve) => response.writeHead(201).write(`{"ignored":[${'0,'.repeat(8 << 20)}0],`, resolve));
    charges.push(await metric(daemon, 'forgejo_mcp_http_buffered_bytes'));
    response.end(`"commit":{"sha":"${'a'.repeat(40)}"}}`);
  };
  await edit('only');
  assert.equal(charges.length, 2);
  assert.ok(charges[1] < charges[0] * 1.5, charges.join());
});

test('callers take turns at memory, and a call that is cancelled while it waits writes nothing', async (t) => {
  const { held, other, edit, downloads, letThrough } = await setUp(t);
  const edits = [edit('first')];
  await eventually(() => held.length > 0);
  const cancelling = new AbortController();
  const cancelled = assert.rejects(edit('cancelled', { signal: cancelling.signal }));
  await downloads(2);
  edits.push(edit('mine'), edit('mine-too'), edit('mine-again'));
  await downloads(5);
  edits.push(edit('theirs', { token: other }));
  await downloads(6);
  cancelling.abort();
  await cancelled;

  const written = [];
  while (written.length < edits.length) written.push(await letThrough());
  await Promise.all(edits);
  assert.ok(written.indexOf('theirs') <= 2, written.join());
  assert.ok(!written.includes('cancelled'));
});

test('a large read of unknown length waits too, and then gives the whole answer', async (t) => {
  const { repo, daemon, proxy, held, edit, downloads, letThrough } = await setUp(t);
  const first = edit('first');
  await eventually(() => held.length > 0);
  const holdWrites = proxy.intercept;
  proxy.intercept = async (request, response, forward) => {
    if (!request.path.endsWith('/media/large.c')) return holdWrites(request, response, forward);
    const headers = { authorization: request.headers.authorization };
    const upstream = await open(user.env.FORGEJO_BASE_URL, { path: request.url, headers });
    upstream.pipe(response.writeHead(200, { etag: upstream.headers.etag }));
  };
  const files = [{ path: 'large.c', edits: [{ old_text: 'the first line', new_text: 'tried' }] }];
  const dryRun = post(daemon, toolCall(modern, 'commit_changes', { repo, message: 'Edit', files, dry_run: true }));
  await downloads(2);
  await eventually(() => proxy.requests.findLast(({ path }) => path.endsWith('/large.c')).socket.destroyed);
  await letThrough();
  await first;
  assert.match((await dryRun).json.result.content[1].text, /^-the first line\n\+tried$/m);
  await downloads(3);
});

/** Opens a pull request in the repository, and returns its number and head. */
async function openPull(api) {
  const file = { new_branch: 'topic', content: base64('new\n') };
  const { commit } = await api('POST', '/contents/new.txt', file);
  const { number } = await api('POST', '/pulls', { title: 'Change', head: 'topic', base: 'main' });
  return { index: number, sha: commit.sha };
}

test('events that pr_watch has taken are delivered, although its look-up of the writers is large', async (t) => {
  const { repo, api, proxy, held, call, edit, downloads, letThrough } = await setUp(t);
  const { index } = await openPull(api);
  const { watch } = await call('pr_watch', { index, wait_secs: 0 });
  const edits = [edit('first')];
  await eventually(() => held.length > 0);
  edits.push(edit('waiting'));
  await downloads(2);
  const holdWrites = proxy.intercept;
  const writers = Array.from({ length: 10_000 }, (_, i) => ({ login: `writer-${i}`.padEnd(100, 'x') }));
  proxy.intercept = (request, response, forward) =>
    request.path.endsWith('/assignees') ? replyJson(response, writers) : holdWrites(request, response, forward);
  const stranger = await createUser();
  await stranger.api('POST', `/repos/${repo}/issues/${index}/comments`, { body: 'A remark' });

  const news = call('pr_watch', { watch, until: ['comment'], wait_secs: 10 });
  await eventually(() => proxy.requests.some(({ path }) => path.endsWith('/assignees')));
  await call('list_branches', {});
  await letThrough();
  await letThrough();
  await Promise.all(edits);
  assert.deepEqual(
    (await news).events.map(({ body, outsider }) => ({ body, outsider })),
    [{ body: 'A remark', outsider: true }],
  );
});

test('a wait for checks is not charged for a large round that is over', async (t) => {
  const { daemon, proxy, call } = await setUp(t);
  const statuses = [{ id: 1, context: 'build', status: 'pending', description: 'x'.repeat(1 << 20) }];
  statuses.push({ ...statuses[0], id: 2, context: 'lint' });
  let rounds = 0;
  proxy.intercept = (request, response, forward) => {
    if (!request.path.endsWith('/status')) return forward();
    if (++rounds === 1) replyJson(response, { state: 'pending', total_count: statuses.length, statuses });
  };
  const cancelling = new AbortController();
  const waiting = assert.rejects(call('build_watch', { ref: 'main', wait_secs: 50 }, { signal: cancelling.signal }));
  await eventually(() => rounds === 2);
  assert.ok((await metric(daemon, 'forgejo_mcp_http_buffered_bytes')) < 1 << 19);
  cancelling.abort();
  await waiting;
});
