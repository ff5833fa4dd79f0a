// The waits, the watch and the context on a real forge, behind a proxy that can misbehave.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { before, describe, test } from 'node:test';
import { startDaemon } from '../support/daemon.js';
import { createRepository, createUser, git, isForgejo, lacks, plainForge } from '../support/forge.js';
import { proxyTo, replyJson, send } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { run, start } from '../support/process.js';
import { eventually, scratch } from '../support/programs.js';
import { createRunner, workflow } from '../support/runner.js';
import { createToken, legacy, post as postToDaemon, toolCall } from '../support/streamable.js';

const WITH_PULLS = ['many', 'pushed', 'late', 'first', 'second', 'etag', 'flood', 'large', 'plain', 'ended'];
const BRANCHES = [...WITH_PULLS, 'blip', 'stalled', 'actions'];
const range = (count) => Array.from({ length: count }, (_, i) => i + 1);
const pulls = {};
let user, repository, twins;

const post = (sha, context, state) =>
  repository.api('POST', `/statuses/${sha}`, { context, state, target_url: 'https://ci.example/1' });
const names = ({ events }) => events.map((each) => `${each.index} ${each.event}`);
const comment = (index, body) => repository.api('POST', `/issues/${index}/comments`, { body });

async function session(t, options) {
  const proxy = await proxyTo(plainForge);
  const env = { ...user.env, FORGEJO_BASE_URL: proxy.url };
  const mcp = await connect({ t, env, defaults: { repo: repository.fullName }, ...options });
  /** Starts a call, and resolves to {result} once it has sent progress. */
  const begin = (name, args, signal) =>
    new Promise((resolve, reject) => {
      const result = mcp.call(name, args, { signal, onprogress: () => resolve({ result }) });
      result.then((early) => reject(new Error(`${name} did not wait: ${JSON.stringify(early)}`)), reject);
    });
  return { mcp, proxy, begin };
}

before(async () => {
  user = await createUser();
  repository = await createRepository(user);
  repository.commit({ 'README.md': 'Hello\n' });
  const lines = (name, count) =>
    range(count)
      .map((n) => `${name} line ${n}\n`)
      .join('');
  const special = {
    large: {
      'a/package-lock.json': lines('lock', 30000),
      ...Object.fromEntries(range(30).map((n) => [`src/${n}.c`, lines(n, 60)])),
    },
    actions: { '.gitea/workflows/ci.yml': workflow(['test']) },
  };
  for (const branch of BRANCHES)
    pulls[branch] = { sha: repository.commit(special[branch] ?? { [branch]: 'x\n' }, { branch }) };
  repository.push();
  twins = await createRepository(user);
  twins.commit({ 'README.md': 'Hello\n' });
  twins.commit(Object.fromEntries(range(3).map((n) => [`.gitea/workflows/${n}.yml`, workflow(['test'])])), {
    branch: 'twins',
  });
  twins.push();
  const open = ({ api }, head) =>
    eventually(() => api('POST', '/pulls', { title: head, head, base: 'main' }).catch(() => undefined), 'the branch');
  for (const head of WITH_PULLS) pulls[head].index = (await open(repository, head)).number;
  await open(twins, 'twins');
});

