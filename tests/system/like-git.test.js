// get_blame, cherry_pick, compare_refs and list_commits, each against git on a history that has every kind of change.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, test } from 'node:test';
import { realProgram } from '../support/checkout.js';
import { pagesOf, rebuild } from '../support/follow.js';
import { base64, createRepository, createUser, forgeWith, git, unique } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually, scratch } from '../support/programs.js';

/** Twenty numbered lines, with {number: text} in place of some. */
const text = (name, changes = {}) =>
  Array.from({ length: 20 }, (_, i) => changes[i + 1] ?? `${name} line ${i + 1}\n`).join('');
const binary = (byte) => Buffer.from([0, 1, byte]);

let user, repo, mcp;
const shas = {};
const local = (...args) => git(repo.clone, ...args).trim();

function fetched(sha) {
  local('-c', `http.extraHeader=Authorization: token ${user.token}`, 'fetch', '-q', 'origin');
  return sha;
}

async function openPull(api, head, base = 'main') {
  const opened = await eventually(async () => {
    const reply = await api.raw('POST', '/pulls', { title: `Merge ${head}`, head, base });
    return reply.status === 201 && JSON.parse(reply.text);
  }, 'the push to be seen');
  return opened.number;
}

const mergePull = (index, Do) =>
  eventually(async () => (await repo.api.raw('POST', `/pulls/${index}/merge`, { Do })).status === 200, 'the merge');

function makeHistory() {
  const names = ['both', 'clash', 'gone', 'moves', 'moved-there', 'mode', 'flat', 'dropped', 'traced'];
  shas.root = repo.commit({ ...Object.fromEntries(names.map((name) => [name, text(name)])), 'a.bin': binary(1) });
  shas.stable = repo.commit(
    {
      both: text('both', { 18: 'stable\n' }),
      clash: text('clash', { 5: 'stable\n' }),
      moves: text('moves', { 18: 'stable\n' }),
      mode: text('mode', { 1: 'stable\n' }),
      'moved-there': null,
      'there/now': text('moved-there'),
      dropped: null,
      added: 'stable\n',
    },
    { branch: 'stable' },
  );
  local('switch', '-q', '-c', 'fix', 'main');
  fs.chmodSync(path.join(repo.clone, 'mode'), 0o755);
  fs.symlinkSync('both', path.join(repo.clone, 'link'));
  fs.rmSync(path.join(repo.clone, 'flat'));
  fs.mkdirSync(path.join(repo.clone, 'module'));
  local('update-index', '--add', '--cacheinfo', `160000,${shas.root},module`);
  repo.commit(
    {
      both: text('both', { 2: 'trailing space  \r\n' }),
      gone: null,
      moves: null,
      'deep/er/mo"ved é': text('moves', { 2: 'fix\n' }),
      'moved-there': text('moved-there', { 2: 'fix\n' }),
      'flat/below': 'below',
      'a.bin': binary(2),
      empty: '',
    },
    { branch: 'fix', message: 'Fix much\n\nAnd say why.' },
  );
  local(
    'commit',
    '-q',
    '--amend',
    '--no-edit',
    '--author',
    'First Author <first@example.test>',
    '--date',
    '2020-02-02',
  );
  shas.fix = local('rev-parse', 'HEAD');
  shas.clashing = repo.commit(
    { clash: text('clash', { 6: 'fix\n' }), dropped: 'changed\n', added: 'other\n', fine: 'fine\n' },
    { branch: 'clashing' },
  );
  repo.commit({ traced: text('traced', { 3: 'side\n' }) }, { branch: 'side' });
  repo.commit({ traced: text('traced', { 3: 'side\n', 4: 'side\nmore\n' }) }, { branch: 'side' });
  repo.commit({ traced: text('traced', { 15: 'squashed\n' }) }, { branch: 'squashed' });
  shas.direct = repo.commit({ traced: text('traced', { 9: 'direct\n', 10: '' }) });
}

before(async () => {
  user = await createUser();
  repo = await createRepository(user, { private: true });
  makeHistory();
  repo.push();
  for (const [head, style] of Object.entries({ side: 'merge', squashed: 'squash' }))
    await mergePull((shas[`${head}Pull`] = await openPull(repo.api, head)), style);
  local('switch', '-q', 'main');
  local('merge', '-q', '--ff-only', fetched('origin/main'));
  const traced = fs.readFileSync(path.join(repo.clone, 'traced'), 'utf8');
  repo.commit({ traced: null, 'src/traced.c': `renamed\n${traced}` });
  repo.push('main');
  mcp = await connect({ env: user.env, defaults: { repo: repo.fullName } });
});
after(() => mcp.close());

