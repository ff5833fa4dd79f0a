// What arguments and a repository's configuration must not make the git tools do.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { checkout, commit, realProgram, script } from '../support/checkout.js';
import { git, writeFiles } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually, scratch } from '../support/programs.js';

const hook = (cwd, name, body) => script(path.join(cwd, '.git/hooks', name), body);

/** The fields of a line of /proc/PID/stat. */
function processFacts(line) {
  const [state, parent, , session] = line.slice(line.lastIndexOf(')') + 2).split(' ');
  return { state, parent, session };
}

function isRunning(pid) {
  try {
    return processFacts(fs.readFileSync(`/proc/${pid}/stat`, 'utf8')).state !== 'Z';
  } catch {
    return false;
  }
}

test('arguments cannot become options or leave the checkout', async (t) => {
  const cwd = checkout({ files: { a: '1\n', 'dir/secret': 'tracked\n' } });
  commit(cwd, { a: '2\n' });
  const outside = scratch();
  writeFiles(outside, { secret: 'outside\n' });
  const mcp = await connect({ t, cwd });
  for (const rev of [`--output=${outside}/written`, ` -O${outside}/secret`, `${outside}/secret`, '../outside']) {
    for (const tool of ['git_log', 'git_show']) assert.match(await mcp.fail(tool, { rev }), /"rev" must be/);
    for (const tool of ['git_show_file', 'git_blame'])
      assert.match(await mcp.fail(tool, { rev, path: 'a' }), /"rev" must be/);
    assert.match(await mcp.fail('git_diff', { base: rev }), /"base" must be/);
    assert.match(
      await mcp.fail('git_branch', { operation: 'create', name: 'x', start_point: rev }),
      /"start_point" must be/,
    );
  }
  for (const name of ['-D', '@{-1}', 'main~1'])
    assert.match(await mcp.fail('git_branch', { operation: 'delete', name }), /"name" must be/);
  for (const escape of [
    path.relative(cwd, `${outside}/secret`),
    `${outside}/secret`,
    'dir/../../x',
    `${cwd}-sibling/a`,
  ]) {
    for (const tool of ['git_log', 'git_show_file', 'git_blame'])
      assert.match(await mcp.fail(tool, { path: escape }), /inside the checkout/);
    for (const tool of ['git_diff', 'git_show', 'git_add'])
      assert.match(await mcp.fail(tool, { paths: [escape, 'a'] }), /inside the checkout/);
  }
  assert.deepEqual(fs.readdirSync(outside), ['secret']);
  assert.equal((await mcp.call('git_log', { rev: 'HEAD~..HEAD' })).count, 1);

  fs.rmSync(path.join(cwd, 'dir'), { recursive: true });
  fs.symlinkSync(outside, path.join(cwd, 'dir'));
  assert.match(await mcp.fail('git_blame', { path: 'dir/secret' }), /beyond a symbolic link/);
  await mcp.fail('git_add', { paths: 'dir/secret' });
  assert.doesNotMatch((await mcp.read('git_diff')).text, /\+outside/);
});

test('reads run no program that configuration names', async (t) => {
  const inner = checkout({ files: { a: '1\n', '.gitattributes': 'a filter=inner\n' } });
  const cwd = checkout({
    files: { a: '1\n', b: '1\n', plain: '1\n', '.gitattributes': 'a filter=x=y diff=d\nb filter=long\n' },
  });
  git(cwd, '-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', inner, 'sub');
  commit(cwd, { a: '2\n' });
  const mcp = await connect({ t, cwd });
  git(cwd, 'config', 'include.path', 'later');
  await mcp.call('git_status');
  const marker = path.join(scratch(), 'ran');
  const program = script(path.join(scratch(), 'program'), `echo "$0 $*" >>${marker}`);
  const keys = [
    'core.fsmonitor',
    'core.pager',
    'diff.external',
    'diff.d.textconv',
    'diff.d.command',
    'filter.x=y.clean',
    'filter.long.process',
    'gpg.program',
  ];
  for (const key of keys) git(cwd, 'config', '--file=.git/later', key, program);
  for (const setting of [
    ['filter.long.required', 'true'],
    ['log.showSignature', 'true'],
    ['diff.submodule', 'diff'],
  ])
    git(cwd, 'config', '--file=.git/later', ...setting);
  git(path.join(cwd, 'sub'), 'config', 'filter.inner.clean', program);
  hook(cwd, 'post-index-change', program);
  writeFiles(cwd, { a: '3\n', b: '3\n', plain: '3\n', 'sub/a': '3\n' });

  assert.deepEqual((await mcp.call('git_status')).unfiltered.paths, ['a', 'b']);
  assert.match((await mcp.read('git_diff')).text, /-2\n\+3\n/);
  for (const call of [
    ['git_diff', { scope: 'all', format: 'stat' }],
    ['git_log'],
    ['git_show'],
    ['git_show_file', { path: 'a' }],
    ['git_blame', { path: 'a' }],
  ])
    await mcp.read(...call);
  assert.ok(!fs.existsSync(marker));
  git(cwd, 'diff', '--', 'a');
  assert.ok(fs.existsSync(marker), 'plain git does run them');
});