describe('following CI and reviews', { concurrency: true }, () => {
  test('the one failure among 51 statuses is found on the second page', async (t) => {
    const { mcp, proxy } = await session(t);
    const { sha, index } = pulls.many;
    await post(sha, 'oldest', 'failure');
    for (const n of range(50)) await post(sha, `check ${n}`, 'success');
    assert.equal((await repository.api('GET', `/commits/${sha}/status?page=1&limit=50`)).state, 'success');
    for (const reply of [
      await mcp.call('get_commit_status', { ref: 'many' }),
      await mcp.call('pr_build_wait', { index }),
    ]) {
      assert.deepEqual([reply.conclusion, reply.counts], ['failure', { total: 51, pass: 50, fail: 1 }]);
      assert.deepEqual(reply.failing, [{ name: 'oldest', url: 'https://ci.example/1' }]);
    }

    // An update between the two pages moves the failure to the first, which has been read.
    proxy.intercept = async (request, _, forward) => {
      if (request.query.get('page') === '2') {
        proxy.intercept = undefined;
        await post(sha, 'oldest', 'error');
      }
      await forward();
    };
    assert.equal((await mcp.call('get_commit_status', { ref: 'many' })).failing[0].conclusion, 'error');
  });

  test("after a push, neither the old commit's checks nor the lack of any is a pass", async (t) => {
    const { mcp, begin } = await session(t);
    const { sha, index } = pulls.pushed;
    await post(sha, 'ci', 'pending');
    const { result } = await begin('pr_build_wait', { index });
    const { commit } = await repository.api('POST', '/contents/more', { branch: 'pushed', content: 'eAo=' });
    await post(sha, 'ci', 'success');
    const early = await mcp.call('pr_build_wait', { index, timeout_secs: 1 });
    assert.deepEqual(
      [early.conclusion, early.terminal, early.timed_out, early.sha],
      ['no_checks', false, true, commit.sha],
    );
    await post(commit.sha, 'ci', 'failure');
    const last = await result;
    assert.deepEqual([last.conclusion, last.sha, last.superseded_sha], ['failure', commit.sha, sha]);
  });

  test('passing checks have to settle, and fail_fast decides whether a failure ends the wait', async (t) => {
    const { mcp } = await session(t);
    const { sha, index } = pulls.late;
    await post(sha, 'quick', 'success');
    assert.equal((await mcp.call('pr_build_wait', { index, timeout_secs: 0 })).conclusion, 'pending');
    const settled = await mcp.call('build_watch', { ref: 'late' });
    assert.deepEqual([settled.conclusion, settled.terminal], ['success', true]);
    await post(sha, 'slow', 'pending');
    await post(sha, 'broken', 'failure');
    assert.equal((await mcp.call('pr_build_wait', { index })).timed_out, undefined);
    const patient = await mcp.call('pr_build_wait', { index, fail_fast: false, timeout_secs: 1 });
    assert.deepEqual([patient.conclusion, patient.terminal, patient.timed_out], ['failure', false, true]);
  });

  test('a wait outlasts reset connections and server errors', async (t) => {
    const { proxy, begin } = await session(t);
    const { sha } = pulls.blip;
    await post(sha, 'ci', 'pending');
    const { result } = await begin('build_watch', { ref: 'blip' });
    const faults = ['reset', 'reset', 'reset', 'reset', 500];
    proxy.intercept = (request, response, forward) => {
      const fault = faults.shift();
      return fault === 'reset' ? request.socket.resetAndDestroy() : fault ? replyJson(response, {}, fault) : forward();
    };
    await eventually(() => faults.length < 5);
    await post(sha, 'ci', 'failure');
    assert.equal((await result).conclusion, 'failure');
    assert.deepEqual(faults, []);
  });

  test('a forge that stops answering does not hold a wait past its time', async (t) => {
    const { mcp, proxy } = await session(t);
    await mcp.call('build_status', { ref: 'stalled' });
    await post(pulls.stalled.sha, 'ci', 'pending');
    let looks = 0;
    proxy.intercept = ({ path }, _, forward) => (path.endsWith('/status') && ++looks > 1 ? undefined : forward());
    const reply = await mcp.call('build_watch', { ref: 'stalled', wait_secs: 5 });
    assert.deepEqual([reply.conclusion, reply.timed_out], ['pending', true]);
    assert.match(reply.last_error, /did not answer/);
  });

  test('someone who does not own the repository gets what can be read, and is told the rest', async (t) => {
    const job = await (await createRunner(user, repository)).take();
    await job.finish('cancelled');
    const { mcp } = await session(t, { env: (await createUser()).env });
    const page = await mcp.call('list_action_runs');
    const rows = page.items.map((row) => [row.id, row.name, row.conclusion]);
    // Forgejo lists runs to every reader, where it lists them at all.
    if (isForgejo() && !lacks('GET ~/actions/runs')) {
      assert.deepEqual([page.limited, rows], [undefined, [[job.runId, undefined, 'cancelled']]]);
    } else {
      assert.match(page.limited, isForgejo() ? /needs Forgejo 12/ : /only to the repository's owner/);
      assert.deepEqual(rows, [[undefined, 'test', 'cancelled']]);
    }
    assert.equal((await mcp.call('build_status', { ref: 'actions' })).conclusion, 'cancelled');
    await t.test("a run's jobs", { skip: lacks('GET ~/actions/runs/{id}/jobs') }, async () => {
      const [{ id, name }] = (await mcp.call('list_action_run_jobs', { run_id: job.runId })).items;
      assert.equal(name, 'test');
      // Where logs come from the web pages, a job's id says where its page is.
      assert.equal(id, lacks('GET ~/actions/jobs/{id}/logs') ? 1000000010001 : job.id);
    });
  });

  test('a passing job does not mask an unfinished or failed one of the same name', async (t) => {
    const index = 1;
    const runner = await createRunner(user, twins);
    const jobs = [await runner.take(), await runner.take(), await runner.take()];
    const defaults = { repo: twins.fullName };
    const sessions = [
      await connect({ t, env: user.env, defaults }),
      await connect({ t, env: (await createUser()).env, defaults }),
    ];
    const conclusions = async (mcp) => [
      (await mcp.call('build_status', { ref: 'twins' })).conclusion,
      (await mcp.call('get_commit_status', { ref: 'twins' })).conclusion,
      (await mcp.read('get_pull_request_context', { index })).header.checks.conclusion,
    ];
    await jobs[0].finish('success', ['ok']);
    for (const mcp of sessions) assert.deepEqual(await conclusions(mcp), ['pending', 'pending', 'pending']);

    await jobs[1].finish('failure', ['error: masked']);
    await jobs[2].finish('success', ['ok']);
    // A queue of Gitea's may report the failed job once more, afterwards. The passing one is to have the last word.
    await eventually(async () => {
      const { state, sha, statuses } = await twins.api('GET', '/commits/twins/status');
      if (state === 'success') return true;
      const { context } = statuses.find(({ status }) => status !== 'success');
      const passed = (await twins.api('GET', '/commits/twins/statuses?limit=50')).find(
        (each) => each.context === context && each.status === 'success',
      );
      if (passed)
        await twins.api('POST', `/statuses/${sha}`, {
          context,
          state: 'success',
          target_url: passed.target_url,
          description: passed.description,
        });
    }, 'the failure to be masked');
    for (const mcp of sessions) assert.deepEqual(await conclusions(mcp), ['failure', 'failure', 'failure']);
    await t.test('the failed run is named', { skip: lacks('GET ~/actions/runs') }, async () => {
      assert.equal((await sessions[0].call('pr_build_wait', { index })).failing[0].run_id, jobs[1].runId);
    });
    assert.match((await sessions[0].read('explain_ci_failure', { index })).text, /error: masked/);
  });

  test('a server that is new enough for a route, but lacks it, is not taken at its word', async (t) => {
    const { mcp, proxy } = await session(t);
    proxy.intercept = ({ path }, response, forward) => {
      if (path === '/api/forgejo/v1/version') return response.writeHead(404).end();
      return path === '/api/v1/version' ? replyJson(response, { version: '1.26.0' }) : forward();
    };
    assert.match(await mcp.fail('rerun_action_run', { run_id: 1 }), /no such API route.*too old/);
  });

  test('a closed pull request is judged on its own last commit, however its branch moves on', async (t) => {
    const { mcp } = await session(t);
    const { index, sha } = pulls.ended;
    await post(sha, 'ci', 'failure');
    const { watch } = await mcp.call('pr_watch', { index, wait_secs: 0 });
    await repository.api('PATCH', `/pulls/${index}`, { state: 'closed' });
    const { commit } = await repository.api('POST', '/contents/later', { branch: 'ended', content: 'eAo=' });
    await post(commit.sha, 'ci', 'success');
    assert.equal((await repository.api('GET', `/pulls/${index}`)).head.sha, commit.sha);
    const { header } = await mcp.read('get_pull_request_context', { index });
    assert.deepEqual(
      [header.head_sha, header.checks.conclusion, header.files.length, header.changed_files],
      [sha, 'failure', 1, undefined],
    );
    assert.equal((await mcp.call('pr_build_wait', { index })).sha, sha);
    assert.deepEqual(names(await mcp.call('pr_watch', { watch, index })), [`${index} closed`]);
  });

  test("the index defaults to the current branch's pull request", async (t) => {
    const { mcp: outside } = await session(t);
    assert.match(await outside.fail('pr_build_wait'), /needs "index"/);
    assert.match(await outside.fail('build_status', { ref: 'main', run_id: 1 }), /only one of "ref" and "run_id"/);
    const mcp = await connect({ t, env: user.env, cwd: repository.clone });
    git(repository.clone, 'switch', '-q', 'plain');
    assert.equal((await mcp.read('get_pull_request_context')).header.number, pulls.plain.index);
    assert.equal((await mcp.call('build_status')).sha, pulls.plain.sha);
    assert.equal((await mcp.call('pr_watch', { wait_secs: 0 })).watching[0].index, pulls.plain.index);
    git(repository.clone, 'switch', '-q', 'main');
    assert.match(await mcp.fail('pr_build_wait'), /No pull request.*"main"/);
  });

  test('a context keeps to its budget, and each cut part names a call that goes on', async (t) => {
    const { mcp } = await session(t);
    const { index } = pulls.large;
    const words = (n) => `${n} ${'"long" '.repeat(300)}`;
    await repository.api('PATCH', `/pulls/${index}`, { body: words(0).repeat(5) });
    for (const n of range(8)) await comment(index, words(n));
    await repository.api('POST', `/pulls/${index}/reviews`, {
      event: 'COMMENT',
      comments: range(8).map((n) => ({ path: 'src/1.c', new_position: n, body: words(n) })),
    });
    for (const budget of [4000, 12000]) {
      const { header, text, blocks } = await mcp.read('get_pull_request_context', { index, max_bytes: budget });
      assert.ok(
        Buffer.byteLength(blocks[0].text + text) <= budget,
        `${Buffer.byteLength(blocks[0].text + text)} bytes`,
      );
      assert.match(text, /^diff --git a\/src\/1\.c/);
      assert.deepEqual(Object.keys(header.more), ['body', 'threads', 'conversation', 'files', 'diff']);
      assert.match(header.conversation.at(-1).body, /^8 /);
      for (const { tool, arguments: args } of Object.values(header.more)) await mcp.read(tool, args);
      const rest = await mcp.read('get_pull_request_diff', header.more.diff.arguments);
      assert.ok((await repository.api('GET', `/pulls/${index}.diff`)).includes(text + rest.text.slice(0, 500)));
    }
  });

  test('a watch holds many pull requests, wakes for what was asked, and loses nothing', async (t) => {
    const { mcp, begin } = await session(t);
    const { first, second } = pulls;
    assert.match(await mcp.fail('pr_watch', { index: 9999 }), /9999/);
    assert.match(await mcp.fail('pr_watch', { watch: 'f'.repeat(32) }), /no such watch/);
    const { result } = await begin('pr_watch', { index: first.index, until: 'checks' });
    const joined = await mcp.call('pr_watch', { index: second.index });
    assert.deepEqual([joined.events, joined.watching.length], [undefined, 2]);
    assert.match(joined.watch, /^[0-9a-f]{32}$/);

    await comment(second.index, 'Kept for later');
    await post(second.sha, 'ci', 'failure');
    await mcp.call('pr_watch', { index: second.index });
    assert.deepEqual(names(await result), [`${second.index} comment`, `${second.index} checks`]);

    const abort = new AbortController();
    const cancelled = await begin('pr_watch', { watch: joined.watch, until: 'review' }, abort.signal);
    await repository.api('POST', '/contents/more', { branch: 'first', content: 'eAo=' });
    abort.abort();
    await assert.rejects(cancelled.result);
    await repository.api('PATCH', `/pulls/${second.index}`, { state: 'closed' });
    const told = [];
    const last = await eventually(async () => {
      const reply = await mcp.call('pr_watch', { watch: joined.watch, until: 'review', wait_secs: 0 });
      told.push(...names(reply));
      return told.length >= 2 && reply;
    });
    assert.deepEqual(told.sort(), [`${first.index} push`, `${second.index} closed`].sort());
    assert.deepEqual(
      last.watching.map((each) => each.index),
      [first.index],
    );
    const quiet = await mcp.call('pr_watch', { watch: joined.watch, wait_secs: 0 });
    assert.deepEqual([quiet.events, quiet.timed_out], [[], true]);
  });

  test('a watch costs only 304s while nothing changes, on a forge that sends ETags', async (t) => {
    const { mcp, proxy } = await session(t);
    const { index, sha } = pulls.etag;
    await post(sha, 'ci', 'pending');
    await comment(index, 'Old');
    await mcp.call('build_status', { ref: 'etag' });
    let answered = [];
    proxy.intercept = async ({ url, path, headers }, response) => {
      const {
        text,
        status,
        headers: sent,
      } = await send(plainForge.url + url, { headers: { authorization: headers.authorization } });
      // The forge works out mergeability some time after a pull request is opened, and other tests change the repository.
      const steady = (key, value) => (['mergeable', 'repo', 'repository'].includes(key) ? undefined : value);
      const etag = `"${createHash('sha1')
        .update(JSON.stringify(JSON.parse(text), steady))
        .digest('hex')}"`;
      const code = headers['if-none-match'] === etag ? 304 : status;
      answered.push(`${code} ${path.split('/').at(-1)}`);
      response.writeHead(code, { ...sent, etag }).end(code === 304 ? undefined : text);
    };
    const { watch } = await mcp.call('pr_watch', { index, wait_secs: 0 });
    const poll = () => {
      answered = [];
      return mcp.call('pr_watch', { watch, wait_secs: 0 });
    };
    assert.deepEqual((await poll()).events, []);
    // Where Forgejo lists no run for the commit, two more requests tell whether a transfer has hidden some.
    const runs = lacks('GET ~/actions/runs') ? [sha, 'tasks'] : isForgejo() ? ['runs', 'runs', 'tasks'] : ['runs'];
    const unchanged = (...more) => [index, 'main', 'status', ...runs, ...more].map((each) => `304 ${each}`).sort();
    assert.deepEqual(answered.sort(), unchanged('comments', 'reviews'));
    assert.equal((await poll()).watching[0].checks, 'pending');
    assert.deepEqual(answered.sort(), unchanged());
    await comment(index, 'New');
    assert.deepEqual(
      (await poll()).events.map((each) => each.body),
      ['New'],
    );
  });

  test('a watch leaves a forge alone while its rate limit is nearly spent', async (t) => {
    const { mcp, proxy } = await session(t);
    proxy.intercept = (_, response, forward) => {
      response.setHeader('RateLimit', '"baseline";r=3;t=600');
      return forward();
    };
    const { watch } = await mcp.call('pr_watch', { index: pulls.plain.index, wait_secs: 0 });
    const sent = proxy.requests.length;
    assert.equal((await mcp.call('pr_watch', { watch, wait_secs: 2 })).watching[0].rate_limited, true);
    assert.equal(proxy.requests.length, sent);
  });

  test('a watch keeps a pull request through a server error, and drops one that cannot be read', async (t) => {
    const { mcp, proxy } = await session(t);
    const { watch } = await mcp.call('pr_watch', { index: pulls.plain.index, wait_secs: 0 });
    proxy.intercept = (_, response) => replyJson(response, {}, 500);
    assert.match((await mcp.call('pr_watch', { watch, wait_secs: 0 })).watching[0].last_error, /HTTP 500/);
    proxy.intercept = (_, response) => replyJson(response, { message: `bad token ${user.token}` }, 401);
    const { events, watching } = await mcp.call('pr_watch', { watch, until: 'push', wait_secs: 10 });
    assert.deepEqual([events[0].event, watching], ['unreadable', []]);
    assert.ok(!events[0].error.includes(user.token));
  });

  test('a watch spreads many events over replies', async (t) => {
    const { mcp, proxy } = await session(t);
    const { index } = pulls.flood;
    const { watch } = await mcp.call('pr_watch', { index, wait_secs: 0 });
    // No poll may see only some of them.
    const written = Promise.all(range(12).map((n) => comment(index, `${n} ${'x'.repeat(3000)}`)));
    proxy.intercept = (_, __, forward) => written.then(forward);
    await written;
    const first = await mcp.call('pr_watch', { watch, index });
    const second = await mcp.call('pr_watch', { watch, until: 'push' });
    assert.deepEqual([first.more_events, first.events[0].body_cut, second.more_events], [true, true, undefined]);
    assert.deepEqual(
      [...first.events, ...second.events].map((each) => parseInt(each.body)).sort((a, b) => a - b),
      range(12),
    );
  });

  test("a watch is its caller's alone, holds only allowed repositories, and outlives a reload", async (t) => {
    const env = { FORGEJO_MCP_STATE_DIR: scratch() };
    const stranger = await createToken({ env }, 'stranger');
    const daemon = await startDaemon({
      t,
      env,
      config: { connections: { only: { ...user.connection, repositories: [repository.fullName] } } },
    });
    const ask = async (token, args) =>
      (await postToDaemon(daemon, toolCall(legacy, 'pr_watch', { wait_secs: 0, ...args }), { token })).json.result
        .content[0].text;
    const { watch } = JSON.parse(await ask(daemon.token, { repo: repository.fullName, index: pulls.plain.index }));
    assert.match(await ask(stranger, { watch }), /no such watch/);
    const theirs = JSON.parse(await ask(stranger, { repo: repository.fullName, index: pulls.late.index }));
    assert.deepEqual([theirs.watch === watch, theirs.watching.map((each) => each.index)], [false, [pulls.late.index]]);
    assert.match(
      await ask(daemon.token, { repo: `${user.name}/other`, index: 1 }),
      /outside those that the connection/,
    );
    daemon.child.kill('SIGHUP');
    await daemon.logged(/reloaded/);
    assert.deepEqual(JSON.parse(await ask(daemon.token, { watch })).watching, [
      { repo: repository.fullName, index: pulls.plain.index, checks: 'no_checks' },
    ]);
  });

  test('a context puts resolved threads last, and says what it could not read', async (t) => {
    const { mcp, proxy } = await session(t);
    const { index } = pulls.many;
    const comments = [
      { path: 'many', new_position: 1, body: 'Settled' },
      { path: 'README.md', old_position: 1, body: 'Open' },
    ];
    await repository.api('POST', `/pulls/${index}/reviews`, { event: 'COMMENT', comments });
    // Gitea 1.25 has no API for resolving a thread.
    proxy.intercept = async ({ path }, response, forward) => {
      if (path.endsWith('.diff')) return replyJson(response, {}, 500);
      if (!/reviews\/\d+\/comments$/.test(path)) return forward();
      const notes = await user.api('GET', path.replace('/api/v1', ''));
      return replyJson(
        response,
        notes.map((note) => ({ ...note, resolver: note.body === 'Settled' ? note.user : null })),
      );
    };
    const { header } = await mcp.read('get_pull_request_context', { index });
    assert.deepEqual(
      header.threads.map((each) => [each.path, each.line, each.old_line, each.resolved]),
      [
        // Forgejo 16 moves a comment to the new side if its line is still there.
        isForgejo(16) ? ['README.md', 1, undefined, false] : ['README.md', undefined, 1, false],
        ['many', 1, undefined, true],
      ],
    );
    assert.match(header.diff_error, /HTTP 500/);
  });

  test('a watch does not keep the process alive, even in the middle of a poll', async () => {
    const args = { repo: repository.fullName, index: pulls.plain.index, wait_secs: 0 };
    assert.equal((await run(['call', 'pr_watch', '--args', JSON.stringify(args)], { env: user.env })).code, 0);

    const proxy = await proxyTo(plainForge);
    const child = start({ config: { connections: { slow: { baseUrl: proxy.url, timeoutSeconds: 600 } } } });
    const write = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
    const callWatch = (id) => write({ id, method: 'tools/call', params: { name: 'pr_watch', arguments: args } });
    let output = '';
    child.stdout.on('data', (chunk) => (output += chunk));
    write({
      id: 0,
      method: 'initialize',
      params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'tests', version: '0' } },
    });
    callWatch(1);
    await eventually(() => output.includes('watching'));
    const polling = new Promise((resolve) => (proxy.intercept = resolve));
    callWatch(2);
    await polling;
    write({ method: 'notifications/cancelled', params: { requestId: 2 } });
    child.stdin.end();
    assert.deepEqual(await once(child, 'exit', { signal: AbortSignal.timeout(60000) }), [0, null]);
  });
});
