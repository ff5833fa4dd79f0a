// search_code against a stand-in forge whose archives are odd, damaged or endless.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { Readable, pipeline } from 'node:stream';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { startWithClock } from '../support/clock.js';
import { replyJson } from '../support/http.js';
import { eventually, scratch } from '../support/programs.js';
import { cancellation, serveFor, toolCall } from '../support/rpc.js';

const MIB = 1 << 20;
const END = Buffer.alloc(1024);

function header(name, size = 0) {
  const block = Buffer.alloc(512);
  block.write(name);
  block.write(size.toString(8), 124);
  block.write(name.endsWith('/') ? '5' : '0', 156);
  block.write(block.reduce((sum, byte) => sum + byte, 8 * 32).toString(8), 148);
  return block;
}

/** {path: text}; a folder's path ends in a slash. */
const entries = (files, prefix = '') =>
  Object.entries(files).flatMap(([name, text]) => [
    header(prefix + name, text.length),
    Buffer.from(text),
    Buffer.alloc(-text.length & 511),
  ]);
const archiveOf = (files, prefix = 'app/') =>
  gzipSync(Buffer.concat([...(prefix ? [header(prefix)] : []), ...entries(files, prefix), END]), { level: 1 });

/** A server whose forge has `files` at every commit, and answers for their archive with the pieces of `archive()`. */
async function start(t, files, archive = () => [archiveOf(files)], env = { TMPDIR: scratch() }) {
  const tree = Object.keys(files).map((name) => ({
    path: name.replace(/\/$/, ''),
    type: name.endsWith('/') ? 'tree' : 'blob',
  }));
  const forge = await serveFor(t, ({ path, query }, response) => {
    if (path.includes('/archive/')) pipeline(Readable.from(archive()), response, () => {});
    else if (path.includes('/trees/'))
      replyJson(response, { tree: tree.slice(0, Number(query.get('per_page'))), total_count: tree.length });
    else replyJson(response, { sha: path.match(/\d*$/)[0].padStart(40, 'a') });
  });
  const rpc = startWithClock(t, forge.url, env);
  const target = (descriptor) => fs.existsSync(descriptor) && fs.statSync(descriptor, { throwIfNoEntry: false });
  const folder = `/proc/${rpc.child.pid}/fd`;
  return {
    rpc,
    forge,
    search: (args) => rpc.call('search_code', { repo: 'acme/app', query: 'needle', ...args }),
    refusal: (args) => rpc.fail('search_code', { repo: 'acme/app', query: 'needle', ...args }),
    downloads: () => forge.requests.filter(({ path }) => path.includes('/archive/')).length,
    unlinkedFiles: () =>
      fs
        .readdirSync(folder)
        .map((name) => target(`${folder}/${name}`))
        .filter((stat) => stat && stat.isFile() && stat.nlink === 0).length,
  };
}

function* endless() {
  yield gzipSync(
    Buffer.concat([header('app/'), ...entries({ first: 'needle\n' }, 'app/'), header('app/endless', 2 ** 32)]),
  );
  for (const zeros = gzipSync(Buffer.alloc(16 * MIB)); ;) yield zeros;
}

test('an archive that inflates without end is stopped at the cap, and not kept', async (t) => {
  const { search, unlinkedFiles } = await start(t, { first: '' }, endless);
  const reply = await search();
  assert.match(reply.incomplete, /stopped after 1 GiB of the archive, at "endless"/);
  assert.deepEqual([reply.count, reply.total_count], [1, undefined]);
  await eventually(() => unlinkedFiles() === 0, 'the temporary file to be closed');
});

