// The git tools against git itself, on awkward repositories.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { checkout, commit } from '../support/checkout.js';
import { git, writeFiles } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { scratch } from '../support/programs.js';

const plainDiff = (cwd, ...args) => git(cwd, '-c', 'core.quotePath=false', 'diff', ...args);
const numbered = (count, word = 'line') => Array.from({ length: count }, (_, n) => `${word} ${n + 1}\n`).join('');

/** Every page of a tool, by following `next`; each must keep within the budget. */
async function pages(mcp, tool, args = {}) {
  const all = [];
  for (let next = args; next; next = all.at(-1).header.next) {
    all.push(await mcp.read(tool, next));
    assert.ok(
      Buffer.byteLength(
        all
          .at(-1)
          .blocks.map((block) => block.text)
          .join(''),
      ) <= 32000,
    );
  }
  return {
    count: all.length,
    text: all.map((page) => page.text).join(''),
    items: all.flatMap((page) => page.header.items),
  };
}

test('a repository without commits', async (t) => {
  const cwd = checkout();
  const mcp = await connect({ t, cwd });
  assert.deepEqual(await mcp.call('git_status'), { no_commits: true, branch: 'main', clean: true });
  assert.deepEqual(await mcp.call('git_log'), { count: 0, items: [] });
  assert.match(await mcp.fail('git_show'), /HEAD/);
  assert.match(await mcp.fail('git_show_file', { path: 'a' }), /no branch, tag or commit "HEAD"/);
  assert.match(await mcp.fail('git_commit', { message: 'Nothing' }), /nothing to commit/);
  writeFiles(cwd, { a: 'first\n' });
  await mcp.call('git_add', { paths: 'a' });
  for (const scope of ['staged', 'all'])
    assert.equal((await mcp.read('git_diff', { scope })).text, plainDiff(cwd, '--cached'));
  const { sha } = await mcp.call('git_commit', { message: 'Begin' });
  assert.equal((await mcp.read('git_show')).text, git(cwd, 'show', '--format=', sha));
});

