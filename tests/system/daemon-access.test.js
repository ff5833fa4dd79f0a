// Who gets in, what they may do, and that callers stay apart.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { startDaemon } from '../support/daemon.js';
import { createRepository, createUser } from '../support/forge.js';
import { proxyTo, replyJson, send } from '../support/http.js';
import { run } from '../support/process.js';
import { eventually, scratch } from '../support/programs.js';
import {
  cancellation,
  createToken,
  dial,
  getIssue,
  headOf,
  legacy,
  modern,
  post,
  postForStream,
  resultOf,
  startSlowForge,
  toolCall,
} from '../support/streamable.js';

const ping = legacy('ping');
const newIssue = { repo: 'acme/app', title: 'A private title', body: 'A private body' };
const stateEnv = () => ({ FORGEJO_MCP_STATE_DIR: path.join(scratch(), 'state/new') });
const errorOf = ({ json: { result } }) => (assert.ok(result.isError), result.content[0].text);

test('serve refuses to start without a way in, or with an unsafe one', async (t) => {
  const { env: forge } = await startSlowForge(t);
  const cases = [
    [[], {}, /token create NAME/],
    [['--no-auth'], { config: { publicUrl: 'https://mcp.example.test' } }, /only on a loopback address/],
    [['--no-auth', '--auth', 'tokens'], {}, /contradict/],
    [['--auth', 'none'], {}, /tokens or forge-token/],
    [['--auth', 'forge-token'], {}, /needs a connection/],
    [['--auth', 'forge-token', '--workspace', '.'], { env: forge }, /would open the checkout/],
    [['--listen', '127.0.0.1'], {}, /HOST:PORT/],
    [[], { env: { MCP_BEARER_TOKEN_FILE: '/nonexistent' } }, /bearer token cannot be read/],
    [['--no-auth'], { config: { daemon: { trustedProxies: ['10.0.0.0/33'] } } }, /config.json:1: "trustedProxies"/],
    [['--no-auth'], { config: { daemon: { tlsCertFile: 'missing.pem' } } }, /missing.pem cannot be read/],
  ];
  for (const [args, options, expected] of cases) {
    const { code, stderr } = await run(['serve', '--listen', '127.0.0.1:0', ...args], options);
    assert.equal(code, 2, stderr);
    assert.match(stderr, expected);
  }
});

test('the static token is needed whole, in its header', async (t) => {
  const daemon = await startDaemon({ t });
  for (const token of [null, 'wrong', daemon.token.slice(0, -1), `${daemon.token}0`, `fmcp_${'0'.repeat(64)}`]) {
    const { status, headers } = await post(daemon, ping, { token, path: `/mcp?access_token=${daemon.token}` });
    assert.equal(status, 401);
    assert.match(headers['www-authenticate'], /^Bearer /);
  }
  assert.equal((await send(`${daemon.origin}/metrics`)).status, 401);
  assert.equal((await post(daemon, ping, { headers: { authorization: `bearer  ${daemon.token}` } })).status, 200);
  assert.ok(!daemon.log().includes(daemon.token.slice(0, -1)));
});

test('a personal token is stored hashed, works from the moment it is made, and stops when revoked', async (t) => {
  const env = stateEnv();
  const daemon = await startDaemon({ t, env });
  const list = async () => (await run(['token', 'list'], { env })).stdout.split('\n')[1];
  assert.equal(await list(), '');
  const token = await createToken({ env }, 'laptop');
  assert.match(token, /^fmcp_[0-9a-f]{64}$/);
  const [, expires] = (await list()).match(/^laptop +write +(\S+) +never +all$/);
  assert.equal(Math.round((Date.parse(expires) - Date.now()) / 86400e3), 90);
  assert.equal((await post(daemon, ping, { token })).status, 200);
  assert.match(await list(), /^laptop +write +\S+ +\d{4}-\S+ +all$/);

  const files = fs.readdirSync(env.FORGEJO_MCP_STATE_DIR).map((name) => path.join(env.FORGEJO_MCP_STATE_DIR, name));
  for (const file of files) assert.equal(fs.statSync(file).mode & 0o777, 0o600, file);
  const stored = files.map((file) => fs.readFileSync(file, 'latin1')).join('');
  assert.ok(stored.includes(createHash('sha256').update(token).digest('hex')) && !stored.includes(token.slice(5)));

  for (const [args, code] of [
    [['create', 'laptop'], 1],
    [['create', 'a/b'], 2],
    [['create', 'x', '--days', '0'], 2],
    [['create', 'x', '--scope', 'all'], 2],
    [['create', 'x', '--connections', 'no'], 2],
    [['create', 'x', '--connections', ''], 2],
    [['revoke', 'other'], 1],
    [['revoke'], 2],
  ]) {
    const refused = await run(['token', ...args], { env });
    assert.deepEqual([refused.code, refused.stdout], [code, ''], args.join(' '));
  }
  assert.equal((await run(['token', 'revoke', 'laptop'], { env })).code, 0);
  assert.equal((await post(daemon, ping, { token })).status, 401);
});