test('reads run no hook that a recent git finds in its configuration', async (t) => {
  const recent = realProgram(t, 'git');
  if (!recent) return;
  const cwd = checkout({ files: { a: '1\n' } });
  const marker = path.join(scratch(), 'ran');
  git(cwd, 'config', 'hook.x=y.event', 'post-index-change');
  git(cwd, 'config', 'hook.x=y.command', script(path.join(scratch(), 'program'), `echo >${marker}`));
  const mcp = await connect({ t, cwd, env: { PATH: path.dirname(recent) } });
  fs.utimesSync(path.join(cwd, 'a'), 1000, 1000);
  for (const tool of ['git_status', 'git_diff']) await mcp.read(tool);
  assert.ok(!fs.existsSync(marker));
  fs.utimesSync(path.join(cwd, 'a'), 2000, 2000);
  execFileSync(recent, ['diff'], { cwd });
  if (process.env.CI !== 'true' && !fs.existsSync(marker)) return t.skip('this git has no hooks in its configuration');
  assert.ok(fs.existsSync(marker), 'plain git does run it');
});

test('a checkout cannot supply git through a relative folder on PATH', async (t) => {
  const cwd = checkout({ files: { a: '1\n' } });
  const marker = path.join(scratch(), 'ran');
  for (const file of ['git', 'bin/git']) script(path.join(cwd, file), `echo >${marker}`);
  const mcp = await connect({ t, cwd, env: { PATH: `:.:bin:${process.env.PATH}` } });
  assert.equal((await mcp.call('git_status')).branch, 'main');
  assert.ok(!fs.existsSync(marker));
});

test('blame.ignoreRevsFile counts in the checkout, may be missing, and cannot show a file outside', async (t) => {
  const cwd = checkout({ files: { a: 'word\n' } });
  const reformat = commit(cwd, { a: '  word\n' });
  git(cwd, 'config', 'blame.ignoreRevsFile', '.ignored');
  const mcp = await connect({ t, cwd });
  const blamed = async () => (await mcp.read('git_blame', { path: 'a' })).text.slice(0, 7);
  assert.equal(await blamed(), reformat.slice(0, 7));
  const outside = scratch();
  writeFiles(outside, { secret: 'outside\n' });
  fs.symlinkSync(path.join(outside, 'secret'), path.join(cwd, '.ignored'));
  assert.equal(await blamed(), reformat.slice(0, 7));
  fs.rmSync(path.join(cwd, '.ignored'));
  writeFiles(cwd, { '.ignored': `${reformat}\n` });
  assert.equal(await blamed(), git(cwd, 'rev-parse', 'HEAD~').slice(0, 7));
});

test('switching leaves no commit behind on a detached head', async (t) => {
  const cwd = checkout({ files: { a: '1\n' } });
  git(cwd, 'switch', '-q', '--detach');
  const lonely = commit(cwd, { a: '2\n' });
  const mcp = await connect({ t, cwd });
  const leave = { operation: 'create', name: 'fresh', start_point: 'main', checkout: true };
  assert.match(await mcp.fail('git_branch', leave), new RegExp(`leave the commit ${lonely} on no branch`));
  await mcp.call('git_branch', { operation: 'create', name: 'kept' });
  assert.equal((await mcp.call('git_branch', leave)).checked_out, true);
});

test('a file is no history, and a file that was only touched is no change', async (t) => {
  const cwd = checkout({ files: { a: '1\n' } });
  git(cwd, 'config', 'diff.autoRefreshIndex', 'false');
  fs.utimesSync(path.join(cwd, 'a'), 1000, 1000);
  const mcp = await connect({ t, cwd });
  assert.match(await mcp.fail('git_log', { rev: 'HEAD:a' }), /not a commit.*"path"/);
  assert.equal((await mcp.call('git_log', { rev: 'main..HEAD' })).count, 0);
  assert.equal((await mcp.call('git_diff', { format: 'paths' })).changed_files, 0);
});

test('a read in a partial clone does not fetch', async (t) => {
  const source = checkout({ files: { a: 'old\n' } });
  commit(source, { a: 'new\n' });
  git(source, 'config', 'uploadpack.allowFilter', 'true');
  const cwd = scratch();
  git(cwd, 'clone', '-q', '--filter=blob:none', `file://${source}`, '.');
  const marker = path.join(scratch(), 'ran');
  git(cwd, 'config', 'remote.origin.uploadpack', `touch ${marker}; git-upload-pack`);
  const mcp = await connect({ t, cwd });
  await mcp.fail('git_show_file', { path: 'a', rev: 'HEAD~' });
  assert.ok(!fs.existsSync(marker));
  assert.equal(git(cwd, 'show', 'HEAD~:a'), 'old\n');
  assert.ok(fs.existsSync(marker));
});