test('renames, and names with spaces, other scripts and pattern characters', async (t) => {
  const names = [
    'with space.txt',
    'файл/日本語.txt',
    'tab\there',
    'line\nbreak',
    '-dash',
    'app/[id].js',
    'app/i.js',
    ':colon',
    ' padded ',
  ];
  const cwd = checkout({
    files: {
      'old name': numbered(20),
      'image.bin': Buffer.from([0, 1]),
      ...Object.fromEntries(names.map((name) => [name, 'before\n'])),
    },
  });
  const mcp = await connect({ t, cwd: path.join(cwd, 'app') });
  git(cwd, 'mv', 'old name', 'новое имя');
  writeFiles(cwd, {
    'новое имя': numbered(21),
    'image.bin': Buffer.from([0, 2]),
    ...Object.fromEntries(names.map((name) => [name, 'after\n'])),
  });

  const { items, staged, unstaged } = await mcp.call('git_status');
  assert.deepEqual(items.map((row) => row.path).sort(), [...names, 'новое имя', 'image.bin'].sort());
  assert.deepEqual(
    items.find((row) => row.from),
    { path: 'новое имя', staged: 'renamed', unstaged: 'modified', from: 'old name' },
  );
  assert.deepEqual([staged, unstaged], [1, names.length + 2]);
  for (const [scope, args] of [
    ['worktree', []],
    ['staged', ['--cached']],
    ['all', ['HEAD']],
  ]) {
    assert.equal((await mcp.read('git_diff', { scope })).text, plainDiff(cwd, ...args));
  }
  const stat = await mcp.call('git_diff', { scope: 'all', format: 'stat' });
  assert.match(
    plainDiff(cwd, '--shortstat', 'HEAD'),
    new RegExp(`${stat.changed_files} files changed, ${stat.additions} insertions.*, ${stat.deletions} deletions`),
  );
  assert.deepEqual(
    stat.items.filter((row) => row.from || row.binary),
    [
      { path: 'image.bin', binary: true },
      { path: 'новое имя', from: 'old name', additions: 1, deletions: 0 },
    ],
  );
  assert.deepEqual((await mcp.call('git_diff', { format: 'paths', paths: ['*.js', '!app/i.js'] })).items, [
    { path: 'app/[id].js', status: 'modified' },
  ]);
  assert.equal((await mcp.read('git_diff', { paths: [`${cwd}/файл`] })).text, plainDiff(cwd, '--', 'файл'));

  for (const name of names.filter((each) => !each.includes('\n'))) {
    assert.equal((await mcp.read('git_show_file', { path: name })).text, 'before\n');
    assert.match((await mcp.read('git_blame', { path: name })).text, /Not Committed Yet.* after\n$/);
    assert.equal((await mcp.call('git_log', { path: name })).count, 1);
  }
  await mcp.call('git_add', { paths: ['app/[id].js', '-dash', ':colon'] });
  assert.deepEqual(plainDiff(cwd, '--cached', '--name-only').trim().split('\n'), [
    '-dash',
    ':colon',
    'app/[id].js',
    'новое имя',
  ]);
  writeFiles(cwd, { 'tab\there': null, "it's": '' });
  assert.deepEqual((await mcp.call('git_add', { paths: ['line\nbreak', 'tab\there', "it's"] })).items, [
    { path: 'line\nbreak' },
    { path: 'tab\there', deleted: true },
    { path: "it's" },
  ]);
  assert.equal((await mcp.read('git_show_file', { path: 'image.bin' })).header.binary, true);
  assert.match(await mcp.fail('git_show_file', { path: 'app' }), /is a directory/);
  assert.match(await mcp.fail('git_show_file', { path: 'nosuch' }), /no file "nosuch" at "HEAD"/);
  assert.match(await mcp.fail('git_show_file', { path: '-dash', rev: 'nosuch' }), /no branch, tag or commit "nosuch"/);
  assert.match(await mcp.fail('git_log', { path: 'nosuch' }), /No commit in HEAD touches "nosuch"/);
  assert.match(await mcp.fail('git_show', { rev: 'HEAD:-dash' }), /not a commit/);
});

test('a conflict, its merge commit, and a detached head, with SHA-256', async (t) => {
  const cwd = checkout({ files: { both: 'base\n', gone: 'base\n' }, initArgs: ['--object-format=sha256'] });
  git(cwd, 'switch', '-qc', 'theirs');
  const theirs = commit(cwd, { both: 'theirs\n', gone: null });
  git(cwd, 'switch', '-q', 'main');
  const ours = commit(cwd, { both: 'ours\n', gone: 'kept\n' });
  assert.throws(() => git(cwd, 'merge', 'theirs'));
  const mcp = await connect({ t, cwd });
  const status = await mcp.call('git_status');
  assert.deepEqual([status.in_progress, status.conflicts], ['merge', 2]);
  assert.deepEqual(status.items, [
    { path: 'both', conflict: 'both modified' },
    { path: 'gone', conflict: 'deleted by them' },
  ]);
  assert.match((await mcp.read('git_diff')).text, /\+<<<<<<< HEAD\n ours\n\+=======\n\+theirs\n/);
  assert.deepEqual((await mcp.call('git_diff', { format: 'paths' })).items, [
    { path: 'both', status: 'conflict' },
    { path: 'gone', status: 'conflict' },
  ]);
  assert.deepEqual((await mcp.call('git_diff', { format: 'stat' })).items[0], {
    path: 'both',
    additions: 4,
    deletions: 0,
  });
  assert.match(await mcp.fail('git_commit', { message: 'Too early' }), /unmerged files/);

  writeFiles(cwd, { both: 'merged\n' });
  await mcp.call('git_add', { paths: ['both', 'gone'] });
  const { sha } = await mcp.call('git_commit', { message: 'Merge' });
  const shown = await mcp.read('git_show');
  assert.deepEqual([shown.header.parents, shown.text], [[ours, theirs], plainDiff(cwd, ours, sha)]);

  git(cwd, 'switch', '-q', '--detach', theirs);
  assert.deepEqual(await mcp.call('git_status'), { head: theirs, detached: true, clean: true });
  const amended = await mcp.call('git_commit', { message: 'Reworded', amend: true });
  assert.deepEqual(amended, { sha: git(cwd, 'rev-parse', 'HEAD').trim(), detached: true });
  assert.equal(git(cwd, 'log', '--format=%s'), 'Reworded\nFirst\n');
});

