// Reads stay true in every state of a repository, and refusals are explained by that state or by the limit of a token.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { realProgram } from '../support/checkout.js';
import { prepareEveryCall, whyUnavailable } from '../support/every-call.js';
import { createRepository, createUser, forgeWith, isForgejo, unique } from '../support/forge.js';
import { replyJson } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { run } from '../support/process.js';
import { rows } from '../support/rows.js';
import { serveFor, startAgainst, TOKEN } from '../support/rpc.js';

let owner, mcp;
const file = { path: 'a.txt', content: 'a\n' };

const ALL_OFF = {
  has_issues: false,
  has_wiki: false,
  has_pull_requests: false,
  has_releases: false,
  has_actions: false,
};
const BOTH_OFF = /issues are off.*pull requests are off/;
const SHARED_WRITES = [
  ['create_milestone', { title: 'One' }],
  ['create_label', { name: 'bug', color: '#ff0000' }],
];

before(async (t) => {
  // A forge offers SHA-256 only with git 2.42 or later.
  const settings = { migrations: { ALLOW_LOCALNETWORKS: true }, git: { PATH: realProgram(t, 'git') } };
  owner = await createUser(await forgeWith(settings));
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
  const repo = await repositoryWith(ALL_OFF);
  await assertAllFail(repo, /issues are off/, [
    ['create_issue', { title: 'One' }],
    ['get_issue', { index: 1 }],
  ]);
  await assertAllFail(repo, /pull requests are off/, [['list_pull_requests']]);
  await assertAllFail(repo, /wiki is off/, [['list_wiki_pages'], ['get_wiki_page', { title: 'Home' }]]);
  await assertAllFail(repo, /releases are off/, [['create_release', { tag_name: 'v1' }]]);
  assert.deepEqual(await owner.api('GET', `/repos/${repo}/tags`), []);
  if (isForgejo(15)) await assertAllFail(repo, BOTH_OFF, SHARED_WRITES);
});

