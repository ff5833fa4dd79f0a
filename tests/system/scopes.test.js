// The table of token scopes in docs/security.md: each toolset works with a token that has only the scopes named there.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { createRepository, createUser, isForgejo, unique } from '../support/forge.js';
import { connect } from '../support/mcp.js';

const org = unique('org');
const noRepo = { repo: undefined };
let user, repository;

before(async () => {
  user = await createUser();
  await user.api('POST', '/orgs', { username: org });
  repository = await createRepository(user, { organization: org, auto_init: true });
  await user.api('POST', `/orgs/${org}/labels`, { name: 'inherited', color: '#00aabb' });
});

/** Makes each [tool, arguments] call with a token of these scopes, and expects all of it to be applied. */
async function works(t, scopes, calls) {
  const elevated = { FORGEJO_MCP_ELEVATED: '1', FORGEJO_MCP_ELEVATED_TOKEN: await user.newToken(scopes) };
  const env = { ...user.env, ...elevated, FORGEJO_TOKEN: await user.newToken(scopes) };
  const mcp = await connect({ t, env, defaults: { repo: repository.fullName } });
  for (const [tool, args] of calls) {
    const {
      not_applied,
      incomplete,
      pull_request_error,
      failed = 0,
    } = await mcp.call(tool, typeof args === 'function' ? await args() : args);
    assert.deepEqual([not_applied, incomplete, pull_request_error, failed], [undefined, undefined, undefined, 0], tool);
  }
}

test('code, ci, releases, wiki and pulls', async (t) => {
  await works(
    t,
    ['write:repository'],
    [
      [
        'commit_changes',
        { message: 'Add', files: [{ path: 'a.txt', content: 'a\n' }], new_branch: 'topic', pr_title: 'Add' },
      ],
      [
        'create_pull_request_review',
        { index: 1, event: 'COMMENT', comments: [{ path: 'a.txt', new_position: 1, body: 'Why?' }] },
      ],
      ['edit_pull_request', { index: 1, assignees: user.name }],
      ['create_commit_status', { sha: 'topic', state: 'success', context: 'test' }],
      ['create_release', { tag_name: 'v1' }],
      ['create_wiki_page', { title: 'Home', content: 'Text' }],
    ],
  );
  await works(
    t,
    ['read:repository'],
    [
      ['get_file_content', { path: 'README.md' }],
      ['search_code', { query: 'repo' }],
      ['list_commits'],
      ['build_status', { ref: 'topic' }],
      ['list_releases'],
      ['get_wiki_page', { title: 'Home' }],
      ['list_pull_requests'],
      ['list_review_comments', { index: 1 }],
      ['get_pull_request_diff', { index: 1 }],
    ],
  );
});

test('issues and labels, also on pull requests', async (t) => {
  await works(
    t,
    ['write:issue'],
    [
      ['create_label', { name: 'bug', color: '#00aabb' }],
      ['create_milestone', { title: 'v1' }],
      ['create_issue', { title: 'New', labels: 'bug', milestone: 'v1', assignees: user.name }],
      ['triage_issues', { changes: [{ index: 2, remove_assignees: user.name, comment: 'Text' }] }],
    ],
  );
  await works(
    t,
    ['read:issue', 'read:organization'],
    [['list_labels'], ['list_issues', { labels: 'inherited' }], ['search_issues', { ...noRepo, created: true }]],
  );
  await works(
    t,
    ['write:repository', 'read:issue'],
    [
      ['edit_pull_request', { index: 1, labels: 'bug', milestone: 'v1' }],
      ['get_pull_request_context', { index: 1 }],
    ],
  );
  await works(t, ['write:repository', 'write:issue'], [['edit_pull_request', { index: 1, clear: 'milestone' }]]);
});

test('repos and people', async (t) => {
  await works(t, ['write:repository'], [['fork_repository']]);
  await works(
    t,
    ['read:repository', 'read:user'],
    [
      ['list_repositories', noRepo],
      ['list_repositories', { ...noRepo, username: org }],
      ['list_webhooks'],
      ['list_pull_requests', { poster: 'me' }],
    ],
  );
  await works(
    t,
    ['read:user', 'read:organization', 'write:notification'],
    [
      ['get_user', noRepo],
      ['list_orgs', noRepo],
      ['list_org_members', { ...noRepo, org }],
      ['list_notifications', noRepo],
      ['mark_notifications_read', { ...noRepo, all: true }],
    ],
  );
});

test('elevated', async (t) => {
  await works(t, ['write:issue'], [['delete_label', { id: 'bug' }]]);
  await works(t, ['write:repository', 'write:user'], [['create_repo', { ...noRepo, name: 'own' }]]);
  await works(
    t,
    ['write:repository', 'write:organization'],
    [['create_repo', { ...noRepo, name: 'shared', organization: org }]],
  );
  await works(
    t,
    ['write:repository'],
    [
      [
        'merge_pull_request',
        async () => ({ index: 1, head_commit_id: (await repository.api('GET', '/branches/topic')).commit.id }),
      ],
      ['delete_branch', { branch: 'topic' }],
      ['update_repo', { description: 'Text' }],
    ],
  );
  // From 15 on, Forgejo wants the scope of the repository's owner to delete it.
  const toDelete = ['write:repository', ...(isForgejo(15) ? ['write:organization'] : [])];
  await works(t, toDelete, [['delete_repo', { confirm: repository.fullName }]]);
});