test('submodules, upstreams and linked worktrees', async (t) => {
  const inner = checkout({ files: { a: '1\n' } });
  const main = checkout({ files: { a: '1\n' }, remotes: { origin: inner } });
  git(main, '-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', inner, 'sub');
  commit(main, {});
  commit(path.join(main, 'sub'), { a: '2\n' });
  git(main, 'update-ref', 'refs/remotes/origin/main', 'HEAD~');
  git(main, 'branch', '-q', '--set-upstream-to=origin/main');
  const mcp = await connect({ t, cwd: main });
  const { upstream, ahead, behind, items } = await mcp.call('git_status');
  assert.deepEqual(
    [upstream, ahead, behind, items],
    ['origin/main', 1, 0, [{ path: 'sub', submodule: true, unstaged: 'modified' }]],
  );
  assert.equal((await mcp.read('git_diff')).text, plainDiff(main));

  const linked = path.join(scratch(), 'linked');
  git(main, 'worktree', 'add', '-q', '-b', 'other', linked);
  const there = await connect({ t, cwd: linked, env: { GIT_DIR: path.join(inner, '.git') } });
  assert.equal((await there.call('git_status')).branch, 'other');
});

test('settings that change how git prints do not change the replies', async (t) => {
  const cwd = checkout({ files: { 'dir/a': 'one\n\ntwo\n' } });
  writeFiles(cwd, { 'dir/a': 'one\n\n2\n', untracked: '' });
  const mcp = await connect({ t, cwd });
  const readAll = () =>
    Promise.all(
      [['git_status'], ['git_diff'], ['git_log'], ['git_show'], ['git_blame', { path: 'dir/a', rev: 'HEAD' }]].map(
        async (call) => (await mcp.read(...call)).blocks,
      ),
    );
  const before = await readAll();
  const settings = {
    'color.ui': 'always',
    'diff.noprefix': 'true',
    'diff.mnemonicPrefix': 'true',
    'diff.suppressBlankEmpty': 'true',
    'status.showUntrackedFiles': 'no',
    'log.showRoot': 'false',
    'format.pretty': 'oneline',
    'log.decorate': 'full',
    'blame.coloring': 'highlightRecent',
    'i18n.logOutputEncoding': 'UTF-16',
  };
  for (const setting of Object.entries(settings)) git(cwd, 'config', ...setting);
  assert.deepEqual(await readAll(), before);
});

