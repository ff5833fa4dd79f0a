// Each git tool once, checked against git itself. The awkward cases are in system/git.test.js.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checkout } from '../support/checkout.js';
import { git, writeFiles } from '../support/forge.js';
import { connect } from '../support/mcp.js';

test('a change goes from a new branch to a commit, and is read back', async (t) => {
  const cwd = checkout({ files: { 'a.txt': 'one\ntwo\n' } });
  const first = git(cwd, 'rev-parse', 'HEAD').trim();
  const mcp = await connect({ t, cwd });

  assert.deepEqual(await mcp.call('git_branch', { operation: 'create', name: 'topic', checkout: true }), {
    created: 'topic',
    sha: first,
    checked_out: true,
  });
  writeFiles(cwd, { 'a.txt': 'one\n2\n', 'new.txt': 'new\n' });
  const status = await mcp.call('git_status');
  assert.equal(status.branch, 'topic');
  assert.deepEqual(status.items, [
    { path: 'a.txt', unstaged: 'modified' },
    { path: 'new.txt', unstaged: 'untracked' },
  ]);
  assert.equal((await mcp.read('git_diff')).text, git(cwd, 'diff'));

  assert.deepEqual((await mcp.call('git_add', { paths: ['.'] })).items, [{ path: 'a.txt' }, { path: 'new.txt' }]);
  const { sha, branch } = await mcp.call('git_commit', {
    message: 'Use a digit\n\n#12 asked for it,\nand so did I.',
    trailers: [{ token: 'Reviewed-by', value: 'A = B: <a@example.test>' }],
  });
  assert.deepEqual([sha, branch], [git(cwd, 'rev-parse', 'HEAD').trim(), 'topic']);
  const message = 'Use a digit\n\n#12 asked for it,\nand so did I.\n\nReviewed-by: A = B: <a@example.test>';
  assert.equal(git(cwd, 'log', '-1', '--format=%B').trim(), message);

  assert.deepEqual(
    (await mcp.call('git_log')).items.map((row) => [row.sha, row.message]),
    [
      [sha, 'Use a digit'],
      [first, 'First'],
    ],
  );
  const shown = await mcp.read('git_show');
  assert.deepEqual(
    [shown.header.message, shown.header.parents, shown.text],
    [message, [first], git(cwd, 'diff', first, sha)],
  );
  assert.equal((await mcp.read('git_show_file', { path: 'a.txt', rev: 'main' })).text, 'one\ntwo\n');
  assert.equal(
    (await mcp.read('git_blame', { path: 'a.txt' })).text,
    git(cwd, 'blame', '--root', '--date=short', 'a.txt'),
  );
});
