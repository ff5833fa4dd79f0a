// Refusals are explained by the state of the repository, and by the limit of a token.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { createRepository, createUser, forgeWith, isForgejo, unique } from '../support/forge.js';
import { replyJson } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { run } from '../support/process.js';
import { serveFor, startAgainst, TOKEN } from '../support/rpc.js';

let owner, mcp;
const file = { path: 'a.txt', content: 'a\n' };

before(async () => {
  owner = await createUser(await forgeWith({ migrations: { ALLOW_LOCALNETWORKS: true } }));
  mcp = await connect({ env: owner.env });
});
after(() => mcp.close());

async function repositoryWith(settings) {
  const repository = await createRepository(owner, { auto_init: true });
  await repository.api('PATCH', '', settings);
  return repository.fullName;
}

async function assertAllFail(repo, expected, calls, session = mcp) {
  for (const [tool, args] of calls) assert.match(await session.fail(tool, { repo, ...args }), expected, tool);
}

test('a mirror is named as the reason', async () => {
  const source = await createRepository(owner, { auto_init: true });
  const { full_name } = await owner.api('POST', '/repos/migrate', {
    clone_addr: `${owner.instance.url}/${source.fullName}.git`,
    repo_name: unique('mirror'),
    mirror: true,
  });
  await assertAllFail(full_name, /is a mirror/, [
    ['commit_changes', { message: 'Add', files: [file] }],
    ['create_branch', { new_branch_name: 'topic' }],
    ['get_pull_request', { index: 1 }],
  ]);
});

test('an archive is named as the reason, but not for what is merely missing', async () => {
  const repo = await repositoryWith({ archived: true });
  await assertAllFail(repo, /is archived, so it is read-only/, [
    ['commit_changes', { message: 'Add', files: [file] }],
    ['create_issue', { title: 'One' }],
    ['create_tag', { tag_name: 'v1' }],
    ['create_wiki_page', { title: 'Home', content: 'a' }],
  ]);
  await assertAllFail(repo, /^Not found in \S+: issue 7/, [['get_issue', { index: 7 }]]);
});

test('an empty repository is named as the reason', async () => {
  const { fullName } = await createRepository(owner);
  await assertAllFail(fullName, /is empty/, [
    ['get_pull_request', { index: 1 }],
    ['get_file_content', { path: 'a.txt' }],
  ]);
});

test('a feature that is off is named', async () => {
  const off = { has_issues: false, has_wiki: false, has_pull_requests: false, has_releases: false, has_actions: false };
  const repo = await repositoryWith(off);
  await assertAllFail(repo, /issues are off/, [
    ['create_issue', { title: 'One' }],
    ['get_issue', { index: 1 }],
  ]);
  await assertAllFail(repo, /pull requests are off/, [['list_pull_requests']]);
  await assertAllFail(repo, /wiki is off/, [['list_wiki_pages'], ['get_wiki_page', { title: 'Home' }]]);
});

test('an external wiki is named by its address', async () => {
  const repo = await repositoryWith({
    has_wiki: true,
    external_wiki: { external_wiki_url: 'https://wiki.example.test/' },
  });
  await assertAllFail(repo, /not on the forge, but at "https:\/\/wiki.example.test\/"/, [
    ['list_wiki_pages'],
    ['get_wiki_page', { title: 'Home' }],
    ['create_wiki_page', { title: 'Home', content: 'a' }],
  ]);
});

test('issues are off in a new fork', async () => {
  const parent = await createRepository(owner, { auto_init: true });
  const { username } = await owner.api('POST', '/orgs', { username: unique('org') });
  const { full_name: repo } = await parent.api('POST', '/forks', { organization: username });
  assert.match(
    await mcp.fail('create_issue', { repo, title: 'One' }),
    new RegExp(`issues are off in ${repo}, which is a fork of ${parent.fullName}`),
  );
});

const LIMIT = /limited to chosen repositories, this one is not among them/;

