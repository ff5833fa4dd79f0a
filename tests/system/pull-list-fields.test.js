// A field that is chosen for the list of pull requests has the value that the pull request itself shows.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { base64, createRepository, createUser } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';

test('the list has every field of a merged pull request, also those that Gitea leaves out of it', async (t) => {
  const user = await createUser();
  const { api, fullName } = await createRepository(user, { auto_init: true });
  await api('POST', '/contents/a.txt', { content: base64('One\nTwo\n'), new_branch: 'topic' });
  await api('POST', '/pulls', { title: 'One', body: 'Text', head: 'topic', base: 'main' });
  await eventually(async () => (await api.raw('POST', '/pulls/1/merge', { Do: 'merge' })).status === 200, 'the merge');
  const mcp = await connect({ t, env: user.env, defaults: { repo: fullName } });
  const whole = await mcp.call('get_pull_request', { index: 1 });
  const fields = Object.keys(whole);
  const [listed] = (await mcp.call('list_pull_requests', { state: 'all', fields })).items;
  assert.deepEqual([listed.merged_by, listed.additions, listed.changed_files], [user.name, 2, 1]);
  for (const field of fields) assert.deepEqual(listed[field], whole[field], field);
});