test('commits honour hooks, filters and signing, and hooks see no token and no terminal', async (t) => {
  const cwd = checkout({ files: { '.gitattributes': 'a filter=upper\n' } });
  git(cwd, 'config', 'filter.upper.clean', 'tr a-z A-Z');
  const env = {
    LAB_KEY: 'secret-of-lab',
    GH_TOKEN: 'secret-of-gh',
    MCP_BEARER_TOKEN: 'secret-of-daemon',
    HARMLESS: 'visible',
  };
  const mcp = await connect({
    t,
    cwd,
    env,
    config: { connections: { lab: { baseUrl: 'http://127.0.0.1:1', tokenEnv: 'LAB_KEY' } } },
  });
  writeFiles(cwd, { a: 'quiet\n' });
  await mcp.call('git_add', { paths: 'a' });
  assert.equal(git(cwd, 'show', ':a'), 'QUIET\n');

  hook(
    cwd,
    'pre-commit',
    'seq 20000; env >.git/env; cat /proc/$$/stat >.git/stat; echo "lint failed" >/dev/stderr; exit 1',
  );
  const refusal = await mcp.fail('git_commit', { message: 'Unchecked' });
  assert.match(refusal, /earlier output left out[^]*lint failed/);
  assert.ok(refusal.length < 17000);
  assert.equal(git(cwd, 'log', '--format=%s'), 'First\n');
  const seen = fs.readFileSync(path.join(cwd, '.git/env'), 'utf8');
  assert.match(seen, /HARMLESS=visible/);
  assert.doesNotMatch(seen, /secret-of/);
  const { parent, session } = processFacts(fs.readFileSync(path.join(cwd, '.git/stat'), 'utf8'));
  assert.equal(session, parent, 'git leads a session of its own');

  // A stand-in for gpg that speaks its status protocol.
  const signer =
    'cat >/dev/null; printf "\\n[GNUPG:] SIG_CREATED D\\n" >&2; printf -- "-----BEGIN PGP SIGNATURE-----\\nsigned\\n-----END PGP SIGNATURE-----\\n"';
  hook(cwd, 'pre-commit', 'true');
  git(cwd, 'config', 'commit.gpgsign', 'true');
  git(cwd, 'config', 'gpg.program', 'false');
  assert.match(await mcp.fail('git_commit', { message: 'Unsigned' }), /failed to sign/);
  git(cwd, 'config', 'gpg.program', script(path.join(scratch(), 'gpg'), signer));
  // What a hook leaves running holds git's output open, and must not hold up the reply.
  hook(cwd, 'post-commit', 'sleep 300 & echo $! >.git/sleeper');
  const message = `Signed\n\n${'a long line of text\n'.repeat(10000)}`;
  await mcp.call('git_commit', { message });
  process.kill(Number(fs.readFileSync(path.join(cwd, '.git/sleeper'), 'utf8')));
  const object = git(cwd, 'cat-file', 'commit', 'HEAD');
  assert.match(object, /^gpgsig -----BEGIN PGP SIGNATURE/m);
  assert.ok(object.endsWith(message));
});

test('cancelling a commit ends its hook, even one that ignores SIGTERM', async (t) => {
  const cwd = checkout({ files: { a: '1\n' } });
  hook(cwd, 'pre-commit', 'trap "" TERM; sleep 300 & echo $! >.git/next; mv .git/next .git/sleeper; wait');
  const mcp = await connect({ t, cwd });
  const controller = new AbortController();
  const committing = mcp.raw('git_commit', { message: 'Slow', amend: true }, { signal: controller.signal });
  const file = path.join(cwd, '.git/sleeper');
  const pid = await eventually(() => fs.existsSync(file) && fs.readFileSync(file, 'utf8').trim());
  assert.ok(isRunning(pid));
  const queued = mcp.call('git_branch', { operation: 'create', name: 'after' });
  controller.abort();
  await assert.rejects(committing);
  await queued;
  await eventually(() => !isRunning(pid), 'the hook to end');
  assert.equal(git(cwd, 'log', '--format=%s'), 'First\n');
  assert.ok(!fs.existsSync(path.join(cwd, '.git/index.lock')));
});

test('read-only mode, a broken configuration and a missing git', async (t) => {
  const cwd = checkout({ files: { a: '1\n' } });
  const mcp = await connect({ t, cwd, args: ['--read-only'] });
  assert.match(await mcp.fail('git_commit', { message: 'x', amend: true }), /read-only/);
  const file = path.join(cwd, '.git/config');
  const good = fs.readFileSync(file);
  fs.appendFileSync(file, '[broken\n');
  assert.match(await mcp.fail('git_status'), /bad config line/);
  fs.writeFileSync(file, good);
  assert.equal((await mcp.call('git_status')).clean, true);
  const foreign = await connect({ t, cwd, env: { GIT_TEST_ASSUME_DIFFERENT_OWNER: '1' } });
  assert.match(await foreign.fail('get_issue', { index: 1 }), /safe\.directory/);
  const without = await connect({ t, cwd, env: { PATH: scratch() } });
  assert.match(await without.fail('git_status'), /git could not be started: it is not installed/);
});
