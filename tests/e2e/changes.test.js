import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { base64, createRepository, createUser } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';

const source = (name) => Array.from({ length: 9000 }, (_, i) => `int ${name}_${i}(void) { return ${i}; }\n`).join('');
const paths = ['src/alpha.c', 'src/deep/beta.c', 'gamma.c'];
let user, repo, mcp;

const contentOf = (path, ref = 'main') => repo.api('GET', `/raw/${path}?ref=${ref}`);

before(async () => {
  user = await createUser();
  repo = await createRepository(user, { files: Object.fromEntries(paths.map((path) => [path, source('f')])) });
  await eventually(async () => !(await repo.api('GET', '')).empty, 'the push to be seen');
  mcp = await connect({ env: user.env, defaults: { repo: repo.fullName } });
});
after(() => mcp.close());

test('three one-line edits, a branch and a pull request take one small call', async (t) => {
  const edit = { old_text: 'int f_4500(void) { return 4500; }', new_text: 'int f_4500(void) { return -1; }' };
  const args = {
    repo: repo.fullName,
    message: 'Return an error from f_4500',
    files: paths.map((path) => ({ path, edits: [edit] })),
    new_branch: 'fix/f-4500',
    pr_title: 'Return an error from f_4500',
    pr_body: 'Its callers expect -1.',
  };
  const reply = await mcp.call('commit_changes', args);
  const [sent, returned] = [{ name: 'commit_changes', arguments: args }, JSON.stringify(reply)].map(
    (value) => JSON.stringify(value).length,
  );
  t.diagnostic(`${sent} bytes sent, ${returned} returned`);
  assert.ok(sent < 1500 && returned < 1000);

  const pull = await repo.api('GET', `/pulls/${reply.pull_request.number}`);
  assert.deepEqual(
    [pull.title, pull.body, pull.base.ref, pull.head.ref, pull.head.sha],
    [args.pr_title, args.pr_body, 'main', args.new_branch, reply.commit],
  );
  assert.equal((await repo.api('GET', `/pulls/${pull.number}/commits`)).length, 1);
  for (const path of paths)
    assert.equal(await contentOf(path, reply.commit), source('f').replace(edit.old_text, edit.new_text));
  assert.equal(await contentOf(paths[0]), source('f'));
});

test('a file is created, replaced and deleted, each time by the sha last seen', async () => {
  const created = await mcp.call('create_file', { path: 'notes/a b.txt', content: 'één\n', signoff: true });
  assert.equal(await contentOf('notes/a%20b.txt'), 'één\n');
  assert.match((await repo.api('GET', `/git/commits/${created.commit}`)).commit.message, /Signed-off-by/);
  assert.match(await mcp.fail('create_file', { path: 'notes/a b.txt', content: 'x' }), /already exists/);

  const stale = { path: 'notes/a b.txt', sha: created.files[0].sha };
  const updated = await mcp.call('update_file', {
    ...stale,
    content: base64('two\n'),
    encoding: 'base64',
    message: 'Count on',
  });
  assert.match(await mcp.fail('update_file', { ...stale, content: 'three\n' }), /has changed\. Read it again/);
  assert.match(await mcp.fail('delete_file', stale), /has changed\. Read it again/);
  assert.equal(await contentOf('notes/a%20b.txt'), 'two\n');

  await mcp.call('delete_file', updated.files[0]);
  assert.equal((await repo.api.raw('GET', '/contents/notes')).status, 404);
});

test('an empty repository gets its first commit', async () => {
  const empty = await createRepository(user);
  const args = {
    repo: empty.fullName,
    message: 'Begin',
    files: [
      { path: 'docs/README.md', content: 'Hi\n' },
      { path: '.keep', content: '' },
    ],
  };
  assert.match(await mcp.fail('commit_changes', { ...args, new_branch: 'b', pr_title: 'T' }), /repository is empty/);
  const reply = await mcp.call('commit_changes', args);
  assert.equal((await empty.api('GET', '/branches/main')).commit.id, reply.commit);
  assert.deepEqual([await empty.api('GET', '/raw/docs/README.md'), await empty.api('GET', '/raw/.keep')], ['Hi\n', '']);
});