test('a search can be cancelled between slices, of a download and of the cache', async (t) => {
  const inflating = await start(t, { first: '' }, endless);
  inflating.rpc.send(toolCall(1, 'search_code', { repo: 'acme/app', query: 'needle' }));
  await eventually(() => inflating.downloads() === 1, 'the download');
  inflating.rpc.send(cancellation(1));
  await eventually(() => inflating.unlinkedFiles() === 0, 'the temporary file to be closed');

  const cached = await start(t, { lines: 'a\n'.repeat(4 * MIB) });
  await cached.search();
  const asked = cached.forge.requests.length;
  cached.rpc.send(toolCall(1, 'search_code', { repo: 'acme/app', query: '.', regex: true }));
  await eventually(() => cached.forge.requests.length > asked, 'the check of access');
  await cached.rpc.request('ping');
  cached.rpc.send(cancellation(1));
  assert.equal((await cached.search()).files_searched, 1);
  assert.equal(cached.downloads(), 1);
});

test('a damaged or shortened archive is an error, and is not kept', async (t) => {
  const files = { a: 'needle\n' };
  const whole = archiveOf(files);
  const faulty = [
    whole.subarray(0, -4),
    gzipSync(Buffer.concat([header('app/'), ...entries(files, 'app/')])),
    gzipSync('not a tar'.repeat(99)),
    Buffer.from('not gzip'),
  ];
  const { search, refusal } = await start(t, files, () => [faulty.shift() ?? whole]);
  while (faulty.length > 0) assert.match(await refusal(), /damaged or cut short/);
  assert.equal((await search()).count, 1);
});

test('paths are right when the server puts no folder around the files', async (t) => {
  for (const files of [
    { a: 'needle', 'b/': '', 'b/c': 'needle' },
    { 'a/': '', 'a/b': 'needle', c: 'needle' },
    { 'a/': '', 'a/b': 'needle' },
  ]) {
    const { search } = await start(t, files, () => [archiveOf(files, '')]);
    for (const reply of [await search(), await search()]) {
      assert.deepEqual(
        [reply.items.map((row) => row.path), reply.not_searched],
        [Object.keys(files).filter((name) => files[name]), undefined],
      );
    }
  }
});

test('the cache keeps the latest sixteen archives, in files without names', async (t) => {
  const folder = scratch();
  const { search, downloads, unlinkedFiles } = await start(t, { a: 'needle' }, undefined, { TMPDIR: folder });
  for (let ref = 1; ref <= 20; ref++) await Promise.all([search({ ref }), search({ ref })]);
  await eventually(() => unlinkedFiles() <= 16, 'old files to be closed');
  assert.deepEqual(fs.readdirSync(folder), []);
  const before = downloads();
  await search({ ref: 10 });
  assert.equal(downloads(), before);
  await Promise.all([search({ ref: 1 }), search({ ref: 20, repo: 'acme/other' })]);
  assert.equal(downloads(), before + 2);
});

test('a search works where no temporary file can be made', async (t) => {
  const { search } = await start(t, { a: 'needle' }, undefined, { TMPDIR: `${scratch()}/missing` });
  assert.equal((await search()).count, 1);
});

test('files that defeat the pattern or the line limit are named', async (t) => {
  const costly = Object.fromEntries(Array.from({ length: 25 }, (_, i) => [`costly${i}`, `${'a'.repeat(40)}b`]));
  const { search } = await start(t, { ...costly, huge: 'b'.repeat(17 * MIB), plain: 'aa' });
  const reply = await search({ query: '(a+)+$', regex: true, paths: ['costly0', 'huge', 'plain'] });
  assert.deepEqual(reply.not_searched, {
    line_over_16_mib: { count: 1, first: ['huge'] },
    pattern_too_costly: { count: 1, first: ['costly0'] },
  });
  assert.deepEqual(reply.items, [{ path: 'plain', line: 1, text: 'aa' }]);
  const all = await search({ query: '(a+)+$', regex: true, paths: ['!huge'] });
  assert.deepEqual([all.not_searched.pattern_too_costly.count, all.items], [25, reply.items]);
  assert.match(all.advice, /backtracks too much/);
});

