// What a merge does to branches, and whether `merge.ready` agrees with the forge.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { base64, createRepository, createUser, isForgejo } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';

let user, writer, mcp;

before(async () => {
  [user, writer] = await Promise.all([createUser(), createUser()]);
  const forge = { ...user.connection, elevatedToken: await user.newToken() };
  mcp = await connect({
    env: { FORGEJO_MCP_ELEVATED: '1' },
    config: { connections: { forge, writer: writer.connection } },
  });
});
after(() => mcp.close());

test('merging an AGit pull request deletes no branch that is named like its topic', async () => {
  const repo = await createRepository(user, { files: { 'a.txt': 'a\n' } });
  const namesake = `${user.name}/fix`;
  const unmerged = repo.commit({ 'work.txt': 'unmerged\n' }, { branch: namesake });
  const head = repo.commit({ 'fix.txt': 'fix\n' }, { branch: 'local' });
  repo.push(namesake);
  repo.push('local:refs/for/main/fix');
  const args = { repo: repo.fullName, index: 1, head_commit_id: head, delete_branch_after_merge: true };
  const reply = await mcp.call('merge_pull_request', args);
  assert.deepEqual([reply.merged, reply.branch_deleted], [true, undefined]);
  assert.equal((await repo.api('GET', `/branches/${encodeURIComponent(namesake)}`)).commit.id, unmerged);
});

const status =
  (state, context = 'ci') =>
  (pull) =>
    pull.repo.api('POST', `/statuses/${pull.sha}`, { state, context });
const review = (event) => (pull) =>
  writer.api('POST', `/repos/${pull.repo.fullName}/pulls/${pull.index}/reviews`, { event, body: 'So' });
const write = (side, file) => (pull) =>
  pull.repo.api('POST', `/contents/${file}`, { content: base64(side), branch: pull[side] });
const ask = (pull) => pull.repo.api('POST', `/pulls/${pull.index}/requested_reviewers`, { reviewers: [writer.name] });
const goStale = async (pull) => {
  await write('head', 'later.txt')(pull);
  await eventually(async () => (await pull.repo.api('GET', `/pulls/${pull.index}/reviews`))[0].stale);
};
const depend =
  (state) =>
  async ({ repo, index }) => {
    const { number } = await repo.api('POST', '/issues', { title: 'First', closed: state === 'closed' });
    await repo.api('POST', `/issues/${index}/dependencies`, { owner: user.name, repo: repo.name, index: number });
  };
const checks = (...contexts) => ({ enable_status_check: true, status_check_contexts: contexts });
const behind = write('base', 'newer.txt');

