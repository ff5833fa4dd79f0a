// Arguments are read as models send them, and whatever is unclear is refused before a request is made.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { replyJson } from '../support/http.js';
import { ISSUE, READ, serveFor, startAgainst, startRpc } from '../support/rpc.js';

const { repo } = READ;
const LABELS = [
  { id: 1, name: 'bug' },
  { id: 2, name: 'good first issue' },
];

function answer({ method, path, json }, response) {
  const rows = path.endsWith('/app/labels') ? LABELS : [];
  if (path.endsWith('/v1/version')) replyJson(response, { version: '1.25.5' }, path.includes('forgejo') ? 404 : 200);
  else if (method === 'GET' && /s$/.test(path)) replyJson(response, rows, 200, { 'x-total-count': rows.length });
  else replyJson(response, { ...ISSUE, title: json?.title });
}

async function session(t) {
  const forge = await serveFor(t, answer);
  const rpc = startAgainst(t, forge.url);
  return {
    rpc,
    forge,
    /** The last request of a call that must succeed. */
    sent: async (name, args) => (await rpc.call(name, args)) && forge.requests.at(-1),
    async refused(name, args, explanation) {
      const before = forge.requests.length;
      assert.match(await rpc.fail(name, args), explanation);
      assert.equal(forge.requests.length, before, `a request was sent for ${JSON.stringify(args)}`);
    },
  };
}

test('an index', async (t) => {
  const { sent, refused } = await session(t);
  for (const index of [12, '12', '12.0', ' 12 ', '#12', '!12', '1.2e1'])
    assert.match((await sent('get_issue', { repo, index })).path, /issues\/12$/);
  for (const index of [1.5, 'twelve', '12abc', '0x0c', '1,200', '12 13', 'NaN', '#', true, [12], {}])
    await refused('get_issue', { repo, index }, /"index" must be a whole number/);
  for (const index of [-1, 1e300, '9007199254740993'])
    await refused('get_issue', { repo, index }, /"index" must be from 1 to/);
  for (const index of [undefined, null, '', 0])
    await refused('get_issue', { repo, index }, /needs the argument "index"/);
});