test('long lines hide no match elsewhere, and the answer is the same without the JIT', async (t) => {
  const minified = 'function a(b,c){return b.length+c};'.repeat(14_000);
  const bundles = Object.fromEntries(Array.from({ length: 30 }, (_, i) => [`bundle${i}.js`, `${minified}d TODO`]));
  const { search } = await start(t, { ...bundles, 'source.js': 'x\nfunction f(password) {} // a b c z\n' });
  // (*NO_JIT) has PCRE2 interpret the pattern, as it must where the system forbids executable memory.
  for (const engine of ['', '(*NO_JIT)']) {
    for (const query of ['function.*password', '^.*a.*b.*c.*z$']) {
      const { items, not_searched } = await search({ query: engine + query, regex: true });
      assert.deepEqual(
        [items.map((row) => [row.path, row.line]), not_searched.pattern_too_costly.count],
        [[['source.js', 2]], 30],
      );
    }
    const found = await search({ query: `${engine}TODO|FIXME`, regex: true });
    assert.deepEqual([found.total_count, found.not_searched], [30, undefined]);
  }
});

test('a search that pauses many times keeps its line numbers, from the download and from the cache', async (t) => {
  const lines = Array.from({ length: 60 }, (_, i) => `${'word '.repeat(4000)}${i % 7 ? '' : 'call('}`);
  const { search } = await start(t, { a: lines.join('\n'), b: 'call(' });
  for (let round = 0; round < 2; round++) {
    const { items } = await search({ query: '\\w+\\(', regex: true });
    assert.deepEqual(
      items.map((row) => `${row.path}${row.line}`),
      [...lines.flatMap((line, i) => (line.endsWith('(') ? `a${i + 1}` : [])), 'b1'],
    );
  }
});

test('first searches of one commit at once share one download', async (t) => {
  const { search, downloads } = await start(t, { big: 'a\n'.repeat(2 * MIB), file: 'needle\n' });
  const replies = await Promise.all([search(), search(), search(), search()]);
  assert.deepEqual([replies.map((reply) => reply.count), downloads()], [[1, 1, 1, 1], 1]);
});

test('archives are dropped after 15 minutes without a search', async (t) => {
  const { rpc, search, downloads, unlinkedFiles } = await start(t, { file: 'needle\n' });
  for (let i = 0; i < 3; i++) {
    await search();
    await rpc.skip(13 * 60);
  }
  assert.deepEqual([downloads(), unlinkedFiles()], [1, 1]);
  await rpc.skip(2 * 60);
  await eventually(() => unlinkedFiles() === 0, 'the temporary file to be closed');
  assert.deepEqual([(await search()).count, downloads()], [1, 2]);
});

test('a tree too large to name what the archive lacks has it counted', async (t) => {
  const tree = Object.fromEntries(Array.from({ length: 50_001 }, (_, n) => [`file${n}`, '']));
  const { search } = await start(t, tree, () => [archiveOf({ file0: 'needle\n' })]);
  assert.deepEqual((await search()).not_searched, { export_ignore: { count: 50_000 } });
});

test('a commit may have a SHA-256 name', async (t) => {
  const { search, forge } = await start(t, { file: 'needle\n' });
  const ref = '1'.repeat(64);
  assert.equal((await search({ ref })).commit, ref);
  assert.ok(forge.requests.some(({ path }) => path.endsWith(`/archive/${ref}.tar.gz`)));
});

test('the cache holds 512 MiB, and no archive over half of that', async (t) => {
  const zeros = gzipSync(Buffer.alloc(16 * MIB));
  let pieces = 11;
  const archive = () => [
    gzipSync(Buffer.concat([header('app/'), header('app/big', pieces * 16 * MIB)])),
    ...Array(pieces).fill(zeros),
    gzipSync(END),
  ];
  const { search, downloads, unlinkedFiles } = await start(t, { big: '' }, archive);
  for (const ref of ['1', '2', '3', '2']) await search({ ref });
  assert.equal(downloads(), 3);
  await eventually(() => unlinkedFiles() === 2, 'the oldest to go');
  pieces = 17;
  assert.equal((await search({ ref: '4' })).not_searched.binary.count, 1);
  await eventually(() => unlinkedFiles() === 1, 'the large one to go');
  await search({ ref: '2' });
  assert.equal(downloads(), 4);
});
