// commit_changes and its neighbours against a real Gitea, behind a proxy that records, delays and fails requests.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { after, afterEach, before, test } from 'node:test';
import { base64, createRepository, createUser, git, plainForge, unique } from '../support/forge.js';
import { proxyTo, replyJson, send } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { eventually, scratch } from '../support/programs.js';
import { exchangeProblems, FORGE_SPECS, withoutSpecs } from '../support/specs.js';

const latin1 = (text) => Buffer.from(text, 'latin1');
const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 5\n`;
const FILES = {
  'plain.txt': 'one\ntwo\nthree\n',
  'race.txt': 'one\ntwo\n',
  'dos.txt': '\ufeffone\r\ntwo\r\nthree',
  'latin1.txt': latin1('café\nprice = 1\n'),
  'image.png': Buffer.from([0x89, 0x50, 0, 0xff, 0x0d, 0x0a]),
  'dir/a "b" #1.txt': 'odd\n',
  'empty.txt': '',
  'large.txt': 'a line\n'.repeat(700000),
  'larger.txt': 'a line\n'.repeat(700001),
  'absent.lfs': pointer,
  '.gitattributes': '*.lfs filter=lfs\n',
  'win/.gitattributes': '*.bat text eol=crlf\n*.auto text=auto\n*.{a,b} text\nkeep/* -text\n[attr]local text\n',
  'win/old.bat': 'one\ntwo\n',
};

let seed = 20270102;
const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
const randomText = (lines, kinds) =>
  Array.from(
    { length: lines },
    () => ['\n', 'x\r\n', '-- a\n', '++ b\n', 'é\n'][random(kinds)] ?? `${random(kinds)}\n`,
  ).join('');
const samples = Array.from({ length: 60 }, (_, i) => [
  `samples/${i}`,
  randomText(random(40), 2 + random(12)) + ['', 'end'][random(2)],
]);
samples.push(['samples/rewritten', randomText(1200, 5000)]);

let user, repo, proxy, mcp;
const blob = (name) => git(repo.clone, 'rev-parse', `main:${name}`).trim();
const edit = (name, old_text, new_text) => ({ path: name, edits: [{ old_text, new_text }] });
const writesSince = (count) => proxy.requests.slice(count).filter(({ method }) => method !== 'GET');
const isPost = (request, suffix) => request.method === 'POST' && request.path.endsWith(suffix);
const commit = (files, more) =>
  mcp.call('commit_changes', { message: 'Change', files, new_branch: unique('branch'), ...more });

/** The SHA of a branch's tree on the forge. */
function treeOf(branch) {
  git(repo.clone, 'fetch', '-q', 'origin', branch);
  return git(repo.clone, 'rev-parse', 'FETCH_HEAD^{tree}');
}

function treeAfterApplying(diff) {
  const file = path.join(scratch(), 'diff');
  fs.writeFileSync(file, diff);
  git(repo.clone, 'apply', '--cached', file);
  const tree = git(repo.clone, 'write-tree');
  git(repo.clone, 'reset', '-q');
  return tree;
}

async function bytesOf(name, ref) {
  return (await send(`${plainForge.url}/api/v1/repos/${repo.fullName}/media/${name}?ref=${ref}`)).body;
}

before(async () => {
  user = await createUser();
  repo = await createRepository(user);
  fs.symlinkSync('plain.txt', path.join(repo.clone, 'link'));
  fs.writeFileSync(path.join(repo.clone, 'run.sh'), 'echo one\n', { mode: 0o755 });
  fs.mkdirSync(path.join(repo.clone, 'module'));
  git(repo.clone, 'update-index', '--add', '--cacheinfo', `160000,${'a'.repeat(40)},module`);
  repo.commit({ ...FILES, ...Object.fromEntries(samples) });
  repo.push();
  await eventually(async () => !(await repo.api('GET', '')).empty, 'the push to be seen');
  proxy = await proxyTo(plainForge);
  const env = { ...user.env, FORGEJO_BASE_URL: proxy.url };
  mcp = await connect({ env, defaults: { repo: repo.fullName } });
});
afterEach(() => (proxy.intercept = undefined));
after(() => mcp.close());

test('the diff of a dry run, applied by git, gives the tree that the commit has', async () => {
  const mutate = (text) =>
    text
      .split(/(?<=\n)/)
      .flatMap((line) => [[], [line, randomText(2, 9)]][random(12)] ?? [line])
      .join('');
  const files = [
    ...samples.map(([name, text]) => ({
      path: name,
      sha: blob(name),
      content: text.length > 2000 ? randomText(1200, 5000) : mutate(text),
    })),
    {
      path: 'dos.txt',
      edits: [
        { old_text: 'one\ntwo', new_text: '1\n2' },
        { old_text: '2\nthree', new_text: '2\n3' },
      ],
    },
    { ...edit('bin/run now.sh', 'one', 'two'), from_path: 'run.sh' },
    { path: 'moved/image.png', from_path: 'image.png', content: '' },
    { path: 'dir/é\\.txt', from_path: 'dir/a "b" #1.txt' },
    ...['plain.txt', 'empty.txt', 'link'].map((name) => ({ path: name, operation: 'delete', sha: blob(name) })),
    { path: 'new/no newline', content: 'text' },
    { path: 'new/empty file', content: '' },
  ];
  const seen = proxy.requests.length;
  const { header, text } = await mcp.read('commit_changes', { message: 'Change', files, dry_run: true });
  assert.deepEqual([header.not_shown, writesSince(seen)], [undefined, []]);
  const reply = await commit(files);
  assert.equal(treeAfterApplying(text), treeOf(reply.branch));
  assert.deepEqual(reply.unchanged, header.unchanged);
  assert.equal((await bytesOf('dos.txt', reply.commit)).toString(), '\ufeff1\r\n2\r\n3');
  assert.deepEqual(await bytesOf('moved/image.png', reply.commit), FILES['image.png']);
  assert.match(git(repo.clone, 'ls-tree', '-r', reply.commit, 'bin'), /^100755 /);
});

test('a dry run names the files whose diff it cannot show', async () => {
  const files = [
    edit('latin1.txt', '1', '2'),
    { path: 'large.txt', operation: 'delete', sha: blob('large.txt') },
    edit('larger.txt', 'a line\n'.repeat(700001), ''),
    edit('plain.txt', 'two', '2'),
  ];
  const { header, text } = await mcp.read('commit_changes', { message: 'Change', files, dry_run: true });
  assert.deepEqual(header.not_shown, ['latin1.txt', 'large.txt', 'larger.txt']);
  assert.equal(
    text,
    'diff --git a/plain.txt b/plain.txt\n--- a/plain.txt\n+++ b/plain.txt\n@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n',
  );
});

test('Latin-1 bytes survive an edit, and an LFS file is edited and moved as its content', async () => {
  const first = await commit([
    edit('latin1.txt', '= 1', '= 2'),
    { path: 'a.lfs', content: 'stored\napart\n' },
    { path: 'b.lfs', content: base64(FILES['image.png']), encoding: 'base64' },
  ]);
  assert.deepEqual(await bytesOf('latin1.txt', first.commit), latin1('café\nprice = 2\n'));
  const second = await commit([edit('a.lfs', 'apart', 'elsewhere'), { path: 'c.lfs', from_path: 'b.lfs' }], {
    branch: first.branch,
  });
  assert.equal((await bytesOf('a.lfs', second.commit)).toString(), 'stored\nelsewhere\n');
  assert.match(await repo.api('GET', `/raw/a.lfs?ref=${second.commit}`), /^version https:\/\/git-lfs/);
  assert.deepEqual(await bytesOf('c.lfs', second.commit), FILES['image.png']);
});

test('line ends are stored as git add stores them', async () => {
  const crlf = 'one\r\ntwo\r\n';
  const contents = {
    'win/new.bat': crlf,
    'win/deep/er/new.bat': 'lone\rreturn\r\n',
    'win/keep/new.bat': crlf,
    'win/text.auto': crlf,
    'win/binary.auto': `\x01\x02${crlf}`,
    'win/braces.a': crlf,
    'elsewhere.bat': crlf,
    'own/.gitattributes': '*.cmd eol=crlf\n',
    'own/new.cmd': crlf,
  };
  const reply = await commit([
    ...Object.entries(contents).map(([name, content]) => ({ path: name, content })),
    edit('win/old.bat', 'one\r\ntwo', '1\r\n2'),
  ]);
  repo.commit({ ...contents, 'win/old.bat': '1\r\n2\r\n' }, { branch: 'line-ends' });
  const expected = git(repo.clone, 'rev-parse', 'HEAD^{tree}');
  git(repo.clone, 'switch', '-q', 'main');
  assert.equal(treeOf(reply.branch), expected);
  assert.deepEqual(reply.stored_with_lf, ['win/new.bat', 'win/deep/er/new.bat', 'win/text.auto', 'own/new.cmd']);
});

test('executable sets and clears the bit, and every other byte is as in the dry run', async () => {
  const files = [
    { path: 'new "tool"', content: 'trailing  \r\n \tindent\n\n\n', executable: true },
    { path: 'run.sh', executable: false },
    { ...edit('plain.txt', 'two', 'two  '), executable: true },
    { path: 'moved.png', from_path: 'image.png' },
    { path: 'empty again', content: '' },
    { path: 'link', operation: 'delete', sha: blob('link') },
  ];
  const { text } = await mcp.read('commit_changes', { message: 'Change', files, dry_run: true });
  const reply = await commit(files);
  assert.equal(treeOf(reply.branch), treeAfterApplying(text));
  const entry = (name) => git(repo.clone, 'ls-tree', reply.commit, name).split(/\s/);
  assert.deepEqual(
    reply.files.map((file) => [entry(file.path)[0], entry(file.path)[2] === file.sha]),
    ['100755', '100644', '100755', '100644', '100644'].map((mode) => [mode, true]),
  );
  assert.deepEqual((await commit([{ path: 'run.sh', executable: true }])).unchanged, ['run.sh']);
  assert.match(
    await mcp.fail('commit_changes', { message: 'x', files: [{ path: 'x.lfs', content: 'x', executable: true }] }),
    /Git LFS/,
  );
});

test('one bad entry stops the whole commit before anything is written', async () => {
  const good = { path: 'fine.txt', content: 'fine\n' };
  const seen = proxy.requests.length;
  for (const [entries, expected, more] of [
    [edit('plain.txt', 'threee', ''), /edits\[0\].*nearest text, from line 3, is "three\\n"/],
    [edit('plain.txt', 'e', ''), /occurs 3 times/],
    [edit('nosuch.txt', 'a', 'b'), /no such file/],
    [{ ...edit('plain.txt', 'two', '2'), sha: blob('dos.txt') }, /has changed/],
    [{ ...edit('plain.txt', 'two', '2'), content: 'x' }, /not both/],
    [{ path: 'plain.txt', content: 'part' }, /it exists.*sha/],
    [{ path: 'nosuch.txt', content: 'x', sha: blob('plain.txt') }, /no such file/],
    [{ path: 'plain.txt', operation: 'delete' }, /needs its sha/],
    [{ path: 'plain.txt', sha: blob('plain.txt') }, /give content, edits/],
    [{ path: 'new.txt', from_path: 'plain.txt', content: 'part' }, /sha/],
    [{ path: 'dos.txt', from_path: 'plain.txt' }, /already exists/],
    [{ path: 'plain.txt/below', content: 'x' }, /"plain.txt" exists and is not a directory/],
    [{ path: 'dir', operation: 'delete', sha: blob('dir') }, /is a directory/],
    [edit('link', 'plain', 'dos'), /symlink/],
    [{ path: 'module', operation: 'delete', sha: 'a'.repeat(40) }, /is a submodule/],
    [{ path: 'module', content: 'x', sha: 'a'.repeat(40) }, /is a submodule/],
    [{ path: 'moved', from_path: 'module' }, /is a submodule/],
    [{ path: 'module/below', content: 'x' }, /"module" exists and is not a directory/],
    [edit('image.png', 'P', 'Q'), /binary/],
    [edit('latin1.txt', 'price', 'prïce'), /not UTF-8/],
    [{ path: 'latin1.txt', content: 'caf\ufffd\nprice = 2\n', sha: blob('latin1.txt') }, /not UTF-8/],
    [{ path: 'moved.lfs', from_path: 'absent.lfs' }, /Git LFS/],
    [{ path: 'new.bin', content: 'not base64!', encoding: 'base64' }, /not valid base64/],
    [{ path: './fine.txt', content: 'again' }, /named twice/],
    [{ path: 'fine.txt/below', content: 'x' }, /both as a file and/],
    [{ path: '../../x', content: 'x' }, /files\[1\]\.path/],
    [{ path: 'a/.GIT/config', content: 'x' }, /\.git/],
    [
      [
        { path: 'l1', from_path: 'large.txt' },
        { path: 'l2', from_path: 'larger.txt' },
      ],
      /more than 8 MiB/,
    ],
    [Array.from({ length: 100 }, (_, i) => ({ path: `${i}`, content: '' })), /100 at most/],
    [[], /branch "nosuch"/, { branch: 'nosuch' }],
    [[], /"main" already exists/, { new_branch: 'main' }],
    [[], /give new_branch/, { pr_title: 'Title' }],
    [[], /needs a pr_title/, { new_branch: 'b', pr_body: 'Body' }],
  ]) {
    assert.match(
      await mcp.fail('commit_changes', { message: 'Change', files: [good, entries].flat(), ...more }),
      expected,
    );
  }
  assert.deepEqual(writesSince(seen), []);
});

test('a change that changes nothing makes no commit, branch or pull request', async () => {
  const seen = proxy.requests.length;
  const there = {
    path: 'dos.txt',
    edits: [
      { old_text: 'two', new_text: '2' },
      { old_text: '2', new_text: 'two' },
    ],
  };
  const reply = await commit(
    [there, { path: 'plain.txt', content: FILES['plain.txt'], sha: blob('plain.txt').slice(0, 8) }],
    { pr_title: 'Nothing' },
  );
  assert.deepEqual([reply.commit, reply.unchanged, writesSince(seen)], [undefined, ['dos.txt', 'plain.txt'], []]);
});

test('a commit that arrives between the read and the write is not overwritten', async () => {
  await repo.api('POST', '/branches', { new_branch_name: 'race' });
  proxy.intercept = async (request, response, forward) => {
    if (isPost(request, '/contents'))
      await repo.api('PUT', '/contents/race.txt', {
        branch: 'race',
        sha: blob('race.txt'),
        content: base64('theirs\n'),
      });
    await forward();
  };
  assert.match(
    await mcp.fail('commit_changes', { message: 'Ours', branch: 'race', files: [edit('race.txt', 'two', '2')] }),
    /has changed.*Read it again/,
  );
  assert.equal(await repo.api('GET', '/raw/race.txt?ref=race'), 'theirs\n');
});

test('a patch does not merge with a commit that arrives between the read and the write', async () => {
  await repo.api('POST', '/branches', { new_branch_name: 'patch-race' });
  const theirs = { branch: 'patch-race', sha: blob('plain.txt'), content: base64('one\ntwo\nthree\nfour\n') };
  proxy.intercept = async (request, response, forward) => {
    if (isPost(request, '/diffpatch')) await repo.api('PUT', '/contents/plain.txt', theirs);
    await forward();
  };
  const files = [{ ...edit('plain.txt', 'one', '1'), executable: true }];
  assert.match(
    await mcp.fail('commit_changes', { message: 'Ours', branch: 'patch-race', files }),
    /"plain.txt" has changed.*Read it again/,
  );
  assert.equal(await repo.api('GET', '/raw/plain.txt?ref=patch-race'), 'one\ntwo\nthree\nfour\n');
});

test('a commit that landed although the forge answered 500 is not sent again', async () => {
  await repo.api('POST', '/branches', { new_branch_name: 'landed' });
  const seen = proxy.requests.length;
  proxy.intercept = async (request, response, forward) => {
    if (!isPost(request, '/contents')) return forward();
    await repo.api('POST', '/contents', request.json);
    return replyJson(response, { message: '' }, 500);
  };
  assert.match(await mcp.fail('create_file', { path: 'once', content: 'x', branch: 'landed' }), /"once" has changed/);
  assert.equal(writesSince(seen).length, 1);
});

test('a protected branch is refused with the way round it', async () => {
  await repo.api('POST', '/branch_protections', { rule_name: 'race' });
  assert.match(await mcp.fail('create_file', { path: 'x', content: 'x', branch: 'race' }), /403.*new_branch/);
});

test('a new branch that git cannot have beside another is named as the cause', async () => {
  await repo.api('POST', '/branches', { new_branch_name: 'topic/one' });
  for (const new_branch of ['topic', 'topic/one/more']) {
    assert.match(
      await mcp.fail('create_file', { path: 'x', content: 'x', new_branch }),
      /beside the branch "topic\/one"/,
    );
    assert.match(await mcp.fail('create_branch', { new_branch_name: new_branch }), /beside the branch "topic\/one"/);
  }
  assert.match(await mcp.fail('create_branch', { new_branch_name: 'topic/one' }), /already exists/);
});

test('when the pull request fails, the reply says that the commit stands', async () => {
  proxy.intercept = (request, response, forward) =>
    isPost(request, '/pulls') ? replyJson(response, { message: 'No pulls today' }, 422) : forward();
  const reply = await commit([edit('plain.txt', 'two', '2')], { pr_title: 'Two' });
  assert.equal((await repo.api('GET', `/branches/${reply.branch}`)).commit.id, reply.commit);
  assert.match(reply.pull_request_error, /commit was made.*No pulls today/);
  proxy.intercept = undefined;
  const { number } = await repo.api('POST', '/pulls', { title: 'Two', head: reply.branch, base: 'main' });
  const again = await commit([edit('plain.txt', 'one', '1')], {
    branch: reply.branch,
    new_branch: undefined,
    pr_title: 'Two',
  });
  assert.match(again.pull_request_error, /already open/);
  await repo.api('PATCH', `/pulls/${number}`, { state: 'closed' });
});

/** Cancels the call while its first request is unanswered, then its second, and so on. Returns how many it makes. */
async function cancelAtEachWait(tool, makeArguments) {
  for (let held = 1; ; held++) {
    const controller = new AbortController();
    let count = 0;
    let closed;
    proxy.intercept = (request, response, forward) => {
      if (closed) return request.path.endsWith('/tags') && forward();
      if (++count < held) return forward();
      closed = once(response, 'close');
      return controller.abort();
    };
    const result = await mcp
      .raw(tool, makeArguments(), { signal: controller.signal })
      .catch((error) => assert.ok(closed, error));
    if (!closed) {
      assert.ok(!result.isError, result.content[0].text);
      return count;
    }
    await closed;
    // Lets any request that was sent beside the held one arrive, before counting starts again.
    await mcp.call('list_tags');
  }
}

test('cancelling at any wait drops the request, and the sanitizer finds no leak', async () => {
  const files = [edit('plain.txt', 'two', '2'), { path: 'moved', from_path: 'samples/1' }];
  let branch;
  assert.equal(
    await cancelAtEachWait('commit_changes', () => ({
      message: 'Change',
      files,
      new_branch: (branch = unique('branch')),
      pr_title: 'Cancelled',
    })),
    9,
  );
  const [pull, ...others] = await repo.api('GET', '/pulls?state=open');
  assert.deepEqual([pull.head.ref, others], [branch, []]);
  const comments = [{ path: 'plain.txt', quote: '2', body: 'Why?' }];
  assert.equal(
    await cancelAtEachWait('create_pull_request_review', () => ({ index: pull.number, event: 'COMMENT', comments })),
    6,
  );
  assert.equal((await repo.api('GET', `/pulls/${pull.number}/reviews`)).length, 1);
});

test('every request made above is in the API descriptions of Gitea and Forgejo', { skip: withoutSpecs }, () => {
  assert.ok(proxy.requests.some((request) => isPost(request, '/contents')));
  // A patch differs between the forges, and the suite checks it against the one that it was sent to.
  const common = proxy.requests.filter(({ path: route }) => !/\/(diffpatch|version)$/.test(route));
  const problems = FORGE_SPECS.flatMap((name) => common.flatMap((request) => exchangeProblems(name, request)));
  assert.deepEqual([...new Set(problems)], []);
});