/** [name, the base's rule, what happens to the pull request, its blockers, what is unknown] */
const CASES = [
  ['no rule', null, [behind, review('REQUEST_CHANGES'), status('failure')], []],
  [
    'a draft',
    null,
    [(pull) => pull.repo.api('PATCH', `/pulls/${pull.index}`, { title: 'WIP: T' })],
    ['draft'],
    ['conflict'],
  ],
  ['a conflict', null, [], ['conflict']],
  ['an open dependency', null, [depend('open')], ['dependencies']],
  ['a closed dependency', null, [depend('closed')], []],
  ['a rule that asks nothing', {}, [behind, review('REQUEST_CHANGES'), status('failure')], []],
  ['a missing check', checks('ci', 'lint'), [status('success')], ['checks']],
  // Forgejo 11 looks only at the first check that a pattern matches. We count them all, as later versions do.
  [
    'a failed check',
    checks(isForgejo() && !isForgejo(15) ? 'cd' : 'c*'),
    [status('success'), status('failure', 'cd')],
    ['checks'],
  ],
  ['a check that only warns', checks('ci'), [status('warning')], isForgejo() ? ['checks'] : []],
  ['passed checks', checks('c*'), [status('success'), status('failure', 'other')], []],
  ['a rule that names no check', checks(), [status('failure')], ['checks']],
  ['no approval', { required_approvals: 1 }, [], ['approvals']],
  ['an approval', { required_approvals: 1 }, [review('APPROVED')], []],
  [
    'an unofficial approval',
    { required_approvals: 1, enable_approvals_whitelist: true },
    [review('APPROVED')],
    ['approvals'],
  ],
  ['an approval that was asked for again', { required_approvals: 1 }, [review('APPROVED'), ask], ['approvals']],
  ['a stale approval that counts', { required_approvals: 1 }, [review('APPROVED'), goStale], []],
  [
    'a stale approval',
    { required_approvals: 1, ignore_stale_approvals: true },
    [review('APPROVED'), goStale],
    ['approvals'],
  ],
  [
    'a dismissed approval',
    { required_approvals: 1, dismiss_stale_approvals: true },
    [review('APPROVED'), goStale],
    ['approvals'],
  ],
  ['requested changes', { block_on_rejected_reviews: true }, [review('REQUEST_CHANGES')], ['changes_requested']],
  [
    'changes that were then approved',
    { block_on_rejected_reviews: true },
    [review('REQUEST_CHANGES'), review('APPROVED')],
    [],
  ],
  ['an open request', { block_on_official_review_requests: true }, [ask], ['approvals']],
  ['an outdated branch', { block_on_outdated_branch: true }, [], ['behind']],
  ['a branch that is up to date', { block_on_outdated_branch: true }, [], []],
  ['a protected file', { protected_file_patterns: 'docs/**; *.{GO,c}' }, [], ['protected_files']],
  ['other protected files', { protected_file_patterns: 'a*;docs/*.go' }, [], []],
  ['a list of mergers', { enable_merge_whitelist: true }, [], ['permission']],
  ['signed commits', { require_signed_commits: true }, [], [], ['signing']],
];

test('ready agrees with the merge', async (t) => {
  const repo = await createRepository(user);
  repo.commit({ 'README.md': 'Hello\n' });
  repo.commit({ 'a.go': 'package a\n' }, { branch: 'work' });
  repo.push('main');
  const own = CASES.map((_, i) => repo.commit({}, { branch: 'work', message: `Case ${i}` }));
  repo.push(...CASES.flatMap((_, i) => [`main:refs/heads/base-${i}`, `${own[i]}:refs/heads/head-${i}`]));
  await repo.api('PUT', `/collaborators/${writer.name}`, { permission: 'write' });
  const kinds = (list = []) => list.map(({ kind }) => kind);
  for (const [i, [name, rule, events, blockers, unknown = []]] of CASES.entries()) {
    await t.test(name, async () => {
      const [base, head] = [`base-${i}`, `head-${i}`];
      // The forge would notice a later change to the base only when its queue gets to it.
      if (blockers[0] === 'behind') await behind({ repo, base });
      if (blockers[0] === 'conflict') await write('base', 'a.go')({ repo, base });
      if (rule) await repo.api('POST', '/branch_protections', { rule_name: base, enable_push: true, ...rule });
      const { number: index } = await eventually(() =>
        repo.api('POST', '/pulls', { title: 'T', head, base }).catch(() => false),
      );
      for (const happen of events) await happen({ repo, index, base, head, sha: own[i] });
      const read = async (connection) =>
        (await mcp.call('get_pull_request', { connection, repo: repo.fullName, index })).merge;
      // The forge checks for conflicts in a queue.
      const merge = await eventually(async () => {
        const found = await read('forge');
        return kinds(found.blockers).includes('conflict') === blockers.includes('conflict') && found;
      });
      assert.deepEqual([kinds(merge.blockers), kinds(merge.unknown)], [blockers, unknown]);
      const seenByWriter = await read('writer');
      assert.ok(!seenByWriter.ready || (merge.ready && !rule), 'whoever cannot see a rule is not told ready');
      const attempt = () => repo.api.raw('POST', `/pulls/${index}/merge`, { Do: 'merge' });
      const { status: answer, text } = merge.ready
        ? await eventually(async () => {
            const reply = await attempt();
            return !/try again later/.test(reply.text) && reply;
          })
        : await attempt();
      assert.equal(answer === 200, merge.ready, text);
      if (blockers.length === 0 || blockers[0] === 'conflict') return;
      const { head: last } = await repo.api('GET', `/pulls/${index}`);
      const refusal = await mcp.fail('merge_pull_request', { repo: repo.fullName, index, head_commit_id: last.sha });
      assert.match(refusal, new RegExp(`^Not merged.*blocked by: ${blockers[0]}`));
    });
  }
});

