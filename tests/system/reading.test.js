// Reading files and diffs from a real Gitea: any content is rebuilt exactly, and any wait can be cancelled.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Readable, pipeline } from 'node:stream';
import { before, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { pagesOf, rebuild } from '../support/follow.js';
import { createRepository, createUser } from '../support/forge.js';
import { proxyTo, replyJson, send } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';
import { cancellation, serveFor, startAgainst, startRpc, toolCall } from '../support/rpc.js';

const SEED = Number(process.env.SEED ?? 1);
let state = SEED;
const below = (limit) => (state = (state * 48271) % 2147483647) % limit;
const times = (count, make) => Array.from({ length: count }, make);

const WORDS = [
  'word ',
  '\t',
  'é',
  '€',
  '😀',
  '\r',
  '\\',
  'x41',
  '"',
  '\x1b',
  '\u2028',
  '\ufeff',
  '@@ ',
  'diff --git ',
].map((word) => Buffer.from(word));
const STRAY = [Buffer.from([0xe9]), Buffer.from([0x80])];
const randomLine = (words) =>
  Buffer.concat([...times(below(below(15) ? 10 : 1500), () => words[below(words.length)]), Buffer.from('\n')]);

const NAMES = ['a.txt', 'b c.txt', 'é/"q".txt', 'm.lock', 'vendor/v.go', 'y.txt', 'z.txt'];
const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${'0'.repeat(64)}\nsize 5\n`;
const files = {};
let user, repository, head;

before(async () => {
  user = await createUser();
  repository = await createRepository(user);
  const earlier = {};
  for (const [i, name] of NAMES.entries()) {
    const words = i % 3 ? WORDS : [...WORDS, ...STRAY];
    const lines = times(20 + below(50), () => randomLine(words));
    earlier[name] = Buffer.concat(lines);
    const edited = Buffer.concat(lines.map((line) => (below(10) ? line : randomLine(words))));
    files[name] = edited.subarray(0, edited.length - below(2));
  }
  repository.commit({
    ...earlier,
    pointer: POINTER,
    '.gitattributes': 'z.txt export-ignore\n',
    large: 'line\n'.repeat(100_000),
  });
  head = repository.commit(files, { branch: 'topic' });
  repository.push();
  await eventually(
    async () =>
      (await repository.api.raw('POST', '/pulls', { title: 'Topic', head: 'topic', base: 'main' })).status === 201,
    'the pull request',
  );
});

const filesOfDiff = (diff) => diff.toString('latin1').split(/(?<=\n)(?=diff --git )/);

test(`following next rebuilds any file or diff exactly (SEED=${SEED})`, async (t) => {
  const mcp = await connect({ t, env: user.env, defaults: { repo: repository.fullName } });
  const follow = async (tool, args) => {
    const budget = 2000 + below(6000);
    const pages = await pagesOf(mcp, tool, { ...args, max_bytes: budget });
    for (const page of pages) assert.ok(Buffer.byteLength(page.text) <= budget);
    return rebuild(pages);
  };
  for (const name of NAMES)
    assert.deepEqual(await follow('get_file_content', { path: name, ref: 'topic' }), files[name], name);
  const { body: diff } = await repository.api.raw('GET', '/pulls/1.diff');
  assert.deepEqual(await follow('get_pull_request_diff', { index: 1, paths: ['*'] }), diff);
  const isGenerated = (file) => /^diff --git a\/(m\.lock|vendor)/.test(file);
  const reordered = filesOfDiff(diff).toSorted((a, b) => isGenerated(a) - isGenerated(b));
  assert.deepEqual(filesOfDiff(await follow('get_commit', { sha: 'topic', diff: true })), reordered);
});

const fromGitea = (request) =>
  send(user.instance.url + request.url, { headers: { authorization: request.headers.authorization } });

test('behind a proxy that compresses and drops headers, a file still has its blob and size', async (t) => {
  const proxy = await proxyTo(user.instance);
  proxy.intercept = async (request, response, forward) =>
    request.path.includes('/raw/')
      ? response.setHeader('content-encoding', 'gzip').end(gzipSync((await fromGitea(request)).body))
      : forward();
  const mcp = await connect({
    t,
    env: { ...user.env, FORGEJO_BASE_URL: proxy.url },
    defaults: { repo: repository.fullName },
  });
  const { header } = await mcp.read('get_file_content', { path: 'large', end_line: 1 });
  const { sha, size } = await repository.api('GET', '/contents/large');
  assert.deepEqual([header.sha, header.size], [sha, size]);
});

const CALLS = [
  ['get_file_content', () => ({ path: 'large', start_line: 99_999 }), 2],
  ['get_file_content', () => ({ path: 'pointer', ref: head }), 3],
  ['get_file_content', () => ({ path: 'vendor/nosuch' }), 4],
  ['get_commit', () => ({ sha: 'topic', diff: true }), 2],
  ['get_pull_request_diff', () => ({ index: 1 }), 2],
  ['search_code', () => ({ query: 'w.rd', regex: true }), 4],
];

for (const [tool, args, requestCount] of CALLS) {
  test(`${tool} can be cancelled before and within each of its ${requestCount} replies`, async (t) => {
    const proxy = await proxyTo(user.instance);
    // When the test ends the server exits, and the sanitizer looks for leaks.
    const rpc = startRpc(t, { env: { ...user.env, FORGEJO_BASE_URL: proxy.url } });
    for (let id = 0; id < requestCount * 2; id++) {
      let seen = 0;
      const held = new Promise((resolve) => {
        proxy.intercept = async (request, response, forward) => {
          if (seen++ !== id >> 1) return forward();
          const { status, headers, body } = await fromGitea(request);
          if (id % 2 === 0 || status !== 200) return resolve(request.socket);
          response.writeHead(status, headers).write(body.subarray(0, body.length >> 1), () => resolve(request.socket));
        };
      });
      rpc.send(toolCall(id, tool, { repo: repository.fullName, ...args() }));
      const socket = await held;
      await rpc.request('ping');
      rpc.send(cancellation(id));
      if (!socket.closed) await once(socket, 'close').catch(() => {});
    }
    assert.deepEqual(
      rpc.lines.filter((line) => typeof JSON.parse(line).id === 'number'),
      [],
    );
  });
}

test('a push during the call never gives an old diff the name of the new head', async (t) => {
  const proxy = await proxyTo(user.instance);
  const mcp = await connect({ t, env: { ...user.env, FORGEJO_BASE_URL: proxy.url } });
  for (const tool of ['get_pull_request_diff', 'get_pull_request_context']) {
    let commit;
    proxy.intercept = async ({ path }, _, forward) => {
      if (/\/pulls\/1$|\/git\/commits\//.test(path)) {
        proxy.intercept = undefined;
        ({ commit } = await repository.api('POST', `/contents/0-${tool}`, { content: 'eAo=', branch: 'topic' }));
        await eventually(
          async () => (await repository.api('GET', '/pulls/1.diff')).includes(tool),
          'the push to be taken in',
        );
      }
      await forward();
    };
    const { header, text } = await mcp.read(tool, { repo: repository.fullName, index: 1 });
    assert.deepEqual([header.head_sha, text.includes(tool)], [commit.sha, true], tool);
  }
});

test('the counts of a diff without end say where they stop', async (t) => {
  function* endless() {
    yield 'diff --git a/big b/big\n--- a/big\n+++ b/big\n@@ -0,0 +1,999999 @@\n';
    for (const lines = Buffer.from(`+${'x'.repeat(10_000)}\n`.repeat(100)); ;) yield lines;
  }
  const forge = await serveFor(t, ({ path }, response) =>
    path.endsWith('.diff')
      ? pipeline(Readable.from(endless()), response, () => {})
      : replyJson(response, { sha: head }),
  );
  const header = await startAgainst(t, forge.url).call('get_pull_request_diff', { repo: 'acme/app', index: 1 });
  assert.match(header.incomplete, /first 256 MiB/);
  assert.ok(header.next);
});