test('errors name the limit of a token for chosen repositories, and of no other', async (t) => {
  const [chosen, open, closed] = await Promise.all(
    [true, false, true].map((isPrivate) => createRepository(owner, { auto_init: true, private: isPrivate })),
  );
  assert.doesNotMatch(await mcp.fail('get_repository', { repo: `${owner.name}/none` }), LIMIT);
  if (!isForgejo(15)) return;
  const token = await owner.newToken(['write:repository', 'write:issue'], [chosen]);
  const limited = await connect({ t, env: { ...owner.env, FORGEJO_TOKEN: token } });
  await assertAllFail(open.fullName, LIMIT, [['create_tag', { tag_name: 'v1' }]], limited);
  await assertAllFail(closed.fullName, LIMIT, [['get_repository'], ['list_tags']], limited);
  assert.match(await limited.fail('list_notifications'), /limited to chosen repositories cannot have it/);
  await limited.call('create_tag', { repo: chosen.fullName, tag_name: 'v1' });
});

test('a token without the scope read:user lists repositories, and passes doctor if it may be limited', async (t) => {
  const user = await createUser(owner.instance);
  const chosen = await createRepository(user, { private: true });
  await createRepository(await createUser(owner.instance, `x${user.name}`));
  if (isForgejo(15)) await createRepository(user, { private: true });
  const token = await user.newToken(['write:repository', 'write:issue'], isForgejo(15) ? [chosen] : undefined);
  const env = { ...user.env, FORGEJO_TOKEN: token };
  const limited = await connect({ t, env });
  for (const args of [{}, { username: user.name }])
    assert.deepEqual(
      (await limited.all('list_repositories', args)).map((row) => row.full_name),
      [chosen.fullName],
    );
  const { code, stdout } = await run(['doctor'], { env });
  assert.equal(code, 0, stdout);
  assert.deepEqual(
    [/limited to chosen/.test(stdout), /warn.*read:user/.test(stdout)],
    [isForgejo(15), !isForgejo(15)],
    stdout,
  );
});

test('a limited token and a new fork are explained on a stand-in that answers as Forgejo 15 and 16 do', async (t) => {
  const forge = await serveFor(t, ({ path, method, query }, response) => {
    const refuse = (status, message) => replyJson(response, { message }, status);
    if (path.endsWith('/version')) return replyJson(response, { version: '15.0.3+gitea-1.22.0' });
    if (/^\/api\/v1\/(user|orgs|notifications)/.test(path))
      return refuse(403, 'token does not have at least one of required scope(s): [read:user]');
    if (path === '/api/v1/repos/ann/open')
      return replyJson(response, { full_name: 'ann/open', permissions: { pull: true } });
    if (path.endsWith('/userinfo')) return refuse(401, 'no valid authorization');
    if (query.get('is_private')) return replyJson(response, { data: [{ full_name: 'ann/chosen' }] });
    if (path === '/api/v1/repos/ann/mirror') return replyJson(response, { full_name: 'ann/mirror', mirror: true });
    if (path.includes('/mirror/')) return refuse(500, '');
    if (path === '/api/v1/repos/ann/fork')
      return replyJson(response, { full_name: 'ann/fork', has_issues: false, parent: { full_name: 'bob/tool' } });
    return method === 'POST' && path.includes('/open/')
      ? refuse(403, 'user should have a permission to write to a repo')
      : refuse(404, "The target couldn't be found.");
  });
  const server = startAgainst(t, forge.url);
  await assertAllFail('ann/open', LIMIT, [['create_tag', { tag_name: 'v1' }]], server);
  await assertAllFail('ann/mirror', /is a mirror/, [['create_tag', { tag_name: 'v1' }]], server);
  const { stdout } = await run(['doctor'], { env: { FORGEJO_BASE_URL: forge.url, FORGEJO_TOKEN: TOKEN } });
  assert.match(stdout, /ok .*limited to chosen repositories/);
  assert.doesNotMatch(stdout, /warn/);
  const listed = await server.call('list_repositories');
  assert.deepEqual([listed.items, Boolean(listed.only_private)], [[{ full_name: 'ann/chosen' }], true]);
  await assertAllFail('ann/closed', LIMIT, [['list_tags']], server);
  await assertAllFail(
    'ann/fork',
    /issues are off in ann\/fork, which is a fork of bob\/tool/,
    [['create_issue', { title: 'One' }]],
    server,
  );
});
