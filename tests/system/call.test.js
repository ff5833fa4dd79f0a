// The command line, and its `call` command.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import { test } from 'node:test';
import { replyJson } from '../support/http.js';
import { run, start } from '../support/process.js';
import { ISSUE, READ, TOKEN, WRITE, serveFor } from '../support/rpc.js';

async function shellFor(t, handler) {
  const forge = await serveFor(t, handler);
  const env = { FORGEJO_BASE_URL: forge.url, FORGEJO_TOKEN: TOKEN };
  return { forge, env, call: (args, input) => run(['call', ...args], { env, input }) };
}

test('arguments come as pairs, as JSON, from standard input, or mixed', async (t) => {
  const { forge, call } = await shellFor(t);
  const body = 'a=b "c"\n$HOME';
  const forms = [
    [['repo=acme/app', 'index=#7', `body=${body}`]],
    [['--args', JSON.stringify({ ...READ, body })]],
    [['--args', '-'], `\ufeff${JSON.stringify({ ...READ, body })}\r\n`],
    [[`body=${body}`, `--args=${JSON.stringify(READ)}`]],
  ];
  for (const [args, input] of forms) {
    assert.deepEqual(await call(['create_issue_comment', ...args], input), {
      code: 0,
      stdout: '{"id":70}\n',
      stderr: '',
    });
    assert.deepEqual(
      [forge.requests.at(-1).path, forge.requests.at(-1).json],
      ['/api/v1/repos/acme/app/issues/7/comments', { body }],
    );
  }
});

test('the key of a list may repeat', async (t) => {
  const { call } = await shellFor(t, (request, response) =>
    replyJson(response, [{ ...ISSUE, body: 'Text' }], 200, { 'x-total-count': 1 }),
  );
  const { stdout } = await call(['list_issues', 'repo=acme/app', 'fields=title', 'fields=body', 'fields=number']);
  assert.deepEqual(JSON.parse(stdout).items, [{ number: 7, title: 'Stalls', body: 'Text' }]);
});

test('a tool error is exit code 1, on standard error', async (t) => {
  const { forge, call } = await shellFor(t, (request, response) => replyJson(response, { message: 'No' }, 403));
  const cases = [
    [['get_issue', 'repo=acme/app', 'index=7'], /HTTP 403/],
    [['get_issue', 'repo=acme/app', 'indx=7'], /"indx".*"index"/],
    [['--read-only', 'create_issue_comment', '--args', JSON.stringify(WRITE)], /read-only/],
  ];
  for (const [args, explanation] of cases) {
    const { code, stdout, stderr } = await call(args);
    assert.match(stderr, explanation);
    assert.deepEqual([code, stdout], [1, '']);
  }
  assert.equal(forge.requests.length, 1);
});

test('bad usage is exit code 2, and a value that may be a secret is not echoed', async () => {
  const cases = [
    [['call'], /needs a tool's name/],
    [['cal'], /no command "cal".*"call"/],
    [['call', 'get_isue'], /"get_issue"/],
    [['call', 'get_issue', '7'], /not of the form KEY=VALUE/],
    [['call', 'get_issue', 'index=7', 'index=8'], /"index" is given twice/],
    [['call', 'get_issue', '--args', '{index:7}'], /--args must be a JSON object/],
    [['call', 'get_issue', '--args', '[]'], /--args must be a JSON object/],
    [['call', 'get_issue', '--args'], /"--args" needs a value/],
    [['--args', '{}'], /belongs to another command/],
    [['--readonly'], /"--readonly".*"--read-only"/],
    [['--log-level', 'loud'], /error, warn, info/],
    [[`--token=${TOKEN}`], /"--token" is not known/],
    [[`-t${TOKEN}`], /"-t" is not known/],
    [['call', 'get_issue', '-xy'], /"-x" is not known/],
  ];
  await Promise.all(
    cases.map(async ([args, explanation]) => {
      const { code, stdout, stderr } = await run(args);
      assert.match(stderr, explanation);
      assert.deepEqual([code, stdout, stderr.includes(TOKEN)], [2, '', false]);
    }),
  );
});

test('help and the version need no working configuration', async () => {
  const env = { FORGEJO_BASE_URL: 'not a url' };
  assert.match((await run(['--version'], { env })).stdout, /^forgejo-mcp \d+\.\d+\.\d+\n$/);
  assert.match((await run(['call', '-h'], { env })).stdout, /call TOOL \[KEY=VALUE/);
});

test(
  'a result that cannot be written is a failure',
  { skip: !fs.existsSync('/dev/full') && 'there is no /dev/full' },
  async (t) => {
    const { env } = await shellFor(t);
    const child = start(
      { env, args: ['call', 'get_issue', '--args', JSON.stringify(READ)] },
      { stdio: ['ignore', fs.openSync('/dev/full', 'w'), 'ignore'] },
    );
    assert.deepEqual(await once(child, 'exit'), [1, null]);
  },
);
