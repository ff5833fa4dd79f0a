// The forge restarts, the client stops reading, descriptors run out, the disk fills: the process lives and recovers.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { describe, test } from 'node:test';
import { checkout } from '../support/checkout.js';
import { startDaemon } from '../support/daemon.js';
import { createRepository, createUser, plainForge } from '../support/forge.js';
import { proxyTo, replyJson } from '../support/http.js';
import { launchOptions, run } from '../support/process.js';
import { eventually, onPath, scratch } from '../support/programs.js';
import { READ, cancellation, message, serveFor, startAgainst, toolCall } from '../support/rpc.js';
import { createToken, dial, getIssue, modern, post, resultOf, startSlowForge, wireOf } from '../support/streamable.js';

const withLimits = { skip: !onPath('prlimit') && process.env.CI !== 'true' && 'prlimit is not installed' };

/** Sets a soft limit of a running process, and returns a function that restores it. */
function limit({ pid }, resource, value) {
  const prlimit = (...args) => execFileSync('prlimit', ['--pid', pid, ...args], { encoding: 'utf8' }).trim();
  const before = prlimit(`--${resource}`, '--raw', '--noheadings', '--output', 'SOFT');
  prlimit(`--${resource}=${value}:`);
  return () => prlimit(`--${resource}=${before}:`);
}

function useUpDescriptors(child) {
  const open = fs.readdirSync(`/proc/${child.pid}/fd`).map(Number);
  return limit(
    child,
    'nofile',
    [...open.keys(), open.length].find((number) => !open.includes(number)),
  );
}

describe('hardship', { concurrency: true }, () => {
  test('while the forge restarts, calls say so and a wait goes on', async (t) => {
    const user = await createUser();
    const repository = await createRepository(user, { auto_init: true });
    const [{ sha }] = await repository.api('GET', '/commits');
    const setStatus = (state) => repository.api('POST', `/statuses/${sha}`, { state, context: 'build' });
    await setStatus('pending');
    const forge = await proxyTo(plainForge);
    t.after(forge.close);
    const rpc = startAgainst(t, forge.url, { token: user.token }, { args: ['--log-level', 'debug'] });
    const repo = repository.fullName;
    for (const id of ['kept', 'cancelled']) {
      rpc.send(
        message(id, 'tools/call', {
          name: 'build_watch',
          arguments: { repo, wait_secs: 120 },
          _meta: { progressToken: id },
        }),
      );
      await rpc.next(({ params }) => params?.progressToken === id);
    }
    rpc.send(cancellation('cancelled'));

    forge.close();
    assert.match(await rpc.fail('list_issues', { repo }), /refused.*that the forge is up/);
    assert.match(await rpc.fail('create_issue', { repo, title: 'Too early' }), /refused.*Nothing was changed/);
    const logged = rpc.log().length;
    await eventually(() => rpc.log().includes('/commits/', logged), 'a poll to meet the closed port');
    await setStatus('failure');
    await once(forge.server.listen(forge.port, '127.0.0.1'), 'listening');

    const { result } = await rpc.next(({ id }) => id === 'kept');
    assert.equal(JSON.parse(result.content[0].text).conclusion, 'failure');
    assert.equal((await rpc.call('create_issue', { repo, title: 'In time' })).number, 1);
    assert.ok(!rpc.lines.some((line) => JSON.parse(line).id === 'cancelled'));
  });

  test('a client that stops reading is not read either, and loses nothing', async (t) => {
    const [calls, body] = [300, 'x'.repeat(20_000)];
    const forge = await serveFor(t, (request, response) => replyJson(response, { number: 7, body }));
    const rpc = startAgainst(t, forge.url);
    rpc.child.stdout.pause();
    // Each call is sent when the last has reached the forge, until one does not.
    let sent = 0;
    for (let taken = true; taken && sent < calls;) {
      rpc.send(toolCall(++sent, 'get_issue', READ));
      const arrived = once(forge.server, 'request', { signal: AbortSignal.timeout(1000) });
      taken = await arrived.then(
        () => true,
        () => false,
      );
    }
    rpc.child.stdout.resume();
    assert.ok(sent < calls, 'replies piled up without end');
    for (let id = 1; id <= sent; id++)
      assert.ok((await rpc.next((reply) => reply.id === id)).result.content[0].text.includes(body));
  });

  test('without descriptors, calls to the forge and to git name the cause', withLimits, async (t) => {
    const forge = await serveFor(t);
    const rpc = startAgainst(t, forge.url, {}, { cwd: checkout({ files: { a: 'a\n' } }) });
    await rpc.call('git_status');
    const restore = useUpDescriptors(rpc.child);
    const errors = [await rpc.failRead(), await rpc.failWrite(), await rpc.fail('git_status')];
    restore();
    for (const error of errors) assert.match(error, /too many open files/i);
    assert.match(errors[1], /Nothing was changed/);
    await rpc.write();
    assert.equal((await rpc.call('git_status')).clean, true);
  });

  test(
    'without descriptors, the daemon turns new clients away, serves the others and survives a reload',
    withLimits,
    async (t) => {
      const forge = await startSlowForge(t);
      const daemon = await startDaemon({ t, env: forge.env });
      const agent = new http.Agent({ keepAlive: true });
      t.after(() => agent.destroy());
      resultOf(await post(daemon, getIssue(modern, 1), { agent }));
      const restore = useUpDescriptors(daemon.child);
      const newcomer = await dial(daemon);
      newcomer.socket.write(wireOf(daemon, getIssue(modern, 1)));
      await newcomer.closed;
      daemon.child.kill('SIGHUP');
      const [outcome] = await daemon.logged(/reloaded|reload failed/);
      const served = await post(daemon, getIssue(modern, 2), { agent });
      restore();
      assert.deepEqual([newcomer.text(), outcome, resultOf(served).number], ['', 'reload failed', 2]);
      assert.equal(resultOf(await post(daemon, getIssue(modern, 3))).number, 3);
    },
  );

  test('on a full disk, tokens still work, and none is said to be made or revoked', withLimits, async (t) => {
    const forge = await startSlowForge(t);
    const env = { ...forge.env, FORGEJO_MCP_STATE_DIR: scratch() };
    const token = await createToken({ env }, 'early');
    const daemon = await startDaemon({ t, env });
    const restore = limit(daemon.child, 'fsize', 0);
    const reply = await post(daemon, getIssue(modern, 1), { token });
    restore();
    assert.equal(resultOf(reply).number, 1);
    await eventually(() => /the token store failed/.test(daemon.log()), 'the failure to be logged');

    for (const words of [
      ['create', 'late'],
      ['revoke', 'early'],
    ]) {
      const { command, args, ...options } = launchOptions({ env, args: ['token', ...words] });
      const { status, stdout, stderr } = spawnSync('prlimit', ['--fsize=0', command, ...args], {
        ...options,
        encoding: 'utf8',
      });
      assert.deepEqual([status, stdout], [1, ''], stderr);
      assert.match(stderr, /token store.*disk/);
    }
    const { stdout } = await run(['token', 'list'], { env });
    assert.deepEqual([/early/.test(stdout), /late/.test(stdout)], [true, false]);
    assert.equal(
      resultOf(await post(daemon, getIssue(modern, 2), { token: await createToken({ env }, 'late') })).number,
      2,
    );
  });
});
