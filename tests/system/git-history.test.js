// Local git where its history, its messages or its colours could mislead.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { checkout, commit } from '../support/checkout.js';
import { pagesOf } from '../support/follow.js';
import { git, writeFiles } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { scratch } from '../support/programs.js';

test("a shallow clone's cut history is marked", async (t) => {
  const whole = checkout({ files: { 'a.txt': 'old\n' } });
  const cut = commit(whole, { 'b.txt': 'b\n' });
  commit(whole, { 'a.txt': 'old\nnew\n' });
  const cwd = fs.realpathSync(scratch());
  git(cwd, 'clone', '-q', '--depth=2', `file://${whole}`, '.');
  const [mcp, complete] = await Promise.all([cwd, whole].map((folder) => connect({ t, cwd: folder })));

  const blame = await mcp.read('git_blame', { path: 'a.txt' });
  assert.match(blame.header.shallow, /marked \^/);
  assert.match(blame.text, /^\^.*old\n[0-9a-f].*new\n$/);
  assert.equal((await mcp.call('git_blame', { path: 'a.txt', start_line: 2 })).shallow, undefined);
  const log = await mcp.call('git_log', { path: 'a.txt' });
  assert.deepEqual([Boolean(log.shallow), log.items.map((row) => row.history_cut)], [true, [undefined, true]]);
  assert.equal((await mcp.call('git_log', { limit: 1 })).shallow, undefined);
  const shown = await mcp.read('git_show', { rev: cut });
  assert.deepEqual([Boolean(shown.header.shallow), shown.text], [true, undefined]);
  for (const tool of ['git_blame', 'git_log'])
    assert.equal((await complete.call(tool, { path: 'a.txt' })).shallow, undefined);
});

test('trailers end the message, whatever its last lines', async (t) => {
  const cwd = checkout({ files: { 'a.txt': 'a\n' } });
  const mcp = await connect({ t, cwd });
  for (const message of ['Subject\n\nAbove\n---\nBelow', 'Subject\n\n#12 is fixed', 'fix: subject']) {
    await mcp.call('git_commit', { message, amend: true, trailers: [{ token: 'Reviewed-by', value: 'Ann' }] });
    assert.equal(git(cwd, 'log', '-1', '--format=%B'), `${message}\n\nReviewed-by: Ann\n\n`);
  }
});

test('errors have no colour, whatever the configuration', async (t) => {
  const cwd = checkout({ files: { '.gitignore': 'ignored\n', 'a.txt': 'a\n' } });
  for (const key of ['ui', 'advice', 'status']) git(cwd, 'config', `color.${key}`, 'always');
  writeFiles(cwd, { ignored: '', 'a.txt': 'b\n' });
  const mcp = await connect({ t, cwd });
  for (const error of [
    await mcp.fail('git_commit', { message: 'Nothing' }),
    await mcp.fail('git_add', { paths: ['ignored'] }),
  ])
    assert.ok(!error.includes('\x1b') && !error.includes('[m'), error);
});

test('a switch loses no change, ignored file or detached commit', async (t) => {
  const cwd = checkout({ files: { '.gitignore': 'local.txt\n', 'a.txt': 'a\n' } });
  git(cwd, 'switch', '-q', '-c', 'other');
  writeFiles(cwd, { 'local.txt': 'tracked\n' });
  git(cwd, 'add', '-f', 'local.txt');
  commit(cwd, { 'a.txt': 'other\n' });
  git(cwd, 'switch', '-q', 'main');
  const mcp = await connect({ t, cwd, defaults: { operation: 'switch', name: 'other' } });
  for (const file of ['local.txt', 'a.txt']) {
    writeFiles(cwd, { [file]: 'mine\n' });
    assert.match(await mcp.fail('git_branch'), new RegExp(`overwritten[^]*${file}`));
    fs.rmSync(`${cwd}/local.txt`, { force: true });
  }
  git(cwd, 'switch', '-q', '--detach');
  commit(cwd, {});
  assert.match(await mcp.fail('git_branch'), /on no branch/);
  assert.equal(fs.readFileSync(`${cwd}/a.txt`, 'utf8'), 'mine\n');
});

test('a name that is a branch and a tag at different commits is refused by every read', async (t) => {
  const cwd = checkout({ files: { 'a.txt': 'tag\n' } });
  git(cwd, 'tag', '-a', '-m', 'One', 'v1.0');
  const tip = commit(cwd, { 'a.txt': 'branch\n' });
  for (const name of ['v1.0', 'same']) git(cwd, 'branch', name);
  git(cwd, 'tag', '-a', '-m', 'Same', 'same');
  git(cwd, 'config', 'core.warnAmbiguousRefs', 'false');
  const mcp = await connect({ t, cwd });
  for (const call of [
    ['git_log', { rev: 'v1.0' }],
    ['git_log', { rev: 'main..v1.0' }],
    ['git_diff', { base: 'v1.0...HEAD' }],
    ['git_show', { rev: 'v1.0~0' }],
    ['git_show_file', { rev: 'v1.0', path: 'a.txt' }],
    ['git_blame', { rev: 'v1.0', path: 'a.txt' }],
  ])
    assert.match(await mcp.fail(...call), /"v1.0" is both a branch and a tag.*"refs\/heads\/v1.0"/);
  for (const rev of ['refs/heads/v1.0', 'same']) assert.equal((await mcp.call('git_show', { rev })).sha, tip);
  assert.equal((await mcp.read('git_show_file', { rev: 'refs/tags/v1.0', path: 'a.txt' })).text, 'tag\n');
});

test("the pages of a file's history have each commit once, although log.follow is set", async (t) => {
  const cwd = checkout({ files: { other: '' } });
  const shas = ['1', '2', '3'].map((text) => (commit(cwd, { other: text }), commit(cwd, { 'a.txt': text })));
  git(cwd, 'config', 'log.follow', 'true');
  const pages = await pagesOf(await connect({ t, cwd }), 'git_log', { path: 'a.txt', limit: 1 });
  assert.deepEqual(
    pages.flatMap(({ header }) => header.items.map((row) => row.sha)),
    shas.reverse(),
  );
});
