// How many round trips in series the tools for issues, labels and people take on a warm server.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { createRepository, createUser, isForgejo, plainForge, unique } from '../support/forge.js';
import { replyJson } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { countRoundTrips } from '../support/round-trips.js';
import { serveFor } from '../support/rpc.js';

const range = (count) => Array.from({ length: count }, (_, i) => i + 1);
const org = unique('org');
let owner, repository, proxy, mcp, comment;

before(async () => {
  [owner, proxy] = await Promise.all([createUser(), countRoundTrips(plainForge)]);
  await owner.api('POST', '/orgs', { username: org });
  repository = await createRepository(owner, {
    files: {
      '.gitea/ISSUE_TEMPLATE/bug.md': '---\nname: Bug\nabout: A bug\n---\nSteps',
      'docs/pull_request_template.md': 'Why?',
    },
  });
  const { api } = repository;
  for (const name of ['bug', 'docs']) await api('POST', '/labels', { name, color: '#00aabb' });
  await api('POST', '/milestones', { title: 'First' });
  for (const n of range(50)) await api('POST', '/issues', { title: `Walrus number ${n}` });
  comment = await api('POST', '/issues/1/comments', { body: 'One' });
  await api('POST', '/issues/3/dependencies', { owner: owner.name, repo: repository.name, index: 4 });
  mcp = await connect({
    env: { FORGEJO_BASE_URL: proxy.url, FORGEJO_TOKEN: owner.token },
    defaults: { repo: repository.fullName },
  });
  for (const tool of ['get_issue_context', 'list_issue_dependencies']) await mcp.call(tool, { index: 3 });
});
after(() => mcp.close());

test('a plain read takes one round trip, and other reads and writes two', async () => {
  const [index, repo] = [1, undefined];
  const fields = { assignees: 'me', milestone: 'First', due_date: '2030-01-01' };
  const probe = isForgejo() && !isForgejo(15) ? 1 : 0;
  const over = [];
  for (const [most, tool, args] of [
    [1, 'list_issues'],
    [1, 'list_issues', { limit: 20, page: 2 }],
    [1, 'list_issues', { limit: 50 }],
    [1 + probe, 'list_issues', { q: 'walrus' }],
    [2 + probe, 'list_issues', { q: 'number walrus' }],
    [2, 'list_issues', { labels: 'bug', milestones: 'First' }],
    [2, 'list_issues', { created_by: 'me' }],
    [1, 'search_issues', { repo, owner: owner.name }],
    [1, 'get_issue', { index }],
    [1, 'get_issue_context', { index: 3 }],
    [1, 'list_issue_comments', { index }],
    [1, 'list_issue_dependencies', { index: 3 }],
    [1, 'list_reactions', { index }],
    [1, 'list_labels'],
    [1, 'get_label', { id: 'bug' }],
    [1, 'list_milestones'],
    [2, 'get_milestone', { id: 'First' }],
    [2, 'list_issue_templates'],
    [1, 'list_notifications'],
    [1, 'list_teams', { repo, org }],
    [2, 'list_team_members', { repo, org, team: 'Owners' }],
    [2, 'create_issue', { title: 'New', labels: 'bug', ...fields }],
    [2, 'create_issue', { title: 'New', template: 'Bug', labels: 'bug', ...fields }],
    [2, 'edit_issue', { index, title: 'New', body: 'Old', ...fields }],
    [2, 'edit_issue', { index, title: 'Newer', edits: [{ old_text: 'Old', new_text: 'New' }] }],
    [1, 'set_issue_state', { index, state: 'closed' }],
    [2, 'add_labels', { index, labels: 'docs' }],
    [2, 'set_labels', { index, labels: 'docs' }],
    [2, 'remove_label', { index, label: 'docs' }],
    [2, 'add_assignees', { index: 2, assignees: 'me' }],
    [1, 'create_issue_comment', { index, body: 'Two' }],
    [2, 'edit_issue_comment', { id: comment.id, edits: [{ old_text: 'One', new_text: '1' }] }],
    [2, 'delete_issue_comment', { id: comment.id }],
    [1, 'add_issue_dependency', { index: 5, depends_on: 6 }],
    [2, 'remove_issue_dependency', { index: 5, depends_on: 6 }],
    [1, 'add_reaction', { index, content: '+1' }],
    [2, 'set_subscription', { index, subscribed: false }],
    [2, 'create_label', { name: 'new', color: '#00aabb' }],
    [2, 'edit_label', { id: 'new', name: 'newer' }],
    [2, 'create_milestone', { title: 'Second', due_on: '2029-01-01' }],
    [2, 'edit_milestone', { id: 'Second', title: 'Third' }],
    [2, 'edit_milestone', { id: 'Third', due_on: '2030-01-01' }],
    [3, 'triage_issues', { changes: [{ index: 7, add_labels: 'bug', add_assignees: 'me', remove_labels: 'docs' }] }],
    [6, 'triage_issues', { changes: range(50).map((each) => ({ index: each, add_labels: 'bug' })) }],
  ]) {
    const { inSeries, trace } = await proxy.count(() => mcp.call(tool, args));
    if (inSeries > most) over.push(`${tool} ${JSON.stringify(args)?.slice(0, 80)}\n${trace}`);
  }
  assert.equal(over.join('\n\n'), '');
  assert.equal((await repository.api('GET', '/issues?state=all&labels=bug&limit=50')).length, 50);
});

for (const [behaviour, pagesAlways, most] of [
  ['gives them all when no page is named, as the real ones do', false, 2],
  ['always pages them', true, 5],
]) {
  test(`a label is found by name among 2,000 on a forge that ${behaviour}`, async (t) => {
    const labels = range(2000).map((id) => ({ id, name: `label-${id}` }));
    const forge = await serveFor(t, ({ method, path, query, json }, response) => {
      if (path.includes('/orgs/')) return replyJson(response, { message: 'Not found' }, 404);
      if (method === 'POST') return replyJson(response, [labels[json.labels[0] - 1]]);
      const [page, size] = [Number(query.get('page') ?? 1), Number(query.get('limit') ?? 30)];
      const rows = query.has('page') || pagesAlways ? labels.slice((page - 1) * size, page * size) : labels;
      return replyJson(response, rows, 200, { 'x-total-count': labels.length });
    });
    const counter = await countRoundTrips(forge);
    const client = await connect({ t, env: { FORGEJO_BASE_URL: counter.url, FORGEJO_TOKEN: 'stand-in-token' } });
    const { result, inSeries, trace } = await counter.count(() =>
      client.call('add_labels', { repo: 'acme/shop', index: 1, labels: 'label-1999' }),
    );
    assert.deepEqual(result.labels, ['label-1999']);
    assert.ok(inSeries <= most, trace);
  });
}
