import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { createRepository, createUser } from '../support/forge.js';
import { connect } from '../support/mcp.js';

const body = (n) => `static int helper_${n}(int value)\n{\n    return value * ${n};\n}\n\n`;
const DEEP = `${'folder-with-a-long-name/'.repeat(12)}é.txt`;
let repository, mcp, first;

before(async () => {
  const [user, stranger] = await Promise.all([createUser(), createUser()]);
  repository = await createRepository(user, { private: true });
  first = repository.commit({ 'old.txt': 'needle of old\n' });
  repository.commit({
    'old.txt': null,
    '.gitattributes': '.gitattributes export-ignore\n/tests export-ignore\n',
    'tests/hidden.c': 'needle\n',
    'src/math.c': Array.from({ length: 3000 }, (_, n) => body(n)).join(''),
    'src/notes.md': 'one\ntwo\na Needle (here)\nfour',
    'bundle.js': `${'x'.repeat(5000)}needle${'y'.repeat(5000)}\n`,
    'data.bin': Buffer.from('needle\0'),
    'stored.txt': `version https://git-lfs.github.com/spec/v1\noid sha256:${'0'.repeat(64)}\nsize 5\n`,
    [DEEP]: 'needle\n',
  });
  repository.push();
  mcp = await connect({
    config: { connections: { own: user.connection, stranger: stranger.connection } },
    defaults: { repo: repository.fullName },
  });
});
after(() => mcp.close());

const search = (query, args) => mcp.call('search_code', { query, ...args });

test('a search finds lines, and says what it did not search', async () => {
  for (const source of ['the forge', 'the cache']) {
    const reply = await search('needle');
    assert.deepEqual(
      reply.items,
      [
        { path: 'bundle.js', line: 1, text: `${'x'.repeat(100)}needle${'y'.repeat(194)}`, clipped: true },
        { path: DEEP, line: 1, text: 'needle' },
      ],
      source,
    );
    assert.equal(reply.files_searched, 4);
    assert.deepEqual(reply.not_searched, {
      binary: { count: 1 },
      lfs: { count: 1, first: ['stored.txt'] },
      export_ignore: { count: 2, first: ['.gitattributes', 'tests/hidden.c'] },
    });
  }
});

test('ref, paths, case, patterns and context narrow or widen it', async () => {
  assert.deepEqual((await search('needle', { ref: first.slice(0, 8) })).items, [
    { path: 'old.txt', line: 1, text: 'needle of old' },
  ]);
  const reply = await search('needle (', { ignore_case: true, paths: ['src', '!*.c'], context: 2 });
  assert.deepEqual(reply.items, [
    { path: 'src/notes.md', line: 3, before: 'one\ntwo\n', text: 'a Needle (here)', after: 'four\n' },
  ]);
  assert.deepEqual([reply.files_searched, reply.not_searched], [1, undefined]);
  const rows = await mcp.all('search_code', { query: 'helper_\\d*77\\(', regex: true, limit: 7 });
  assert.deepEqual(
    rows.map((row) => row.line),
    Array.from({ length: 30 }, (_, i) => (i * 100 + 77) * 5 + 1),
  );
  assert.match((await search('needle|haystack')).note, /taken literally/);
  assert.match((await search('needle\\|haystack', { regex: true })).note, /write a\|b/);
  assert.match((await search('one\\ntwo', { regex: true })).note, /one by one/);
  assert.equal((await search('one\\\\ntwo', { regex: true })).note, undefined);
  assert.match((await search('needle', { paths: 'source' })).note, /chooses no file/);
  assert.match(await mcp.fail('search_code', { query: 'needle (', regex: true }), /missing closing parenthesis/);
  assert.match(await mcp.fail('search_code', { query: 'a\nb' }), /line break/);
  assert.match(await mcp.fail('search_code', { query: 'a', ref: 'nosuch' }), /"nosuch"/);
});

test('a cached archive is not served to someone who cannot read the repository', async () => {
  const { commit } = await search('needle');
  for (const ref of [undefined, commit])
    assert.match(
      await mcp.fail('search_code', { query: 'needle', ref, connection: 'stranger' }),
      new RegExp(repository.name),
    );
});

test('finding a function and reading it takes two calls and under 4 KB', async () => {
  const found = await mcp.raw('search_code', { query: 'int helper_2500(' });
  const [{ path, line }] = JSON.parse(found.content[0].text).items;
  const read = await mcp.read('get_file_content', { path, start_line: line, end_line: line + 59 });
  assert.ok(read.text.startsWith(body(2500)));
  assert.ok(JSON.stringify([found.content, read.blocks]).length < 4000);
});
