// What a merge does to branches.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { createRepository, createUser } from '../support/forge.js';
import { connect } from '../support/mcp.js';

let user, mcp;

before(async () => {
  user = await createUser();
  const forge = { ...user.connection, elevatedToken: await user.newToken() };
  mcp = await connect({ env: { FORGEJO_MCP_ELEVATED: '1' }, config: { connections: { forge } } });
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
