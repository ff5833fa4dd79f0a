import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, test } from 'node:test';
import { pagesOf, rebuild } from '../support/follow.js';
import { base64, createRepository, createUser, git } from '../support/forge.js';
import { PASSWORD } from '../support/forge-server.js';
import { send } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';

const lines = (count, word = 'line') => Array.from({ length: count }, (_, i) => `${word} ${i + 1}\n`).join('');
const sha256 = (content) => createHash('sha256').update(content).digest('hex');
const pointerTo = (content) =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${sha256(content)}\nsize ${content.length}\n`;
const png = (size) => Buffer.concat([Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex'), Buffer.alloc(size, 7)]);

const LATIN_1 = Buffer.from('café \\x41\nplain\n', 'latin1');
const IN_LFS = lines(500, 'stored');
const WIDE = `${'a long line of a large file '.repeat(40)}\n`;
const MESSAGE = `Add a lot\n\n${lines(300, 'reason')}`;
const SUBMODULE = 'a'.repeat(40);
let repository, mcp, first, second, topic;

before(async () => {
  const user = await createUser();
  repository = await createRepository(user, { private: true });
  fs.symlinkSync('src/app.c', path.join(repository.clone, 'link'));
  fs.mkdirSync(path.join(repository.clone, 'module'));
  git(repository.clone, 'update-index', '--add', '--cacheinfo', `160000,${SUBMODULE},module`);
  first = repository.commit({ 'src/app.c': 'old\n', 'main/odd #name%.txt': 'odd\n', 'moved.txt': lines(20, 'moved') });
  second = repository.commit({
    'src/app.c': lines(100),
    empty: '',
    'latin.txt': LATIN_1,
    'data.bin': Buffer.from([1, 0, 2]),
    'small.png': png(100),
    'large.png': png(200_000),
    'large.txt': `${WIDE.repeat(11_000)}the end`,
    'stored.txt': pointerTo(IN_LFS),
    'lost.txt': pointerTo('never uploaded'),
  });
  git(repository.clone, 'tag', '-a', '-m', 'First', 'v1', first);
  const changes = {
    'Cargo.lock': lines(3000, 'crate'),
    'src/big.c': lines(5000),
    'src/app.c': lines(101),
    'moved.txt': null,
    'to é.txt': lines(20, 'moved'),
  };
  topic = repository.commit(changes, { branch: 'topic', message: MESSAGE });
  repository.push('main', 'topic', 'v1');
  await eventually(
    async () =>
      (await repository.api.raw('POST', '/pulls', { title: 'Topic', head: 'topic', base: 'main' })).status === 201,
    'the push to be taken in',
  );
  const upload = await send(
    `${user.instance.url}/${repository.fullName}.git/info/lfs/objects/${sha256(IN_LFS)}/${IN_LFS.length}`,
    {
      method: 'PUT',
      headers: { authorization: `Basic ${base64(`${user.name}:${PASSWORD}`)}` },
      body: IN_LFS,
    },
  );
  assert.equal(upload.status, 200);
  mcp = await connect({ env: user.env, defaults: { repo: repository.fullName } });
});
after(() => mcp.close());

const read = (file, args) => mcp.read('get_file_content', { path: file, ...args });
const refusal = (file, args) => mcp.fail('get_file_content', { path: file, ...args });
const idOf = (name) => git(repository.clone, 'rev-parse', name).trim();

test('a file comes with its blob, size and lines', async () => {
  const { header, text } = await read('/src/app.c');
  assert.deepEqual(header, {
    path: 'src/app.c',
    sha: idOf('main:src/app.c'),
    size: lines(100).length,
    start_line: 1,
    end_line: 100,
    total_lines: 100,
  });
  assert.equal(text, lines(100));
  assert.equal((await read('src/app.c', { start_line: 99, end_line: 500 })).text, 'line 99\nline 100\n');
  assert.equal((await read('main/odd #name%.txt')).text, 'odd\n');
  assert.equal((await read('empty')).text, '');
  assert.match(await refusal('src/app.c', { start_line: 101 }), /ends at line 100/);
  assert.match(await refusal('src/app.c', { start_line: 9, end_line: 3 }), /end_line \(3\) is before start_line \(9\)/);
});

test('a line is entered only through next, never by an offset that was meant as a line number', async () => {
  assert.match(await refusal('src/app.c', { offset: 3 }), /no argument "offset".*start_line/);
  const rest = await mcp.read('get_file_content', (await read('src/app.c', { end_line: 1, max_bytes: 4 })).header.next);
  assert.deepEqual([rest.text, rest.header.starts_inside_line], [' 1\n', true]);
});

test('a ref is that commit or an error, never the default branch', async () => {
  for (const ref of [first, first.slice(0, 7), 'v1', 'refs/tags/v1', idOf('v1')])
    assert.equal((await read('src/app.c', { ref })).text, 'old\n', ref);
  for (const ref of ['nosuch', 'c'.repeat(40), 'c'.repeat(64)])
    assert.match(await refusal('src/app.c', { ref }), new RegExp(ref.slice(0, 6)));
  assert.equal((await read('src/app.c', { max_bytes: 100 })).header.next.ref, second);
});

test('a 12 MB file and an LFS file give the lines of their real content', async () => {
  const large = await read('large.txt', { start_line: 11_000 });
  assert.equal(large.text, `${WIDE}the end`);
  assert.equal(large.header.size, WIDE.length * 11_000 + 7);
  const start = await read('large.txt');
  assert.ok(start.blocks[0].text.length + start.text.length <= 32_000);
  assert.equal(start.header.next.start_line, start.header.end_line + 1);
  const stored = await read('stored.txt', { start_line: 2, end_line: 2 });
  assert.equal(stored.text, 'stored 2\n');
  assert.deepEqual(
    [stored.header.lfs, stored.header.size, stored.header.sha],
    [true, IN_LFS.length, idOf('main:stored.txt')],
  );
  assert.match(await refusal('lost.txt'), /Git LFS, and the forge does not have its content/);
});

test('images, binary data and other encodings are told apart', async () => {
  assert.deepEqual((await read('small.png')).blocks[1], {
    type: 'image',
    mimeType: 'image/png',
    data: base64(png(100)),
  });
  const large = await read('large.png');
  assert.equal(large.blocks.length, 1);
  assert.equal((await read('large.png', { max_bytes: large.header.size })).blocks[1].data, base64(png(200_000)));
  const binary = await read('data.bin');
  assert.deepEqual([binary.header.binary, binary.blocks.length], [true, 1]);
  const latin = await read('latin.txt');
  assert.equal(latin.text, 'caf\\xE9 \\x5Cx41\nplain\n');
  assert.deepEqual(rebuild([latin]), LATIN_1);
});

test('what is not a file says what it is', async () => {
  assert.deepEqual((await read('link')).header, {
    path: 'link',
    sha: idOf('main:link'),
    type: 'symlink',
    target: 'src/app.c',
  });
  assert.deepEqual((await read('module')).header, { path: 'module', sha: SUBMODULE, type: 'submodule' });
  assert.match(await refusal('src/'), /is a directory/);
  assert.match(await refusal('module/README'), /"module" is a file, link or submodule/);
  assert.match(await refusal('src/nosuch.c'), /has no file "src\/nosuch.c" at the default branch/);
  assert.match(await refusal('../../x'), /"\.\." part/);
  assert.match(await refusal('x', { repo: `${repository.fullName}-not`, ref: first }), /-not/);
});

test('a commit comes with its files, or with its diff', async () => {
  const commit = await mcp.call('get_commit', { sha: 'topic' });
  assert.deepEqual([commit.sha, commit.message, commit.parents, commit.author], [topic, MESSAGE, [second], 'Test']);
  assert.deepEqual(
    commit.files.find((file) => file.filename === 'src/big.c'),
    { filename: 'src/big.c', status: 'added' },
  );
  const chosen = await mcp.read('get_commit', { sha: 'topic', paths: 'app.c' });
  assert.equal(chosen.text, git(repository.clone, 'diff', second, topic, '--', 'src/app.c'));
  assert.ok(chosen.header.message_cut && MESSAGE.startsWith(chosen.header.message));
  assert.deepEqual([chosen.header.changed_files, chosen.header.files_outside_paths], [1, 3]);
  assert.match((await mcp.read('get_commit', { sha: first, diff: true })).text, /^diff --git a\/link/);
  assert.match(await mcp.fail('get_commit', { sha: 'nosuch', diff: true }), /"nosuch"/);
});

for (const [tool, args] of [
  ['get_pull_request_diff', { index: 1 }],
  ['get_commit', { sha: 'topic', diff: true }],
]) {
  test(`${tool} leads a large diff with statistics, and puts lock files last`, async () => {
    const whole = await repository.api('GET', '/pulls/1.diff');
    assert.equal((await mcp.read(tool, { ...args, max_bytes: whole.length + 10 })).text, whole);
    const pages = await pagesOf(mcp, tool, args);
    assert.deepEqual(pages[0].header.files, [
      { path: 'Cargo.lock', status: 'added', additions: 3000, generated: true },
      { path: 'src/app.c', additions: 1 },
      { path: 'src/big.c', status: 'added', additions: 5000 },
      { path: 'to é.txt', status: 'renamed', from_path: 'moved.txt' },
    ]);
    assert.ok(JSON.stringify(pages[0].header.next).includes(topic));
    for (const { blocks } of pages) assert.ok(Buffer.byteLength(blocks[0].text + blocks[1].text) <= 32_000);
    const [, line] = pages[2].text.match(/^\+line (\d+)/);
    assert.deepEqual(pages[2].header.continues, { path: 'src/big.c', new_line: Number(line) });
    const [lockFile, ...others] = whole.split(/^(?=diff --git)/m);
    assert.equal(rebuild(pages).toString(), others.join('') + lockFile);
  });
}

test('next does not run on into the diff of another head', async () => {
  assert.match(await mcp.fail('get_pull_request_diff', { index: 7 }), /pull request 7/);
  assert.match(await mcp.fail('get_pull_request_diff', { index: 1, offset: 9_000_000 }), /ends before offset/);
  const { next } = (await mcp.read('get_pull_request_diff', { index: 1 })).header;
  const { commit } = await repository.api('POST', '/contents/a.txt', { branch: 'topic', content: base64('a\n') });
  await eventually(
    async () => (await mcp.read('get_pull_request_diff', { index: 1 })).header.head_sha === commit.sha,
    'the new head',
  );
  assert.match(await mcp.fail('get_pull_request_diff', next), new RegExp(`moved to ${commit.sha}`));
  const unpinned = next.cursor.slice(0, next.cursor.lastIndexOf('.'));
  assert.match(await mcp.fail('get_pull_request_diff', { ...next, cursor: unpinned }), /diff has changed/);
});