test('a call that starts after its token was revoked is refused, though its request had been let in', async (t) => {
  const forge = await startSlowForge(t);
  const env = { ...forge.env, ...stateEnv() };
  const token = await createToken({ env }, 'laptop');
  const client = await dial(await startDaemon({ t, env }));
  const body = JSON.stringify(getIssue(legacy, 1).message);
  client.socket.write(headOf({ token }, `Content-Length: ${body.length}`, 'Expect: 100-continue'));
  await client.until(/100 Continue/);
  await run(['token', 'revoke', 'laptop'], { env });
  client.socket.write(body);
  await client.until(/has expired or was revoked/);
  assert.deepEqual(forge.requests, []);
});

test("revoking or replacing a token ends its subscriptions and waiting calls, and nobody else's", async (t) => {
  const forge = await startSlowForge(t);
  const file = path.join(scratch(), 'static');
  const [before, after] = ['a', 'b'].map((letter) => letter.repeat(32));
  fs.writeFileSync(file, before, { mode: 0o600 });
  const env = { ...forge.env, ...stateEnv(), MCP_BEARER_TOKEN_FILE: file };
  const [lost, kept] = [await createToken({ env }, 'lost'), await createToken({ env }, 'kept')];
  const daemon = await startDaemon({ t, env, token: null, limits: { keepAliveSeconds: 1 } });
  const listen = (token) => postForStream(daemon, modern('subscriptions/listen', { notifications: {} }), { token });
  const [ofLost, ofKept, ofStatic] = await Promise.all([lost, kept, before].map(listen));
  const waiting = postForStream(daemon, getIssue(legacy, 100), { token: lost });
  const { dropped } = await forge.held(100);
  await run(['token', 'revoke', 'lost'], { env });
  await Promise.all([ofLost.ended, dropped, (await waiting).ended]);
  assert.equal(ofStatic.response.closed, false);
  fs.writeFileSync(file, after);
  daemon.child.kill('SIGHUP');
  await ofStatic.ended;
  const heard = ofKept.text().length;
  await eventually(() => ofKept.text().slice(heard).includes('keep-alive'), 'a further keep-alive');
});

test('scope and connections bound what a token lists and runs, and every write is audited', async (t) => {
  const forge = await startSlowForge(t);
  const connection = (name) => ({ baseUrl: forge.url, token: `${name}-token`, elevatedToken: `${name}-elevated` });
  const options = {
    env: { ...stateEnv(), FORGEJO_MCP_ELEVATED: '1' },
    config: { connections: { work: connection('work'), lab: connection('lab') } },
  };
  const reader = { token: await createToken(options, 'reader', '--scope', 'read') };
  const writer = { token: await createToken(options, 'writer', '--connections', 'lab') };
  const admin = { token: await createToken(options, 'admin', '--scope', 'elevated') };
  const daemon = await startDaemon({ t, ...options, token: null });
  const tools = async (caller) => (await post(daemon, modern('tools/list'), caller)).json.result.tools;
  assert.deepEqual(
    (await tools(reader)).filter(({ annotations }) => !annotations.readOnlyHint),
    [],
  );
  const lists = async (caller, tool) => (await tools(caller)).some(({ name }) => name === tool);
  assert.deepEqual(
    [await lists(writer, 'create_issue'), await lists(writer, 'delete_repo'), await lists(admin, 'delete_repo')],
    [true, false, true],
  );

  const call = (caller, name, args) => post(daemon, toolCall(modern, name, args), caller);
  assert.match(errorOf(await call(reader, 'create_issue', newIssue)), /read-only/);
  assert.match(
    errorOf(await call(reader, 'call_write_tool', { name: 'create_issue', arguments: newIssue })),
    /read-only/,
  );
  assert.match(errorOf(await call(writer, 'create_repo', { name: 'new' })), /elevated/);
  errorOf(await call(writer, 'get_issue', { repo: 'acme/app', index: 1, connection: 'work' }));
  assert.deepEqual(forge.requests, []);
  assert.equal(resultOf(await post(daemon, getIssue(modern, 1), writer)).title, 'lab-token');
  resultOf(await call(writer, 'call_write_tool', { name: 'create_issue', arguments: newIssue }));
  resultOf(await call(admin, 'create_repo', { name: 'new', organization: 'acme' }));

  await daemon.stop();
  const lines = daemon
    .log()
    .split('\n')
    .filter((line) => line.startsWith('{'))
    .map((line) => JSON.parse(line));
  assert.deepEqual(
    lines.map(({ time, ...rest }) => (assert.ok(Date.parse(time)), rest)),
    [
      { audit: 'write', caller: 'token:reader#1', tool: 'create_issue', outcome: 'error' },
      { audit: 'write', caller: 'token:reader#1', tool: 'call_write_tool', outcome: 'error' },
      { audit: 'elevated', caller: 'token:writer#2', tool: 'create_repo', outcome: 'error' },
      {
        audit: 'write',
        caller: 'token:writer#2',
        tool: 'create_issue',
        connection: 'lab',
        repository: 'acme/app',
        outcome: 'ok',
      },
      {
        audit: 'elevated',
        caller: 'token:admin#3',
        tool: 'create_repo',
        connection: 'work',
        repository: 'acme/new',
        outcome: 'ok',
      },
    ],
  );
  assert.doesNotMatch(daemon.log(), /private|fmcp_|-token|-elevated/);
});

