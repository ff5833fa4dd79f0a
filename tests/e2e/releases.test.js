// Cutting a release, and each tool for attachments once. The awkward cases are in system/attachments.test.js.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { attach, bytesOf, PNG, zipOf } from '../support/attachments.js';
import { createRepository, createUser, git, lacks, writeFiles } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { createRunner, workflow } from '../support/runner.js';

let owner, repository, mcp;

before(async () => {
  owner = await createUser();
  repository = await createRepository(owner, {
    private: true,
    files: { '.gitea/workflows/ci.yml': workflow(['build']) },
  });
  git(repository.clone, 'config', 'http.extraHeader', `Authorization: token ${owner.token}`);
  const env = { FORGEJO_MCP_ELEVATED: '1', FORGEJO_MCP_ELEVATED_TOKEN: await owner.newToken(), FORGEJO_MCP_PUSH: '1' };
  mcp = await connect({ env: { ...owner.env, ...env }, cwd: repository.clone });
});
after(() => mcp.close());

test('a release with notes and a file takes three calls', async () => {
  const { other_commits: commits } = await mcp.call('get_release_changes');
  const { id } = await mcp.call('create_release', { tag_name: 'v1', body: commits[0].message });
  const archive = zipOf({ 'bin/tool': 'A program\n' });
  writeFiles(repository.clone, { 'dist/tool.zip': archive });
  const { url } = await mcp.call('upload_attachment', { release_id: id, name: 'tool 1.zip', file: 'dist/tool.zip' });

  const { body, assets } = await repository.api('GET', `/releases/${id}`);
  assert.deepEqual(
    [body, assets[0].name, await bytesOf(owner, assets[0])],
    ['Add the first files', 'tool 1.zip', archive],
  );
  assert.deepEqual((await mcp.call('get_attachment', { url })).files, [{ path: 'bin/tool', size: 10 }]);
  assert.equal((await mcp.call('delete_attachment', { url: assets[0].browser_download_url })).name, 'tool 1.zip');
  assert.deepEqual((await repository.api('GET', `/releases/${id}`)).assets, []);
});

test("an issue's screenshot is shown as an image", async () => {
  await repository.api('POST', '/issues', { title: 'It looks wrong' });
  const { browser_download_url: url } = await attach(owner, repository, '/issues/1', 'shot.png', PNG);
  const { blocks } = await mcp.read('get_attachment', { url });
  assert.deepEqual([blocks[1].mimeType, blocks[1].data], ['image/png', PNG.toString('base64')]);
});

test("a file in a run's artifact is read", { skip: lacks('GET ~/actions/artifacts/{id}/zip') }, async () => {
  const job = await (await createRunner(owner, repository)).take();
  await job.upload('reports', zipOf({ 'junit.xml': '<testsuite>\n<failure/>\n</testsuite>\n' }));
  await job.finish('failure');
  const [{ id }] = await mcp.all('list_action_artifacts');
  assert.equal((await mcp.call('get_action_artifact', { id })).files[0].path, 'junit.xml');
  const { text } = await mcp.read('get_action_artifact', { id, path: 'junit.xml', start_line: 2, end_line: 2 });
  assert.equal(text, '<failure/>\n');
});

test('a wiki page has revisions, and is deleted', async () => {
  await mcp.call('create_wiki_page', { title: 'To do', content: '- [ ] One\n', message: 'Start' });
  await mcp.call('edit_wiki_page', { title: 'To do', edits: [{ old_text: '[ ]', new_text: '[x]' }], message: 'Tick' });
  assert.equal(atob((await repository.api('GET', '/wiki/page/To-do')).content_base64), '- [x] One\n');
  const revisions = await mcp.all('list_wiki_revisions', { title: 'To do' });
  assert.deepEqual(
    revisions.map(({ message }) => message),
    ['Tick', 'Start'],
  );
  assert.deepEqual(await mcp.call('delete_wiki_page', { title: 'To do' }), { deleted: true, title: 'To do' });
  assert.equal((await repository.api.raw('GET', '/wiki/page/To-do')).status, 404);
});

test('the current branch is pushed, and new branches are fetched', async () => {
  const sha = repository.commit({ 'a.txt': 'a\n' }, { branch: 'topic' });
  assert.deepEqual(await mcp.call('git_push'), { repo: repository.fullName, branch: 'topic', sha, created: true });
  assert.equal(git(repository.clone, 'ls-remote', 'origin', 'topic').split('\t')[0], sha);
  const { commit } = await repository.api('POST', '/branches', { new_branch_name: 'theirs' });
  const { items } = await mcp.call('git_fetch');
  assert.deepEqual(
    items.find(({ ref }) => ref === 'origin/theirs'),
    { ref: 'origin/theirs', sha: commit.id },
  );
  assert.deepEqual(await mcp.call('git_branch', { operation: 'switch', name: 'theirs' }), {
    switched: 'theirs',
    sha: commit.id,
  });
  assert.equal(git(repository.clone, 'branch', '--show-current'), 'theirs\n');
});
