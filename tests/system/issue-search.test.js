// Issue search finds the issues with every word, whichever forge and indexer answers.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createRepository, createUser, isForgejo, plainForge, secureForge } from '../support/forge.js';
import { replyJson } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';
import { serveFor, startAgainst } from '../support/rpc.js';

const ISSUES = [
  { title: 'Segfault in recvmmsg', body: 'A crash at startup' },
  { title: 'Segfault on exit' },
  { title: 'Crash with -Werror', body: 'It says is:open, and stops at 100%' },
  { title: 'Empty the trash' },
];
const SEARCHES = [
  ['recvmmsg segfault', [1]],
  ['segfault crash', [1]],
  ['crash AND Segfault', [1]],
  ['crash', [3, 1]],
  ['crash -Werror', [3]],
  ['crash 100%', [3]],
  ['"segfault on" exit', [2]],
  ['"is:open" crash', [3]],
  ['segfault walrus', [2]],
  ['segfault trash', []],
];

for (const [indexer, forge] of [
  ['db', plainForge],
  ['default', secureForge],
]) {
  test(`every word counts, in any order and any part, under the ${indexer} indexer`, async (t) => {
    const user = await createUser(forge);
    const repository = await createRepository(user);
    for (const issue of ISSUES) await repository.api('POST', '/issues', issue);
    await repository.api('POST', '/issues/2/comments', { body: 'The walrus did it' });
    for (const word of ['walrus', 'empty', 'werror', 'recvmmsg'])
      await eventually(async () => (await repository.api('GET', `/issues?q=${word}`)).length > 0, 'the index');
    const mcp = await connect({ t, env: user.env });
    for (const [tool, scope] of [
      ['list_issues', { repo: repository.fullName }],
      ['search_issues', { owner: user.name }],
    ]) {
      for (const [q, expected] of SEARCHES) {
        const rows = await mcp.all(tool, { ...scope, q, limit: 1 });
        assert.deepEqual(
          rows
            .map((row) => row.number)
            .sort()
            .reverse(),
          expected,
          `${tool}: ${q}`,
        );
      }
      assert.match(
        await mcp.fail(tool, { ...scope, q: 'is:open label:"good one"' }),
        /"state" for "is:open".*"labels" for "label:/,
      );
      assert.match(await mcp.fail(tool, { ...scope, q: 'crash OR segfault' }), /once for each/);
      assert.match(await mcp.fail(tool, { ...scope, q: '->' }), /letter or digit/);
    }
    const ranked = { repo: repository.fullName, q: 'crash', sort: 'relevance' };
    if (isForgejo()) assert.equal((await mcp.call('list_issues', ranked)).count, 2);
    else assert.match(await mcp.fail('list_issues', ranked), /cannot rank/);
  });
}

const textOf = ({ title, body = '' }) => `${title} ${body}`.toLowerCase();
const tokensOf = (q) => [...q.toLowerCase().matchAll(/([+-]?)(?:"([^"]*)"|(\S+))/g)];
/** Unquoted words also find their misspellings, as "crash" finds "trash". */
const hasToken = (text, [, , exact, loose]) => text.includes(exact ?? loose.slice(1));

/** How each of Forgejo's indexers was seen to read a query. */
const FORGEJO_INDEXERS = [
  ['11.0.1', 'db', (text, q) => text.includes(q.toLowerCase())],
  ['15.0.0', 'db', (text, q) => text.includes(tokensOf(q).at(-1).slice(2).join(''))],
  ...['11.0.1', '15.0.0'].map((version) => [
    version,
    'default',
    (text, q) =>
      tokensOf(q).some(([, sign]) => sign)
        ? tokensOf(q).every((token) => !token[1] || hasToken(text, token) === (token[1] === '+'))
        : tokensOf(q).some((token) => hasToken(text, token)),
  ]),
];

async function standIn(t, version, issues, matches) {
  const { url } = await serveFor(t, ({ path, query }, response) => {
    if (path.endsWith('/version')) return replyJson(response, { version: `${version}+gitea-1.22.0` });
    const found = issues.filter((issue) => !query.has('q') || matches(textOf(issue), query.get('q')));
    const [page, limit] = ['page', 'limit'].map((key) => Number(query.get(key)));
    return replyJson(response, found.slice((page - 1) * limit, page * limit), 200, { 'x-total-count': found.length });
  });
  const rpc = startAgainst(t, url);
  return (args) => rpc.call('list_issues', { repo: 'acme/shop', ...args });
}

for (const [version, indexer, matches] of FORGEJO_INDEXERS) {
  test(`every word counts on a stand-in for Forgejo ${version} with the ${indexer} indexer`, async (t) => {
    const list = await standIn(t, version, ISSUES.map((issue, i) => ({ number: i + 1, ...issue })).reverse(), matches);
    for (const [q, expected] of SEARCHES.filter(([each]) => !each.includes('walrus')))
      assert.deepEqual(
        (await list({ q })).items.map((row) => row.number),
        expected,
        q,
      );
  });
}

test('a word too common to look up is sought in titles and bodies, and unread comments are owned up to', async (t) => {
  const issues = Array.from({ length: 600 }, (_, i) => ({ number: 600 - i, title: 'The usual' }));
  issues.at(-1).body = 'A walrus';
  const list = await standIn(t, '15.0.0', issues, FORGEJO_INDEXERS[1][2]);
  const found = await list({ q: 'usual walrus' });
  assert.deepEqual([found.items, found.not_searched], [[{ number: 1, title: 'The usual' }], undefined]);
  issues.push({ number: 601, title: 'Another walrus', comments: 1 });
  assert.match((await list({ q: 'usual walrus' })).not_searched, /"usual".*comments/);
});

test("Forgejo's order by due date, which counts a milestone's, is not used", async (t) => {
  const issues = [
    { number: 1 },
    { number: 2, due_date: '2030-01-01T00:00:00Z' },
    { number: 3, due_date: '2031-01-01T00:00:00Z' },
  ];
  const list = await standIn(t, '15.0.0', issues);
  assert.deepEqual(
    (await list({ sort: 'farduedate' })).items.map((row) => row.number),
    [3, 2, 1],
  );
});