test('a cancellation reaches only the call of its own caller and session', async (t) => {
  const forge = await startSlowForge(t);
  const env = { ...forge.env, ...stateEnv() };
  const [alice, bob] = [await createToken({ env }, 'alice'), await createToken({ env }, 'bob')];
  const daemon = await startDaemon({ t, env });
  const as = (token, session) => ({ token, headers: { 'mcp-session-id': session } });
  const callers = [as(alice, 'one'), as(alice, 'two'), as(alice, undefined), as(bob, 'one')];
  const calls = [];
  for (const [i, caller] of callers.entries()) {
    calls.push(post(daemon, getIssue(legacy, 100 + i, 7), caller));
    await forge.held(100 + i);
  }
  for (const caller of [as(bob, 'two'), as(alice, undefined), as(bob, 'one')])
    await post(daemon, cancellation(7), caller);
  assert.equal((await calls[3]).status, 202);
  for (const i of [2, 1, 0]) {
    (await forge.held(100 + i)).release();
    assert.equal(resultOf(await calls[i]).number, 100 + i);
  }
});

test('with --auth forge-token, concurrent callers each act as themselves and never as the operator', async (t) => {
  const [operator, ...people] = await Promise.all([createUser(), createUser(), createUser()]);
  const repositories = await Promise.all(people.map((person) => createRepository(person, { private: true })));
  const proxy = await proxyTo(operator.instance);
  t.after(proxy.close);
  const env = {
    FORGEJO_BASE_URL: proxy.url,
    FORGEJO_TOKEN: operator.token,
    FORGEJO_MCP_ELEVATED: '1',
    FORGEJO_MCP_ELEVATED_TOKEN: await operator.newToken(),
  };
  const daemon = await startDaemon({
    t,
    env,
    args: ['--auth', 'forge-token'],
    config: { connections: { other: operator.connection } },
  });
  const call = ({ token }, name, args) => post(daemon, toolCall(modern, name, args), { token });
  await Promise.all(
    people.map(async (person, i) =>
      resultOf(await call(person, 'create_issue', { repo: repositories[i].fullName, title: person.name })),
    ),
  );
  for (const [i, person] of people.entries())
    assert.equal((await repositories[i].api('GET', '/issues/1')).user.login, person.name);
  await Promise.all(
    Array.from({ length: 40 }, async (_, n) => {
      const [who, whose] = [n % 2, (n >> 1) % 2];
      const reply = await call(people[who], 'get_issue', { repo: repositories[whose].fullName, index: 1 });
      if (who === whose) assert.equal(resultOf(reply).title, people[who].name);
      else errorOf(reply);
    }),
  );

  assert.match(errorOf(await call(people[0], 'delete_repo', { repo: repositories[0].fullName })), /elevated/);
  errorOf(await call(people[0], 'get_issue', { repo: repositories[0].fullName, index: 1, connection: 'other' }));
  for (const token of [null, 'f'.repeat(40), daemon.token])
    assert.equal((await post(daemon, ping, { token })).status, 401);
  const narrow = { token: await people[0].newToken(['read:issue']) };
  assert.equal(resultOf(await call(narrow, 'get_issue', { repo: repositories[0].fullName, index: 1 })).number, 1);
  assert.ok(
    proxy.requests.every(({ headers }) => headers.authorization && !headers.authorization.includes(operator.token)),
  );
  assert.match(daemon.log(), new RegExp(`"caller":"user:${people[0].name}/`));
  assert.ok(!daemon.log().includes(people[0].token));

  proxy.intercept = (request, response) => replyJson(response, {});
  assert.equal((await post(daemon, ping, { token: 'e'.repeat(40) })).status, 502);
  const leaving = new AbortController();
  const dropped = new Promise(
    (resolve) => (proxy.intercept = (request, response) => (response.on('close', resolve), leaving.abort())),
  );
  await assert.rejects(post(daemon, ping, { token: 'd'.repeat(40), signal: leaving.signal }));
  await dropped;
});
