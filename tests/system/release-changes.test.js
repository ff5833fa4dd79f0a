import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createRepository, createUser } from '../support/forge.js';
import { replyJson } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';
import { serveFor, startAgainst } from '../support/rpc.js';

test('pull requests of every merge style are told from direct commits', async (t) => {
  const owner = await createUser();
  const repository = await createRepository(owner);
  const { api } = repository;
  const styles = ['merge', 'squash', 'rebase', 'rebase-merge'];
  repository.commit({ 'a.txt': 'a\n' });
  for (const branch of ['early', 'aside', ...styles])
    for (const part of ['a', 'b'])
      repository.commit({ [`${branch}.${part}`]: '\n' }, { branch, message: `${branch} ${part}` });
  repository.push();
  await api('POST', '/branches', { new_branch_name: 'stable' });
  const label = await api('POST', '/labels', { name: 'bug', color: '#112233' });
  const merge = async (head, Do, more) => {
    const { number } = await api('POST', '/pulls', { title: head, head, base: 'main', ...more });
    await eventually(async () => (await api.raw('POST', `/pulls/${number}/merge`, { Do })).status === 200, 'the merge');
  };
  const direct = (message) => api('POST', `/contents/${message}`, { content: btoa('\n'), message });

  await merge('early', 'merge');
  await api('POST', '/releases', { tag_name: 'v1' });
  await merge('aside', 'squash', { base: 'stable' });
  const body =
    'Fixes #40, closes: other/tool#5 and prefixes #41.\n\n`fixes #42`\n```\ncloses #43\n```\n(Resolves #44) fixes #40';
  for (const style of styles) {
    await direct(`before-${style}`);
    await merge(style, style, style === 'squash' && { body, labels: [label.id] });
  }

  const mcp = await connect({ t, env: owner.env, defaults: { repo: repository.fullName } });
  const changes = await mcp.call('get_release_changes');
  assert.equal(changes.from, 'v1');
  assert.deepEqual(
    changes.pull_requests.map(({ title }) => title),
    styles.toReversed(),
  );
  assert.deepEqual(changes.pull_requests[2], {
    number: 4,
    title: 'squash',
    user: owner.name,
    labels: ['bug'],
    closes: [40, 'other/tool#5', 44],
  });
  assert.deepEqual(
    changes.other_commits.map(({ message }) => message).sort(),
    styles.map((style) => `before-${style}`).sort(),
  );
  const onStable = await mcp.call('get_release_changes', { to: 'stable' });
  assert.deepEqual([onStable.pull_requests.map(({ title }) => title), onStable.other_commits], [['aside'], []]);
  assert.equal((await mcp.call('get_release_changes', { from: 'main' })).commit_count, 0);
});

test('a long range continues through next, and old pull requests are not read', async (t) => {
  const sha = (n) => n.toString(16).padStart(40, '0');
  const date = (n) => new Date(Date.UTC(2026, 0, 1) + n * 3600_000).toISOString().replace('.000', '');
  const newestFirst = (from, count) => Array.from({ length: count }, (_, i) => from - i);
  const commits = newestFirst(9000, 600).map((n) => ({
    sha: sha(n),
    parents: [{ sha: sha(n - 1) }],
    commit: { message: `Commit ${n}`, author: { name: 'Ann', date: date(n) }, committer: { date: date(n) } },
  }));
  const pulls = newestFirst(8700, 8000).map((n) => ({
    number: n,
    title: `Change ${n}`,
    merged: true,
    merge_commit_sha: sha(n),
    updated_at: date(n),
  }));
  const forge = await serveFor(t, ({ path, query }, response) => {
    const rows = { commits, pulls }[path.split('/').at(-1)];
    if (!rows) return replyJson(response, path.endsWith('/latest') ? { tag_name: 'v1' } : { sha: sha(9000) });
    const [page, limit] = [Number(query.get('page') ?? 1), Number(query.get('limit'))];
    return replyJson(response, rows.slice((page - 1) * limit, page * limit), 200, { 'x-total-count': rows.length });
  });
  const server = startAgainst(t, forge.url);
  const pages = [];
  for (let args = { repo: 'acme/app', to: sha(9000) }; args; args = pages.at(-1).next)
    pages.push(await server.call('get_release_changes', { ...args, from: undefined }));
  assert.ok(pages.length > 1 && pages.every((page) => JSON.stringify(page).length < 32000));
  assert.deepEqual(
    pages.flatMap((page) => page.pull_requests.map(({ number }) => number)),
    newestFirst(8700, 300),
  );
  assert.deepEqual(
    pages.flatMap((page) => page.other_commits.map((row) => row.sha)),
    newestFirst(9000, 300).map(sha),
  );
  assert.ok(forge.requests.every(({ query }) => query.get('page') < 80));
});