test('a repository', async (t) => {
  const { sent, refused } = await session(t);
  const forms = [
    { owner: 'acme', repo: 'app' },
    { repo },
    { owner: 'ACME', repo },
    { owner: '', repo: ` ${repo} ` },
    { owner: null, repo, connection: '' },
  ];
  for (const form of forms)
    assert.equal((await sent('get_issue', { ...form, index: 7 })).path, '/api/v1/repos/acme/app/issues/7');
  const bad = [
    [{ repo: 'app' }, /"owner"/],
    [{ owner: 'other', repo }, /different owners/],
    [{ owner: 'o/x/../../admin', repo: 'app' }, /"owner" must be a name/],
    [{ owner: 'acme', repo: 'r?x=1' }, /"repo" must be a name/],
    [{ repo: 'http://host/acme/app' }, /"repo" must be a name or owner\/name, not "http:/],
    [{ repo: 'acme/..' }, /"repo" must be a name/],
    [{ repo: 'acme/a%2Fb' }, /"repo" must be a name/],
    [{ repo: 'acme/app\r\nX: y' }, /"repo" must be on one line/],
    [{ repo, connection: 'froge' }, /no connection named "froge".*forge/],
  ];
  for (const [form, explanation] of bad) await refused('get_issue', { ...form, index: 7 }, explanation);
});

test('the address of a repository stands for its name and its connection', async (t) => {
  const { url, requests } = await serveFor(t, answer);
  const connections = { first: { baseUrl: `${url}/one` }, second: { baseUrl: `${url}/two` } };
  const rpc = startRpc(t, { config: { connections } });
  for (const ending of ['', '/', '.git']) {
    await rpc.call('get_issue', { repo: `${url}/two/acme/app${ending}`, index: 7 });
    assert.equal(requests.at(-1).path, '/two/api/v1/repos/acme/app/issues/7');
  }
  for (const args of [
    { repo: `${url}/two/acme/app`, connection: 'first' },
    { repo: `${url}/three/acme/app` },
    { repo: `${url}/two/acme/app/issues/7` },
  ])
    assert.match(await rpc.fail('get_issue', { ...args, index: 7 }), /"repo" must be a name or owner\/name/);
  assert.equal(requests.length, 3);
});

test('choices, times and search words', async (t) => {
  const { sent, refused } = await session(t);
  const { query } = await sent('list_issues', { repo, state: ' CLOSED', q: 'a&b=c#é+%x' });
  assert.deepEqual([query.get('state'), query.get('q')], ['closed', 'a&b=c#é+%x']);
  await refused(
    'list_issues',
    { repo, state: 'close' },
    /"state" cannot be "close".*Did you mean "closed".*open, closed, all/,
  );
  const midnights = [
    '2026-03-04',
    '2026-03-04T00:00:00Z',
    '2026-03-04 00:00',
    '2026-03-04t00:00:00.000z',
    '2026-03-04T02:00:00+02:00',
    '2026-03-03T19:00-0500',
  ];
  for (const since of midnights)
    assert.equal((await sent('list_issues', { repo, since })).query.get('since'), '2026-03-04T00:00:00Z', since);
  for (const since of ['03/04/2026', '2026-02-30', '2026-03-04T25:00', 'yesterday', 1772582400])
    await refused('list_issues', { repo, since }, /"since" must be a date or time/);
});

test('booleans', async (t) => {
  const { sent, refused } = await session(t);
  const release = { repo, id: 70 };
  for (const [draft, meant] of [
    [true, true],
    ['true', true],
    ['False', false],
    [false, false],
    [1, true],
    ['0', false],
  ]) {
    assert.equal((await sent('edit_release', { ...release, draft })).json.draft, meant);
  }
  for (const draft of ['maybe', 2, {}])
    await refused('edit_release', { ...release, draft }, /"draft" must be true or false/);
});

test('lists', async (t) => {
  const { sent, refused } = await session(t);
  const forms = [
    [
      ['bug', 'good first issue'],
      [1, 2],
    ],
    ['["bug", 2]', [1, 2]],
    ['good first issue', [2]],
    [1, [1]],
    [['', null, 'bug'], [1]],
  ];
  for (const [labels, ids] of forms)
    assert.deepEqual((await sent('create_issue', { repo, title: 'T', labels })).json.labels, ids);
  await refused('create_issue', { repo, title: 'T', labels: [['bug']] }, /"labels\[0\]" must be a string, not a list/);
  await refused('create_issue', { repo, title: 'T', labels: Array(101).fill('bug') }, /101 items/);
});

test('placeholders are absent, and only clear erases', async (t) => {
  const { sent, refused } = await session(t);
  for (const [body, assignees, milestone] of [
    ['', [], 0],
    [null, null, null],
    ['', '[]', ''],
    ['', [''], ''],
  ]) {
    assert.deepEqual(
      (
        await sent('edit_issue', {
          ...READ,
          title: 'T',
          body,
          assignees,
          milestone,
          due_date: '',
          state: '',
          clear: [],
        })
      ).json,
      { title: 'T' },
    );
  }
  assert.deepEqual((await sent('edit_issue', { ...READ, clear: 'body' })).json, { body: '' });
  await refused('edit_issue', { ...READ, body: 'New', clear: ['body'] }, /both given and listed in "clear"/);
  await refused('edit_issue', { ...READ, clear: ['bdy'] }, /Did you mean "body"/);
  assert.equal((await sent('list_issues', { repo, page: 0, limit: null, fields: [] })).query.get('page'), '1');
});

test('text is sent verbatim, or refused', async (t) => {
  const { sent, refused } = await session(t);
  for (const body of ['  two\r\n\tlines \\ "quoted" \u001b 😀 \u2028\n', '["not a list"]', 'null'])
    assert.equal((await sent('create_issue_comment', { ...READ, body })).json.body, body);
  for (const body of ['half \ud83d', '\ud83dA', '\ude00'])
    await refused('create_issue_comment', { ...READ, body }, /"body" is not valid Unicode/);
  await refused('create_issue_comment', { ...READ, body: 'a\0b' }, /"body" must be text without NUL/);
  await refused('create_issue_comment', { ...READ, body: { text: 'x' } }, /"body" must be a string, not an object/);
});

test('the arguments as a whole', async (t) => {
  const { rpc, sent, refused } = await session(t);
  assert.match((await sent('get_issue', JSON.stringify(READ))).path, /issues\/7$/);
  await refused('get_issue', [repo, 7], /must be a JSON object/);
  await refused('get_issue', { repo, indx: 7 }, /no argument "indx".*Did you mean "index"/);
  for (const name of ['number', 'issue_number', 'pull_number'])
    await refused('get_issue', { repo, [name]: 7 }, /Did you mean "index"\?/);
  const review = { ...READ, comments: [{ path: 'a', line: 1 }] };
  await refused('create_pull_request_review', review, /"comments\[0\].line". Did you mean "new_position"\?/);
  assert.match((await rpc.request('tools/call', { name: 'revert' })).error.message, /find_tools/);
  await refused('get_issue', { ...READ, 'index\0x': 8 }, /no argument/);
  rpc.send(
    '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_issue","arguments":{"repo":"acme/app","index":7,"index":8}}}',
  );
  assert.match((await rpc.next()).result.content[0].text, /"index" is given twice/);
});
