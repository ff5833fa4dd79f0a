// In a checkout of a real repository: defaults, resources, completion, prompts and changes to the lists.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { createRepository, createUser, git } from '../support/forge.js';
import { connect, way } from '../support/mcp.js';
import { eventually, scratch } from '../support/programs.js';
import { rows } from '../support/rows.js';

let user, repository, mcp, head;
const read = async (uri) => {
  const [content] = (await mcp.client.readResource({ uri })).contents;
  assert.deepEqual([content.uri, content.mimeType], [uri, 'application/json']);
  return JSON.parse(content.text);
};

before(async () => {
  user = await createUser();
  repository = await createRepository(user);
  repository.commit({ a: '1\n' });
  head = repository.commit({ a: '2\n' }, { branch: 'topic' });
  repository.push();
  await eventually(
    async () =>
      (await repository.api.raw('POST', '/pulls', { title: 'Two', head: 'topic', base: 'main' })).status === 201,
  );
  await Promise.all([
    repository.api('POST', '/issues/1/comments', { body: 'a remark' }),
    repository.api('POST', `/statuses/${head}`, { state: 'failure', context: 'lint' }),
  ]);
  await repository.api('POST', '/pulls/1/reviews', {
    event: 'COMMENT',
    body: 'a review',
    comments: [{ path: 'a', new_position: 1, body: 'on a line' }],
  });
  mcp = await connect({ cwd: repository.clone, env: user.env });
});
after(() => mcp.close());

test('every resource is listed, named in the instructions, and readable', async () => {
  const uris = (await mcp.client.listResources()).resources.map(({ uri }) => uri);
  const templates = (await mcp.client.listResourceTemplates()).resourceTemplates.map(({ uriTemplate }) => uriTemplate);
  assert.deepEqual([uris, templates.length], [['forgejo://workspace', 'forgejo://repo', 'forgejo://watch'], 5]);
  const instructions = mcp.client.getInstructions();
  assert.ok(
    instructions.length <= 2048 && [...uris, ...templates].every((uri) => instructions.includes(uri)),
    instructions,
  );

  assert.equal((await read('forgejo://workspace')).workspace.remotes[0].repo, repository.fullName);
  assert.deepEqual(await read('forgejo://repo'), await mcp.call('get_repository'));
  const checks = await read('forgejo://pr/current/checks');
  assert.deepEqual([checks.index, checks.sha, checks.conclusion], [1, head, 'failure']);
  const bodies = ({ items }) => items.map(({ body }) => body).sort();
  assert.deepEqual(bodies(await read('forgejo://pr/1/comments')), ['a remark', 'a review', 'on a line']);
  assert.deepEqual(bodies(await read('forgejo://pr/current/comments/inline')), ['on a line']);
  assert.deepEqual(
    (await read('forgejo://prs/open/me')).items.map(({ number }) => number),
    [1],
  );
  assert.equal((await read(`forgejo://prs/merged/${user.name}`)).count, 0);

  assert.deepEqual(await read('forgejo://watch'), { watching: [] });
  const { watch } = await mcp.call('pr_watch', { wait_secs: 0 });
  const watched = await read('forgejo://watch');
  assert.deepEqual([watched.watch, watched.watching.length], [watch, 1]);
  assert.deepEqual((await read('forgejo://watch/comments/review')).pull_requests.map(bodies), [['a review']]);
});

test('what cannot be read is an error that says why', async (t) => {
  for (const uri of [
    'forgejo://nosuch',
    'forgejo://pr/0/checks',
    'forgejo://pr/1/comments/other',
    'forgejo://repo/x',
    'forgejo://pr//checks',
    'https://repo',
  ]) {
    await assert.rejects(read(uri), (error) => /no such resource/.test(error.message) && error.data.uri === uri);
  }
  await assert.rejects(read('forgejo://pr/99/checks'), /pull request 99/);
  const limited = await connect({
    t,
    cwd: repository.clone,
    env: user.env,
    args: ['--exclude-tools', 'get_repository,get_pull_request_context'],
  });
  assert.ok(!(await limited.client.listResources()).resources.some(({ uri }) => uri === 'forgejo://repo'));
  for (const uri of ['forgejo://repo', 'forgejo://pr/1/comments'])
    await assert.rejects(limited.client.readResource({ uri }), /excluded/);
});

test('prompts name real tools, and their arguments and the templates complete', async () => {
  const tools = rows.map(({ name }) => name);
  const text = async (name, args) => (await mcp.client.getPrompt({ name, arguments: args })).messages[0].content.text;
  const { prompts } = await mcp.client.listPrompts();
  assert.deepEqual(
    prompts.map(({ name }) => name),
    ['review_pull_request', 'fix_failing_ci', 'triage_issues', 'answer_review', 'cut_release'],
  );
  for (const { name } of prompts) {
    const named = (await text(name)).match(/\b[a-z]+(_[a-z]+)+\b/g).filter((word) => word !== 'commit_id');
    assert.deepEqual(
      named.filter((word) => !tools.includes(word)),
      [],
    );
  }
  assert.match(await text('review_pull_request', { index: ' #7', repo: 'a/b' }), /\{"index":7,"repo":"a\/b"\}/);
  await assert.rejects(text('review_pull_request', { index: 'seven' }), /"index" cannot be "seven"/);
  await assert.rejects(text('nosuch'), /no prompt named/);

  const complete = async (ref, name, value) =>
    (await mcp.client.complete({ ref, argument: { name, value } })).completion.values;
  assert.deepEqual(await complete({ type: 'ref/prompt', name: 'fix_failing_ci' }, 'index', ''), ['current', '1']);
  assert.deepEqual(
    await complete({ type: 'ref/resource', uri: 'forgejo://pr/{number}/comments/{kind}' }, 'kind', 'IN'),
    ['inline'],
  );
  assert.deepEqual(await complete({ type: 'ref/resource', uri: 'forgejo://repo' }, 'kind', ''), []);
});

test('git init and a new remote are announced, where the transport can', async (t) => {
  const cwd = scratch();
  const session = await connect({ t, cwd, env: user.env });
  const { client } = session;
  const canBeTold = way !== 'http-v1';
  assert.equal(client.getServerCapabilities().tools.listChanged, canBeTold || undefined);
  const heard = [];
  client.fallbackNotificationHandler = async ({ method }) => heard.push(method);
  if (way.endsWith('v2')) await client.listen({ toolsListChanged: true });
  const toolAfter = async (name, ...command) => {
    heard.length = 0;
    git(cwd, ...command);
    if (canBeTold) await eventually(() => heard.includes('notifications/tools/list_changed'), 'list_changed');
    return (await client.listTools()).tools.find((tool) => tool.name === name);
  };
  assert.ok(await toolAfter('git_status', 'init', '-q'));
  assert.deepEqual(
    (await toolAfter('get_issue', 'remote', 'add', 'origin', `${user.instance.url}/a/b`)).inputSchema.required,
    ['index'],
  );
  if (way.endsWith('v2')) assert.ok(!heard.includes('notifications/resources/list_changed'));
});