const linesOf = (runs) => runs.flatMap((run) => Array(run.end_line - run.start_line + 1).fill(run));

test('blame agrees with git through merges and a rename, and names the pull requests', async () => {
  const reply = await mcp.call('get_blame', { path: 'src/traced.c' });
  const lines = linesOf(reply.runs);
  assert.deepEqual(
    lines.map((line) => line.commit),
    local('blame', '-ls', '--root', 'main', 'src/traced.c').match(/^\w+/gm),
  );
  assert.deepEqual(
    lines.flatMap((line, i) => (line.pull_request ? [[i + 1, line.pull_request]] : [])),
    [...[4, 5, 6].map((number) => [number, shas.sidePull]), [16, shas.squashedPull]],
  );
  assert.equal(reply.incomplete, undefined);
  const part = await mcp.call('get_blame', { path: 'traced', ref: shas.direct, start_line: 9, end_line: 10 });
  assert.deepEqual(
    part.runs.map((run) => `${run.start_line} ${run.commit}`),
    [`9 ${shas.direct}`, `10 ${shas.root}`],
  );
  assert.match(await mcp.fail('get_blame', { path: 'a.bin' }), /binary/);
  assert.match(await mcp.fail('get_blame', { path: 'both', start_line: 21 }), /ends at line 20/);
});

/** The tree that a git command makes on top of `start`. */
function treeAfter(start, ...command) {
  local('switch', '-q', '--detach', start);
  local(...command);
  return local('rev-parse', 'HEAD^{tree}');
}

async function pick(args) {
  const reply = await mcp.call('cherry_pick', { new_branch: unique('pick'), ...args });
  return { ...reply, tree: local('rev-parse', `${fetched(reply.commit)}^{tree}`) };
}

test("a backport has git's tree, message and author, and the caller as its committer", async () => {
  const dry = await mcp.call('cherry_pick', { sha: 'fix', branch: 'stable', dry_run: true });
  const { commit, tree, branch, files } = await pick({ sha: 'fix', branch: 'stable' });
  assert.equal(tree, treeAfter('stable', 'cherry-pick', '-x', shas.fix));
  const show = (sha) => local('log', '-1', '--format=%an %ae %at %P %B', sha);
  assert.equal(show(commit), show('HEAD'));
  assert.equal(local('log', '-1', '--format=%cn', commit), user.name);
  assert.deepEqual([dry.parent, dry.files], [shas.stable, files]);

  assert.match((await mcp.call('cherry_pick', { sha: 'fix', branch })).note, /already so/);
  const undone = await pick({ sha: commit, branch, revert: true });
  assert.equal(undone.tree, local('rev-parse', 'stable^{tree}'));
  assert.equal(
    local('log', '-1', '--format=%an %B', undone.commit),
    `${user.name} Revert "Fix much"\n\nThis reverts commit ${commit}.`,
  );
});

test('a pull request is backported or reverted whole', async () => {
  const merge = (await repo.api('GET', `/pulls/${shas.sidePull}`)).merge_commit_sha;
  const expected = treeAfter('stable', 'cherry-pick', '-m1', merge);
  assert.equal((await pick({ index: shas.sidePull, branch: 'stable' })).tree, expected);
  assert.equal((await pick({ sha: merge, branch: 'stable' })).tree, expected);
  await repo.api('POST', '/branches', { new_branch_name: 'before-rename', old_ref_name: local('rev-parse', 'main~') });
  const reverted = await pick({ index: shas.sidePull, branch: 'before-rename', revert: true });
  assert.equal(reverted.tree, treeAfter('main~', 'revert', '-m1', '--no-edit', merge));
});