test('long results come in pages that add up to what git prints', async (t) => {
  const cwd = checkout({ files: { big: numbered(6000) } });
  for (let n = 0; n < 4; n++) commit(cwd, {}, `Empty ${n}`);
  commit(cwd, { big: numbered(6000, 'row') }, `Rewrite\n\n${numbered(700)}`);
  const files = Object.fromEntries(Array.from({ length: 700 }, (_, n) => [`a-rather-long-file-name-${n}`, `${n}\n`]));
  writeFiles(cwd, files);
  const mcp = await connect({ t, cwd });
  const expected = [
    ['git_show', {}, git(cwd, 'show', '--format=')],
    ['git_diff', { base: 'HEAD~..HEAD' }, plainDiff(cwd, 'HEAD~..HEAD')],
    ['git_show_file', { path: 'big' }, numbered(6000, 'row')],
  ];
  for (const [tool, args, text] of expected) {
    const got = await pages(mcp, tool, args);
    assert.ok(got.count > 1 && got.text === text, tool);
  }
  assert.equal(
    (await mcp.read('git_show_file', { path: 'big' })).header.next.rev,
    git(cwd, 'rev-parse', 'HEAD').trim(),
  );
  const blamed = await pages(mcp, 'git_blame', { path: 'big', start_line: 4000 });
  assert.ok(blamed.count > 1 && blamed.text === git(cwd, 'blame', '--date=short', '-L4000,', 'big'));
  const range = await mcp.read('git_blame', { path: 'big', start_line: 5, end_line: 6 });
  assert.deepEqual(
    [range.header, range.text],
    [{ start_line: 5, end_line: 6 }, git(cwd, 'blame', '--date=short', '-L5,6', 'big')],
  );
  assert.match(await mcp.fail('git_blame', { path: 'big', start_line: 7000 }), /only 6000 lines/);

  const status = await pages(mcp, 'git_status');
  assert.ok(status.count > 1);
  assert.deepEqual(
    status.items.map((row) => row.path),
    Object.keys(files).sort(),
  );
  const log = await pages(mcp, 'git_log', { limit: 2 });
  assert.deepEqual([log.count, log.items.map((row) => row.sha)], [3, git(cwd, 'rev-list', 'HEAD').trim().split('\n')]);
  const added = await mcp.call('git_add', { paths: '.' });
  assert.deepEqual([added.staged, added.next], [700, undefined]);
});

test('branches: nothing unmerged or ignored is lost', async (t) => {
  const cwd = checkout({ files: { '.gitignore': 'local.env\n' }, remotes: { origin: scratch() } });
  git(cwd, 'switch', '-qc', 'pushed');
  writeFiles(cwd, { 'local.env': 'theirs\n' });
  git(cwd, 'add', '-f', 'local.env');
  commit(cwd, {});
  git(cwd, 'update-ref', 'refs/remotes/origin/pushed', 'HEAD');
  git(cwd, 'branch', '-q', '--set-upstream-to=origin/pushed');
  git(cwd, 'switch', '-q', 'main');
  writeFiles(cwd, { 'local.env': 'mine\n' });
  const mcp = await connect({ t, cwd });
  assert.match(await mcp.fail('git_branch', { operation: 'delete', name: 'pushed' }), /not merged/);
  assert.match(await mcp.fail('git_branch', { operation: 'delete', name: 'nosuch' }), /no local branch "nosuch"/);
  assert.match(await mcp.fail('git_branch', { operation: 'create', name: 'pushed' }), /already exists/);
  assert.match(
    await mcp.fail('git_branch', { operation: 'create', name: 'x', start_point: 'pushed', checkout: true }),
    /local\.env/,
  );
  assert.equal(fs.readFileSync(path.join(cwd, 'local.env'), 'utf8'), 'mine\n');
  assert.match(await mcp.fail('git_add', { paths: 'local.env' }), /ignored/);
  const { sha } = await mcp.call('git_branch', { operation: 'create', name: 'spare' });
  assert.deepEqual(await mcp.call('git_branch', { operation: 'delete', name: 'spare' }), { deleted: 'spare', sha });
  assert.equal(git(cwd, 'branch'), '* main\n  pushed\n');
});

test('writes sent side by side run in their order', async (t) => {
  const cwd = checkout({ files: { a: '1\n' } });
  const names = ['b', 'c', 'd', 'e', 'f', 'g'];
  writeFiles(cwd, Object.fromEntries(names.map((name) => [name, ''])));
  const mcp = await connect({ t, cwd });
  await Promise.all([
    ...names.map((name) => mcp.call('git_add', { paths: name })),
    mcp.call('git_commit', { message: 'All' }),
  ]);
  assert.deepEqual(plainDiff(cwd, '--name-only', 'HEAD~', 'HEAD').trim().split('\n'), names);
});