test('a feature that is off is named on a stand-in that takes a release as Forgejo 11 does, and refuses as 15 does', async (t) => {
  const forge = await serveFor(t, ({ path, method }, response) => {
    if (path.endsWith('/version')) return replyJson(response, { version: '11.0.1+gitea-1.22.0' });
    if (path.endsWith('/ann/off')) return replyJson(response, { full_name: 'ann/off', ...ALL_OFF });
    if (path.endsWith('/releases')) return replyJson(response, { id: 1, tag_name: 'v1' }, 201);
    return method === 'GET' && /\/(labels|milestones)$/.test(path)
      ? replyJson(response, [])
      : replyJson(response, { message: "The target couldn't be found." }, 404);
  });
  const server = startAgainst(t, forge.url);
  await assertAllFail('ann/off', /releases are off/, [['create_release', { tag_name: 'v1' }]], server);
  assert.ok(forge.requests.every(({ method }) => method === 'GET'));
  await assertAllFail('ann/off', BOTH_OFF, SHARED_WRITES, server);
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

const READERS = rows.filter(({ tier, inputSchema }) => tier === 'read' && inputSchema.properties.repo);
/** These writes make what the reads of prepareEveryCall still lack. */
const SEEDS = [
  ...['create_issue', 'add_reaction', 'add_issue_dependency', 'add_tracked_time', 'create_tag'],
  ...['create_wiki_page', 'edit_wiki_page', 'fork_repository'],
];

/** A repository with one of everything: {user, repository, fork, readAll}. `readAll(repo)` calls every read tool. */
async function prepareReads(t, settings) {
  const { owner: user, repository, calls } = await prepareEveryCall(owner.instance, settings);
  const session = await connect({ t, env: user.env });
  // A filter's own error would hide what the plain list says.
  calls.push(['list_issues', {}], ['list_pull_requests', {}], ['list_action_runs', {}]);
  let fork;
  for (const [tool, args] of calls.filter(([name]) => SEEDS.includes(name))) fork = await session.call(tool, args);
  const reads = READERS.filter(({ name }) => !whyUnavailable(name)).flatMap(({ name, toolset }) => {
    const own = calls.filter(([tool]) => tool === name);
    assert.ok(own.length > 0, `${name} has no call`);
    return own.map(([, args]) => ({ name, toolset, args }));
  });
  async function readAll(repo) {
    // A new process remembers nothing of the repository's earlier state.
    const reader = await connect({ env: user.env });
    const answers = await Promise.all(
      reads.map(async ({ name, toolset, args }) => {
        const { isError, content } = await reader.raw(name, { ...args, repo });
        return { name, toolset, isError, content, text: content.map(({ text }) => text).join('\n') };
      }),
    );
    await reader.close();
    return answers;
  }
  return { user, repository, fork: fork.full_name, readAll };
}

/** What an answer holds, apart from names, ids and times: the path of each value, and the length of each text. */
function outline({ content: [head, ...texts] }) {
  const paths = (value, at) =>
    value && typeof value === 'object'
      ? Object.entries(value).flatMap(([key, inner]) => paths(inner, `${at}.${key}`))
      : [/\.(state|status|conclusion|total\w*)$/.test(at) ? `${at}=${value}` : at];
  return [...paths(JSON.parse(head.text), ''), ...texts.map(({ text }) => `${text.split('\n').length} lines`)];
}

/**
 * Each answer must hold all that the `usual` one does, or name the `cause`. Where `isAbsent` says that the repository
 * truly lacks a tool's subject, an empty list and "not found" are right too.
 */
function assertTrueAnswers(usual, answers, { cause, isAbsent = () => false }) {
  const judge = (answer, i) => {
    if (/HTTP 5\d\d|outcome is unknown|not what the forge's API sends/.test(answer.text)) return 'it passes on a fault';
    if (cause?.test(answer.text)) return false;
    if (isAbsent(answer)) return answer.isError && !/not found|\bno\b/i.test(answer.text) && 'it names no cause';
    if (answer.isError) return 'it names no cause';
    const lost = outline(usual[i]).filter((path) => !outline(answer).includes(path));
    return lost.length > 0 && `it lacks ${lost.slice(0, 8).join(' ')}`;
  };
  const wrong = answers.flatMap((answer, i) =>
    judge(answer, i) ? `${answer.name}: ${judge(answer, i)}: ${answer.text.slice(0, 400)}` : [],
  );
  assert.ok(wrong.length === 0, wrong.join('\n'));
}

test('every read tool gives a true answer or names the cause, in every state of a repository', async (t) => {
  const [{ user, repository, fork, readAll }, sha256] = await Promise.all([
    prepareReads(t),
    prepareReads(t, { object_format_name: 'sha256' }),
  ]);
  const usual = await readAll(repository.fullName);
  assert.deepEqual(
    usual.filter(({ isError }) => isError),
    [],
  );
  const check = async (repo, expected = {}) => assertTrueAnswers(usual, await readAll(repo), expected);
  /** A fork and a mirror copy the branches and tags, and nothing else. */
  const isNotCopied = ({ name, toolset }) => toolset !== 'code' && !/^(get_tag|list_tags|list_workflows)$/.test(name);

  await t.test('SHA-256', async () => {
    assert.equal((await sha256.repository.api('GET', '/branches/main')).commit.id.length, 64);
    assertTrueAnswers(usual, await sha256.readAll(sha256.repository.fullName), {});
  });
  await t.test('empty', async () =>
    check((await createRepository(user)).fullName, {
      cause: /is empty/,
      isAbsent: () => true,
    }),
  );
  await t.test('forked', () => check(fork, { cause: /(is|are) off/, isAbsent: isNotCopied }));
  await t.test('mirrored', async () => {
    const { full_name } = await user.api('POST', '/repos/migrate', {
      clone_addr: `${user.instance.url}/${repository.fullName}.git`,
      repo_name: unique('mirror'),
      mirror: true,
    });
    await check(full_name, { cause: /is a mirror|(is|are) off/, isAbsent: isNotCopied });
  });
  await t.test('archived', async () => {
    await repository.api('PATCH', '', { archived: true });
    await check(repository.fullName, { cause: /is archived|"archived"]/ }).finally(() =>
      repository.api('PATCH', '', { archived: false }),
    );
  });
  const renamed = `${user.name}/moved`;
  await t.test('renamed', async () => {
    await repository.api('PATCH', '', { name: 'moved' });
    await check(repository.fullName);
  });
  const { username: newOwner } = await user.api('POST', '/orgs', { username: unique('org') });
  const moved = `${newOwner}/moved`;
  assert.equal((await user.api('POST', `/repos/${renamed}/transfer`, { new_owner: newOwner })).full_name, moved);
  const transferred = await readAll(renamed);
  const showsRuns = ({ name }) => name === 'list_action_runs' || name === 'build_status';
  const checkTransferred = (keep) => assertTrueAnswers(usual.filter(keep), transferred.filter(keep), {});
  await t.test('transferred', () => checkTransferred((answer) => !showsRuns(answer)));
  await t.test('transferred, for the runs from before', () => {
    if (!isForgejo(12)) return checkTransferred(showsRuns);
    // Forgejo no longer lists them, so their jobs stand in.
    const [runs, , status] = transferred.filter(showsRuns).map(({ text }) => JSON.parse(text));
    assert.match(runs.limited, /before the repository's transfer/);
    assert.deepEqual([runs.items[0].conclusion, status.conclusion], ['failure', 'failure']);
  });
  await t.test('with its features off', async () => {
    await user.api('PATCH', `/repos/${moved}`, ALL_OFF);
    await check(moved, { cause: /(is|are) off/ });
  });
});

test('a missing ref is named once, and a missing pull request may be an issue', async () => {
  const { fullName: repo, api } = await createRepository(owner, { auto_init: true });
  const { number: index } = await api('POST', '/issues', { title: 'One' });
  assert.match(await mcp.fail('get_pull_request', { repo, index }), /may be an issue's: see get_issue/);
  for (const [name, args] of [['get_file_content', { path: 'README.md' }], ['list_directory']]) {
    const message = await mcp.fail(name, { repo, ref: 'master', ...args });
    assert.equal(message.match(/master/g).length, 1, message);
  }
});

const LIMIT = /limited to chosen repositories, this one is not among them/;
const NO_ADMIN = /limited to chosen repositories never has an administrator's rights/;
const ADMIN_READS = [['list_branch_protections'], ['list_webhooks']];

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
  await assertAllFail(chosen.fullName, NO_ADMIN, ADMIN_READS, limited);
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
    if (/\/(hooks|branch_protections)$/.test(path))
      return refuse(403, 'user should be an owner or a collaborator with admin write of a repository');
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
  await assertAllFail('ann/chosen', NO_ADMIN, ADMIN_READS, server);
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

test('the default branch cannot be deleted, and no permission is blamed', async (t) => {
  const { fullName: repo } = await createRepository(owner, { auto_init: true });
  const env = { ...owner.env, FORGEJO_MCP_ELEVATED: '1', FORGEJO_MCP_ELEVATED_TOKEN: await owner.newToken() };
  const message = await (await connect({ t, env })).fail('delete_branch', { repo, branch: 'main' });
  assert.match(message, /can not delete default/);
  assert.doesNotMatch(message, /permission/);
});