test('a conflict names the files that git names, and changes nothing', async () => {
  assert.throws(() => treeAfter('stable', 'cherry-pick', shas.clashing));
  const expected = local('diff', '--name-only', '--diff-filter=U').split('\n');
  local('cherry-pick', '--abort');
  const refs = await repo.api('GET', '/git/refs');
  const message = await mcp.fail('cherry_pick', { sha: 'clashing', branch: 'stable', pr_title: 'No' });
  assert.deepEqual(message.match(/(?<=")[^" ]+(?=" \()/g), expected);
  assert.deepEqual(await repo.api('GET', '/git/refs'), refs);
});

test('a file that is added to a directory with another name on the branch is a conflict, as in git', async () => {
  const moved = await createRepository(user, { private: true });
  moved.commit({ 'src/a': text('a'), 'lib/b': text('b'), 'gone/c': text('c') });
  moved.commit(
    { 'src/a': null, 'old/a': text('a'), 'lib/b': null, 'libs/b': text('b', { 20: 'stable\n' }), 'gone/c': null },
    { branch: 'stable' },
  );
  const changes = {
    moved: { 'src/new': 'new\n' },
    edited: { 'lib/b': text('b', { 1: 'fix\n' }), 'lib/new': 'new\n' },
    deleted: { 'gone/new': 'new\n', 'fresh/new': 'fresh\n' },
  };
  for (const [branch, files] of Object.entries(changes)) moved.commit(files, { branch });
  moved.push();
  const pick = (sha) => ({ repo: moved.fullName, sha, branch: 'stable', dry_run: true });
  git(moved.clone, 'switch', '-q', 'stable');
  for (const [sha, file] of [
    ['moved', 'src/new'],
    ['edited', 'lib/new'],
  ]) {
    assert.throws(() => git(moved.clone, 'cherry-pick', sha));
    git(moved.clone, 'cherry-pick', '--abort');
    assert.ok((await mcp.fail('cherry_pick', pick(sha))).includes(`1 file: "${file}" (to be added to a directory`));
  }
  git(moved.clone, 'cherry-pick', 'deleted');
  assert.equal((await mcp.call('cherry_pick', pick('deleted'))).changed_files, 2);
});

test('a file that takes many slices to merge and send comes out as git merges it', async () => {
  const large = await createRepository(user, { private: true });
  const middle = Array.from({ length: 60000 }, (_, i) => `line "${i}" é\n`).join('');
  large.commit({ big: `first\n${middle}last\n` });
  large.commit({ big: `first\n${middle}stable\n` }, { branch: 'stable' });
  large.commit({ big: `fix\n${middle}last\n`, small: 'new\n' }, { branch: 'fix' });
  large.push();
  await mcp.call('cherry_pick', { repo: large.fullName, sha: 'fix', branch: 'stable' });
  git(large.clone, 'cherry-pick', 'stable');
  const { tree } = await large.api('GET', '/git/trees/stable');
  assert.deepEqual(
    tree.map(({ sha }) => sha),
    git(large.clone, 'rev-parse', 'HEAD:big', 'HEAD:small').trim().split('\n'),
  );
});

test('a file whose name is not UTF-8 is not backported under another name', async () => {
  const latin = await createRepository(user, { private: true, files: { a: 'a\n' } });
  const blob = git(latin.clone, 'rev-parse', 'main:a').trim();
  const input = Buffer.from(`100644 blob ${blob}\ta\n100644 blob ${blob}\tcaf\xe9\n`, 'latin1');
  const tree = String(execFileSync('git', ['mktree'], { cwd: latin.clone, input })).trim();
  const sha = git(latin.clone, 'commit-tree', '-p', 'main', '-m', 'Add', tree).trim();
  latin.push(`${sha}:refs/heads/fix`);
  assert.match(await mcp.fail('cherry_pick', { repo: latin.fullName, sha, branch: 'main' }), /name is not UTF-8/);
});

test("the diff of a comparison, applied to the merge base, gives head's tree", async () => {
  const pages = await pagesOf(mcp, 'compare_refs', { base: 'main', head: 'fix', diff: true, max_bytes: 1500 });
  assert.ok(pages.length > 1);
  assert.equal(pages[0].header.merge_base, local('merge-base', 'main', 'fix'));
  const file = path.join(scratch(), 'diff');
  fs.writeFileSync(file, rebuild(pages));
  local('switch', '-q', '--detach', shas.root);
  local('apply', '--cached', '--exclude=a.bin', file);
  assert.equal(local('diff', '--cached', '--name-only', 'fix'), 'a.bin');
  local('reset', '-q', '--hard');
  assert.match(String(rebuild(pages)), /^Binary files a\/a.bin and b\/a.bin differ$/m);

  const { header, text: moved } = await mcp.read('compare_refs', { base: 'main', head: 'stable', paths: ['there'] });
  assert.match(moved, /^diff --git a\/moved-there b\/there\/now\nrename from moved-there\nrename to there\/now\n$/);
  assert.equal(header.files_outside_paths, 6);
  assert.equal((await mcp.read('compare_refs', { base: 'main', head: 'side', diff: true })).header.changed_files, 0);
});

test('a branch that has merged its base twice is compared from the later merge, in a tree of any size', async () => {
  const big = await createRepository(user);
  const many = Object.fromEntries(Array.from({ length: 1100 }, (_, i) => [`many/${i % 4}/${i}`, '']));
  big.commit({ ...many, 'a/b/c': 'one\n' });
  for (const round of ['1', '2']) {
    big.commit({ 'a/b/c': `topic ${round}\n`, [`new/dir/${round}`]: 'new\n' }, { branch: 'topic' });
    big.commit({ main: round });
    git(big.clone, 'switch', '-q', 'topic');
    git(big.clone, 'merge', '-q', '--no-edit', 'main');
  }
  big.commit({ main: 'later' });
  big.push();
  const { text: diff } = await mcp.read('compare_refs', {
    repo: big.fullName,
    base: 'main',
    head: 'topic',
    diff: true,
  });
  const bare = (patch) => patch.replace(/^(index|@@) .*\n/gm, '');
  assert.equal(bare(diff), bare(git(big.clone, 'diff', 'main...topic')));
});

test("a fork's branch is compared as owner:branch, and its commit's pull request goes to the parent", async (t) => {
  const parent = await createRepository(user, { files: { a: 'one\n' } });
  const other = await createUser();
  const fork = await other.api('POST', `/repos/${parent.fullName}/forks`, { name: 'renamed' });
  await parent.api('POST', '/contents/later', { content: base64('later\n') });
  const inFork = await connect({ t, env: other.env, defaults: { repo: fork.full_name } });
  const change = {
    message: 'Two',
    files: [{ path: 'a', edits: [{ old_text: 'one', new_text: 'two' }] }],
    pr_title: 'Two',
  };
  const made = await inFork.call('commit_changes', { ...change, new_branch: 'two' });
  assert.equal(made.pull_request.repo, parent.fullName);
  assert.equal((await parent.api('GET', `/pulls/${made.pull_request.number}`)).head.sha, made.commit);
  const atHome = await inFork.call('commit_changes', { ...change, new_branch: 'home', pr_repo: fork.full_name });
  assert.equal((await other.api('GET', `/repos/${fork.full_name}/pulls/1`)).head.sha, atHome.commit);

  for (const args of [
    { repo: parent.fullName, base: 'main', head: `${other.name}:two` },
    { base: `${user.name}:main`, head: 'two' },
  ]) {
    const reply = await inFork.call('compare_refs', args);
    assert.deepEqual([reply.items.map((row) => row.sha), reply.behind_by], [[made.commit], 1]);
    assert.match((await inFork.read('compare_refs', { ...args, diff: true })).text, /^[^]*\n-one\n\+two\n$/);
  }
  assert.match(await inFork.fail('compare_refs', { base: 'main', head: 'nobody:two' }), /No repository under nobody/);
});

/** Pushes `count` commits, a day apart from 2020 on, of which each adds a line to the file "log". */
function pushDailyCommits(target, count) {
  let stream = '';
  for (let day = 0, content = ''; day < count; day++) {
    content += `${day}\n`;
    stream += `commit refs/heads/main\ncommitter T <t@example.test> ${Date.UTC(2020, 0, 1 + day, 12) / 1000} +0000\n`;
    stream += `data 0\nM 644 inline log\ndata ${content.length}\n${content}\n`;
  }
  const file = path.join(scratch(), 'stream');
  fs.writeFileSync(file, stream);
  git(target.clone, '-c', `alias.load=!git fast-import --quiet <'${file}'`, 'load');
  target.push();
}

test('in a long history, dates choose commits, and blame says where it stopped', async () => {
  const long = await createRepository(user);
  pushDailyCommits(long, 505);
  const period = { repo: long.fullName, since: '2021-04-01', until: '2021-04-07', limit: 4 };
  for (const args of [period, { ...period, path: 'log' }]) {
    assert.deepEqual(
      (await mcp.all('list_commits', args)).map((row) => new Date(row.date).getUTCDate()),
      [7, 6, 5, 4, 3, 2, 1],
    );
  }
  assert.equal((await mcp.call('list_commits', { ...period, limit: 7 })).next_page, undefined);
  assert.equal((await mcp.call('list_commits', { ...period, since: period.until })).count, 1);
  assert.equal((await mcp.call('list_commits', { ...period, limit: 7, until: '2021-04-07T00:00:00Z' })).count, 6);
  const { runs, incomplete } = await mcp.call('get_blame', { repo: long.fullName, path: 'log', end_line: 6 });
  const last = git(long.clone, 'rev-parse', 'main~499').trim();
  assert.deepEqual(
    runs.map((run) => [run.start_line, run.end_line, run.commit]),
    [
      [1, 5, undefined],
      [6, 6, last],
    ],
  );
  assert.match(incomplete, new RegExp(`${last}.*500 commits`));
});

test('blame follows both sides of a merge across a rename, whatever the order of their dates', async () => {
  const merged = await createRepository(user, { private: true });
  const commitAt = (second, files, options) => {
    merged.commit(files, options);
    const env = { ...process.env, GIT_COMMITTER_DATE: `${1700000000 + second} +0000` };
    const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.test', '-c', 'commit.gpgSign=false'];
    execFileSync('git', [...identity, 'commit', '-q', '--amend', '--no-edit'], { cwd: merged.clone, env });
  };
  commitAt(5, { old: text('old'), skewed: text('skewed') });
  commitAt(9, { old: text('old', { 18: 'side\n' }), skewed: text('skewed', { 18: 'side\n' }) }, { branch: 'side' });
  // This one is listed after its own parent.
  commitAt(1, { old: null, new: text('old', { 2: 'main\n' }), skewed: text('skewed', { 2: 'main\n' }) });
  git(merged.clone, 'merge', '-q', '--no-edit', 'side');
  merged.push();
  for (const file of ['new', 'skewed']) {
    const { runs } = await mcp.call('get_blame', { repo: merged.fullName, path: file });
    assert.deepEqual(
      runs.flatMap((run) => Array(run.end_line - run.start_line + 1).fill(run.commit)),
      git(merged.clone, 'blame', '-l', '--root', file).match(/^\w{40}/gm),
    );
  }
});

test('blame goes on after the most lines that one call traces', async () => {
  const tall = await createRepository(user);
  const shas = ['', 'last\n'].map((end) => tall.commit({ zeros: '0\n'.repeat(100001) + end }));
  tall.push();
  const pages = await pagesOf(mcp, 'get_blame', { repo: tall.fullName, path: 'zeros' });
  assert.deepEqual(
    pages.map(({ header }) => header.runs.map((run) => [run.start_line, run.end_line, run.commit])),
    [
      [[1, 100000, shas[0]]],
      [
        [100001, 100001, shas[0]],
        [100002, 100002, shas[1]],
      ],
    ],
  );
});

test('every code tool works in a SHA-256 repository', async (t) => {
  // The forge offers SHA-256 only with git 2.42 or later.
  const recentGit = realProgram(t, 'git');
  if (!recentGit) return;
  const owner = await createUser(await forgeWith({ git: { PATH: recentGit } }));
  const session = await connect({ t, env: owner.env });
  const wide = await createRepository(owner, { object_format_name: 'sha256' });
  wide.commit({ 'src/a': text('a') });
  const fix = wide.commit({ 'src/a': text('a', { 1: 'fix\n' }) }, { branch: 'fix' });
  wide.push();
  const call = (tool, args) => session.read(tool, { repo: wide.fullName, ...args });
  const files = [{ path: 'src/a', edits: [{ old_text: 'a line 20', new_text: 'last' }], executable: true }];
  const { header: edited } = await call('commit_changes', { message: 'Edit', files });
  assert.equal((await call('get_file_content', { path: 'src/a' })).header.sha, edited.files[0].sha);
  const { header: picked } = await call('cherry_pick', { sha: fix.slice(0, 40), branch: 'main' });
  assert.equal(
    (await call('get_file_content', { path: 'src/a', ref: picked.commit })).text,
    text('a', { 1: 'fix\n', 20: 'last\n' }),
  );
  assert.equal((await call('get_blame', { path: 'src/a' })).header.runs[0].commit, picked.commit);
  assert.equal((await call('list_directory', { path: 'src', ref: fix })).header.count, 1);
  assert.equal((await call('search_code', { query: 'last' })).header.count, 1);
  assert.equal((await call('list_commits', { path: 'src/a' })).header.count, 3);
  assert.equal((await call('get_commit', { sha: fix })).header.files.length, 1);
  assert.match((await call('compare_refs', { base: 'main', head: 'fix', diff: true })).text, /\+fix\n/);
  assert.equal((await call('create_file', { path: 'b', content: 'b' })).header.commit.length, 64);
});
