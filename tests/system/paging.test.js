// Following next_page yields every row once, however the forge pages and whatever it says about it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { replyJson } from '../support/http.js';
import { serveFor, startAgainst } from '../support/rpc.js';

const range = (count) => Array.from({ length: count }, (_, i) => i + 1);
const HINTS = {
  'a total': ({ count }) => ({ 'x-total-count': count }),
  'links alone': ({ more }) => ({ link: more ? '<?page=next>; rel="next"' : '<?page=1>; rel="first"' }),
  'no hint': () => ({}),
};

/** The repository acme/N has N issues, each with the body `bodyOf(number)`. */
function pagingForge({ cap, hint, statesCap = true, bodyOf = () => '' }) {
  return ({ path, query }, response) => {
    if (path.endsWith('/settings/api'))
      return statesCap ? replyJson(response, { max_response_items: cap }) : response.writeHead(403).end();
    const count = Number(path.split('/').at(-2));
    const size = Math.min(cap, Number(query.get('limit')));
    const end = Number(query.get('page')) * size;
    const rows = range(count)
      .slice(end - size, end)
      .map((number) => ({ number, title: 'Stalls', body: bodyOf(number) }));
    return replyJson(response, rows, 200, hint({ count, more: end < count }));
  };
}

/** Every row, with bodies that were cut put together again. */
async function readAll(rpc, count, args) {
  const rows = [];
  for (let page = 1; page;) {
    const reply = await rpc.call('list_issues', { repo: `acme/${count}`, ...args, page });
    assert.ok(Buffer.byteLength(JSON.stringify(reply)) <= 32000);
    assert.ok(reply.count === reply.items.length && reply.count <= args.limit);
    assert.equal(reply.total_count ?? count, count);
    assert.ok(reply.count > 0 || count === 0, 'next_page led to an empty page');
    for (let part = reply; part.next;) {
      part = await rpc.call('list_issues', part.next);
      reply.items[0].body += part.items[0].body;
    }
    rows.push(...reply.items);
    page = reply.next_page;
  }
  return rows;
}

for (const [name, hint] of Object.entries(HINTS)) {
  for (const [cap, statesCap] of [
    [50, true],
    [20, true],
    [100, true],
    [50, false],
    [20, false],
  ]) {
    test(`${name}, and ${statesCap ? 'a stated' : 'an unstated'} cap of ${cap}`, async (t) => {
      const { url } = await serveFor(t, pagingForge({ cap, hint, statesCap }));
      // A fresh server for each limit, since a server remembers the cap.
      for (const limit of [7, 30, 50, 55, 1000]) {
        const rpc = startAgainst(t, url);
        for (const count of [0, 3, 101, 1, 20, 30, 45, 50, 100]) {
          assert.deepEqual(
            (await readAll(rpc, count, { limit })).map((row) => row.number),
            range(count),
            `${count} rows, limit ${limit}`,
          );
        }
      }
    });
  }

  test(`${name}, and rows that strain the budget`, async (t) => {
    const bodyOf = (number) => `${number} "é"\n`.repeat([1, 900, 2900, 30, 9000][number % 5]);
    const rpc = startAgainst(t, (await serveFor(t, pagingForge({ cap: 20, hint, bodyOf }))).url);
    for (const limit of [1, 4, 30]) {
      const rows = await readAll(rpc, 23, { limit, fields: ['body'] });
      assert.ok(rows.length === 23 && rows.every(({ body }, i) => body === bodyOf(i + 1)), `limit ${limit}`);
    }
  });
}

test('a later page may be the first one asked for', async (t) => {
  for (const hint of Object.values(HINTS)) {
    for (const [page, expected] of [
      [2, range(50).slice(30)],
      [3, []],
    ]) {
      const rpc = startAgainst(t, (await serveFor(t, pagingForge({ cap: 20, hint }))).url);
      assert.deepEqual(
        (await rpc.call('list_issues', { repo: 'acme/50', page })).items.map((row) => row.number),
        expected,
      );
    }
  }
});

test('a short list that ignores paging is given once', async (t) => {
  const forge = ({ path }, response) =>
    path.endsWith('/settings/api')
      ? response.writeHead(403).end()
      : replyJson(
          response,
          range(3).map((number) => ({ number })),
        );
  const rpc = startAgainst(t, (await serveFor(t, forge)).url);
  assert.deepEqual(
    (await readAll(rpc, 3, { limit: 30 })).map((row) => row.number),
    range(3),
  );
});

/** Pages through 63 issues, passing the list and each page to `change`, and returns the numbers that were shown. */
async function pageWhileChanging(t, { hint, change, ...args }) {
  const list = range(63);
  const forge = ({ path, query }, response) => {
    if (path.endsWith('/version')) return replyJson(response, { version: '15.0.3+gitea-1.22.0' });
    if (path.endsWith('/settings/api')) return replyJson(response, { max_response_items: 20 });
    const size = Math.min(20, Number(query.get('limit')));
    const end = Number(query.get('page')) * size;
    const rows = list.slice(end - size, end).map((number) => ({ number }));
    return replyJson(response, rows, 200, hint({ count: list.length, more: end < list.length }));
  };
  const rpc = startAgainst(t, (await serveFor(t, forge)).url);
  const seen = [];
  for (let page = 1; page && seen.length < 200;) {
    const reply = await rpc.call('list_issues', { repo: 'acme/shop', ...args, page });
    const numbers = reply.items.map((row) => row.number);
    seen.push(...numbers);
    change(list, numbers);
    page = reply.next_page;
  }
  return seen;
}

const remove = (list, numbers) => list.splice(0, list.length, ...list.filter((each) => !numbers.includes(each)));
const odd = (numbers) => numbers.filter((each) => each % 2);

for (const [name, hint] of Object.entries(HINTS)) {
  test(`${name}, and a caller who changes the list between pages`, async (t) => {
    const changes = {
      'removes every row': remove,
      'removes some rows': (list, numbers) => remove(list, odd(numbers)),
      'adds rows in front': (list) => list.unshift(list.length + 100, list.length + 101),
    };
    for (const [what, change] of Object.entries(changes)) {
      for (const limit of [7, 20, 30])
        assert.deepEqual(await pageWhileChanging(t, { hint, change, limit }), range(63), `${what}, limit ${limit}`);
    }
  });

  test(`${name}, and nothing is left out when the next page's first row goes too`, async (t) => {
    const change = (list, numbers) => remove(list, [...odd(numbers), ...(numbers[0] === 1 ? [21] : [])]);
    const seen = await pageWhileChanging(t, { hint, change, limit: 20 });
    assert.deepEqual(
      range(63).filter((number) => !seen.includes(number)),
      [21],
    );
  });
}

test('nothing is left out when rows join the end of the list, which its total cannot tell from the front', async (t) => {
  const change = (list, numbers) => remove(list, numbers) && numbers[0] === 1 && list.push(64, 65);
  assert.deepEqual(await pageWhileChanging(t, { hint: HINTS['a total'], change, limit: 20 }), range(65));
});

test('rows that an edit moves to the end of the least recently updated are not shown again', async (t) => {
  const change = (list, numbers) => remove(list, numbers) && list.push(...numbers);
  for (const limit of [7, 20, 30])
    assert.deepEqual(
      await pageWhileChanging(t, { hint: HINTS['a total'], change, limit, sort: 'leastupdate' }),
      range(63),
    );
});
