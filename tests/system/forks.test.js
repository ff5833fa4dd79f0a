// Pull requests from a fork, and what Gitea would get wrong about them.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { base64, createRepository, createUser, unique } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';

const organization = unique('org');
let user, parent, fork;

before(async () => {
  user = await createUser();
  await user.api('POST', '/orgs', { username: organization });
  parent = await createRepository(user, { auto_init: true });
  fork = (await parent.api('POST', '/forks', { organization, name: 'other-name' })).full_name;
  await user.api('POST', `/repos/${fork}/contents/new.txt`, { content: base64('New'), new_branch: 'topic' });
  await user.api('POST', `/repos/${fork}/branches`, { new_branch_name: 'other', old_ref_name: 'topic' });
});

test('a head in a fork or a parent must be in "repositories" too, whatever its name', async (t) => {
  const allowing = (...repositories) =>
    connect({ t, config: { connections: { forge: { ...user.connection, repositories } } } });
  const upwards = { repo: parent.fullName, title: 'Up', head: `${organization}:topic` };

  const onlyParent = await allowing(parent.fullName, `${organization}/${parent.name}`);
  assert.match(await onlyParent.fail('create_pull_request', upwards), /other-name is outside those/);
  assert.match(
    await onlyParent.fail('create_pull_request', { ...upwards, head: `${fork}:topic` }),
    /other-name is outside those/,
  );
  assert.match(
    await onlyParent.fail('create_pull_request', { ...upwards, head: 'nobody:topic' }),
    /No repository under nobody/,
  );
  const onlyFork = await allowing(fork);
  assert.match(
    await onlyFork.fail('create_pull_request', { repo: fork, title: 'Down', head: `${user.name}:main` }),
    /is outside those/,
  );
  assert.deepEqual(await parent.api('GET', '/pulls'), []);

  const both = await allowing(parent.fullName, fork);
  const { number } = await both.call('create_pull_request', upwards);
  assert.equal((await parent.api('GET', `/pulls/${number}`)).head.repo.full_name, fork);
});

test('an edit loses nothing to an assignee that only the forge can refuse', async (t) => {
  const { number } = await parent.api('POST', '/pulls', { title: 'Up', head: `${organization}:other`, base: 'main' });
  // Without the scope that shows it to be an organisation, only the forge can refuse this assignee.
  const narrow = await connect({
    t,
    env: { ...user.env, FORGEJO_TOKEN: await user.newToken(['write:repository', 'write:issue']) },
  });
  const pull = { repo: parent.fullName, index: number };
  await narrow.call('edit_pull_request', { ...pull, assignees: user.name });
  assert.match(
    await narrow.fail('edit_pull_request', { ...pull, title: 'Lost', assignees: organization }),
    /nobody was unassigned/,
  );
  const { title, assignees } = await parent.api('GET', `/pulls/${number}`);
  assert.deepEqual([title, assignees.length], ['Up', 1]);
});

test('closed pull requests are not listed by default, as Gitea would list them', async (t) => {
  const mcp = await connect({ t, env: user.env });
  const [{ number }, ...others] = await parent.api('GET', '/pulls');
  await parent.api('PATCH', `/pulls/${number}`, { state: 'closed' });
  assert.deepEqual(
    (await mcp.all('list_pull_requests', { repo: parent.fullName })).map((pull) => pull.number),
    others.map((pull) => pull.number),
  );
});

test('a merge deletes no branch in a fork that is outside "repositories"', async (t) => {
  await user.api('POST', `/repos/${fork}/contents/kept.txt`, { content: base64('Kept'), new_branch: 'kept' });
  const { number: index, head } = await parent.api('POST', '/pulls', {
    title: 'Kept',
    head: `${organization}:kept`,
    base: 'main',
  });
  await eventually(async () => (await parent.api('GET', `/pulls/${index}`)).mergeable);
  const forge = { ...user.connection, elevatedToken: await user.newToken(), repositories: [parent.fullName] };
  const mcp = await connect({ t, env: { FORGEJO_MCP_ELEVATED: '1' }, config: { connections: { forge } } });
  const merge = { repo: parent.fullName, index, head_commit_id: head.sha };
  assert.match(
    await mcp.fail('merge_pull_request', { ...merge, delete_branch_after_merge: true }),
    /other-name is outside those/,
  );
  assert.equal((await mcp.call('merge_pull_request', merge)).merged, true);
  assert.equal((await user.api('GET', `/repos/${fork}/branches/kept`)).commit.id, head.sha);
});