test('a blocker tells failed checks from pending and missing ones, also to a token that may not see the rules', async (t) => {
  const repo = await createRepository(user, { auto_init: true });
  const { commit } = await repo.api('POST', '/contents/a.txt', { content: base64('a'), new_branch: 'work' });
  await repo.api('POST', '/pulls', { title: 'T', head: 'work', base: 'main' });
  const token = await user.newToken(['write:repository', 'write:issue'], isForgejo(15) ? [repo] : undefined);
  const limited = await connect({ t, env: { ...user.env, FORGEJO_TOKEN: token } });
  // The forge checks for conflicts in a queue, and again when a rule is added.
  const read = () =>
    eventually(async () => {
      const { merge } = await limited.call('get_pull_request', { repo: repo.fullName, index: 1 });
      return merge.blockers?.[0].kind !== 'conflict' && merge;
    });
  assert.deepEqual(await read(), { ready: true });

  await repo.api('POST', '/branch_protections', { rule_name: 'main', ...checks('test', 'build', 'lint') });
  await status('failure', 'test')({ repo, sha: commit.sha });
  await status('pending', 'build')({ repo, sha: commit.sha });
  const { blockers, unknown = [], error } = await read();
  assert.deepEqual(blockers, [{ kind: 'checks', detail: 'failed: test; pending: build; not reported: lint' }]);
  assert.deepEqual([unknown.map(({ kind }) => kind), error], [isForgejo(15) ? ['rules'] : [], undefined]);
});

test('a branch is rebased in the elevated tier, and a conflict changes nothing', async () => {
  const repo = await createRepository(user, { files: { 'a.txt': 'a\n' } });
  const heads = ['b.txt', 'a.txt'].map((file, i) => repo.commit({ [file]: 'mine\n' }, { branch: `topic-${i}` }));
  const base = repo.commit({ 'a.txt': 'theirs\n' });
  repo.push();
  for (const head of ['topic-0', 'topic-1'])
    await eventually(() => repo.api('POST', '/pulls', { title: 'T', head, base: 'main' }).catch(() => false));
  const { head_sha } = await mcp.call('update_pull_request_branch', { repo: repo.fullName, index: 1, style: 'rebase' });
  assert.deepEqual(
    (await repo.api('GET', `/git/commits/${head_sha}`)).parents.map(({ sha }) => sha),
    [base],
  );
  assert.match(
    await mcp.fail('update_pull_request_branch', { repo: repo.fullName, index: 2 }),
    /topic-1 conflicts with main/,
  );
  assert.equal((await repo.api('GET', '/branches/topic-1')).commit.id, heads[1]);
});

test('wait_secs merges once the checks have passed', async () => {
  const repo = await createRepository(user, { files: { 'a.txt': 'a\n' } });
  const sha = repo.commit({ 'b.txt': 'b\n' }, { branch: 'topic' });
  repo.push();
  await eventually(() => repo.api('POST', '/pulls', { title: 'T', head: 'topic', base: 'main' }).catch(() => false));
  const args = { repo: repo.fullName, index: 1, head_commit_id: sha, wait_secs: 1 };
  await status('pending')({ repo, sha });
  assert.match(await mcp.fail('merge_pull_request', args), /Not merged.*in time/);
  await status('failure')({ repo, sha });
  assert.match(await mcp.fail('merge_pull_request', { ...args, wait_secs: 50 }), /Not merged.*did not pass.*"ci"/);
  await status('pending')({ repo, sha });
  const merging = mcp.call('merge_pull_request', { ...args, wait_secs: 50 });
  assert.equal((await repo.api('GET', '/pulls/1')).merged, false);
  await status('success')({ repo, sha });
  assert.equal((await merging).merged, true);
});
