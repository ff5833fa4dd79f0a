// Round trips in series for the tools of repositories, releases, attachments and the wiki, on a warm server.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { attach } from '../support/attachments.js';
import { createRepository, createUser } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { countRoundTrips } from '../support/round-trips.js';

test('each tool takes no more round trips than it needs', async (t) => {
  const owner = await createUser();
  const repository = await createRepository(owner, { auto_init: true });
  const { id } = await repository.api('POST', '/releases', { tag_name: 'v1', body: 'Notes' });
  await repository.api('POST', '/contents/a.txt', { content: btoa('a\n') });
  await repository.api('POST', '/issues', { title: 'A bug' });
  await repository.api('POST', '/labels', { name: 'old', color: '#00aabb' });
  const url = `/attachments/${(await attach(owner, repository, '/issues/1', 'a.txt', 'a\n')).uuid}`;
  const proxy = await countRoundTrips(owner.instance);
  t.after(proxy.close);
  const mcp = await connect({
    t,
    env: {
      ...owner.env,
      FORGEJO_BASE_URL: proxy.url,
      FORGEJO_MCP_ELEVATED: '1',
      FORGEJO_MCP_ELEVATED_TOKEN: await owner.newToken(),
    },
    defaults: { repo: repository.fullName },
  });
  await mcp.call('get_server_info', { repo: undefined });
  await mcp.call('list_tags', { limit: 100 });
  const title = 'Home';
  for (const [most, tool, args] of [
    [1, 'list_repositories', { repo: undefined }],
    [1, 'list_packages', { repo: undefined, owner: owner.name }],
    ...[
      'get_repository',
      'list_forks',
      'list_collaborators',
      'list_branch_protections',
      'list_releases',
      'get_latest_release',
      'list_tags',
    ].map((name) => [1, name]),
    [2, 'get_release_changes'],
    [2, 'create_release', { tag_name: 'v2', target_commitish: 'main' }],
    [2, 'edit_release', { id, edits: [{ old_text: 'Notes', new_text: 'News' }] }],
    [2, 'create_tag', { tag_name: 'v3', target: 'main' }],
    [2, 'delete_tag', { tag: 'v3' }],
    [2, 'delete_label', { id: 'old' }],
    [1, 'get_attachment', { url }],
    [1, 'upload_attachment', { index: 1, name: 'b.txt', content: 'b' }],
    [2, 'upload_attachment', { release_id: id, name: 'b.txt', content: 'b' }],
    [2, 'get_attachment', { url: `/${repository.fullName}/releases/download/v1/b.txt` }],
    [2, 'delete_attachment', { url }],
    [2, 'create_wiki_page', { title, content: 'a' }],
    [1, 'list_wiki_pages'],
    [1, 'get_wiki_page', { title }],
    [2, 'list_wiki_revisions', { title }],
    [2, 'edit_wiki_page', { title, content: 'b' }],
    // The page is read after the slow list of titles, so that the text which is written back is fresh.
    [3, 'edit_wiki_page', { title, new_title: 'Start' }],
    [2, 'delete_wiki_page', { title: 'Start' }],
    [2, 'update_repo', { description: 'New', has_issues: true, has_wiki: false }],
  ]) {
    const { inSeries, trace } = await proxy.count(() => mcp.call(tool, args));
    assert.ok(inSeries <= most, `${tool} took ${inSeries}:\n${trace}`);
  }
});
