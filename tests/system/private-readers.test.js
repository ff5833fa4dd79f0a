// Private content does not gain readers unasked in another private repository or in a fork, and ordinary work between
// private repositories is asked nothing.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createRepository, createUser, secureForge, unique } from '../support/forge.js';
import { connect } from '../support/mcp.js';

const ASKED = /private content.*which other people may be able to read.*allowPrivateToPublic/;

const [me, colleague, stranger] = await Promise.all([createUser(), createUser(), createUser()]);

/** An organisation whose owners are `founder` and `others`. */
async function createOrganization(founder, others, options) {
  const { username } = await founder.api('POST', '/orgs', { username: unique('org'), ...options });
  const [owners] = await founder.api('GET', `/orgs/${username}/teams`);
  for (const { name } of others) await founder.api('PUT', `/teams/${owners.id}/members/${name}`);
  return username;
}

async function share(owner, repo, ...users) {
  for (const { name } of users) await owner.api('PUT', `/repos/${repo}/collaborators/${name}`, { permission: 'write' });
  return repo;
}

const createPrivate = async (owner, options) => (await createRepository(owner, { private: true, ...options })).fullName;

const [company, trap] = await Promise.all([createOrganization(me, [colleague]), createOrganization(stranger, [me])]);
const secret = await createPrivate(me, { organization: company, auto_init: true });

async function afterReading(t, repo, options = { env: me.env }) {
  const mcp = await connect({ t, ...options });
  await mcp.read('get_file_content', { repo, path: 'README.md' });
  return mcp;
}
const label = (repo) => ({ repo, name: unique('plans'), color: '#336699' });

test('a write to a private repository that has other readers needs confirmation', async (t) => {
  const mcp = await afterReading(t, secret);
  for (const repo of [
    await share(stranger, await createPrivate(stranger), me),
    await createPrivate(stranger, { organization: trap }),
    await share(me, await createPrivate(me), stranger),
  ]) {
    assert.match(await mcp.fail('create_label', label(repo)), ASKED);
    assert.deepEqual(await me.api('GET', `/repos/${repo}/labels`), []);
  }
});

test("nothing is asked within one owner's repositories, or where every reader can read the source", async (t) => {
  const mcp = await afterReading(t, secret);
  await mcp.call('create_label', label(await share(me, await createPrivate(me, { organization: company }), stranger)));
  await mcp.call('create_label', label(await createPrivate(me)));
  await mcp.call('create_label', label(await share(colleague, await createPrivate(colleague), me)));
});

test('work between a fork and its parent is asked nothing, until the fork has a reader of its own', async (t) => {
  const mcp = await afterReading(t, secret);
  const { full_name: fork } = await mcp.call('fork_repository', { repo: secret });
  await mcp.call('create_label', label(fork));
  await mcp.read('get_file_content', { repo: fork, path: 'README.md' });
  await mcp.call('create_label', label(secret));
  await share(me, fork, stranger);
  assert.match(await mcp.fail('create_label', label(fork)), ASKED);
});

test('a fork into another organisation needs confirmation, as does one that leaves a limited owner', async (t) => {
  const mcp = await connect({ t, env: me.env });
  assert.match(
    await mcp.fail('fork_repository', { repo: secret, organization: trap }),
    new RegExp(`copy ${secret}, which is private, to the organisation ${trap}`),
  );
  const organization = await createOrganization(me, [], { visibility: 'limited' });
  const { fullName: repo } = await createRepository(me, { organization, auto_init: true });
  assert.match(await mcp.fail('fork_repository', { repo }), /a fork of it may be public/);
  assert.deepEqual(await me.api('GET', `/repos/${repo}/forks`), []);

  const agreeing = await connect({ t, env: me.env, onQuestion: () => ({ action: 'accept', content: {} }) });
  const { full_name: fork } = await agreeing.call('fork_repository', { repo });
  assert.equal((await stranger.api('GET', `/repos/${fork}`)).private, false);
});

test('on another server, only a repository that the caller alone reads is asked nothing', async (t) => {
  const [there, namesake] = await Promise.all([createUser(secureForge), createUser(secureForge, colleague.name)]);
  const config = { connections: { here: me.connection, there: there.connection } };
  const mcp = await afterReading(t, secret, { config });
  const repo = await createPrivate(there);
  await mcp.call('create_label', { connection: 'there', ...label(repo) });
  await share(there, repo, namesake);
  assert.match(await mcp.fail('create_label', { connection: 'there', ...label(repo) }), ASKED);
});

test('a repository that was transferred away is judged by its new owner', async (t) => {
  const mcp = await afterReading(t, secret);
  const formerName = await createPrivate(me, { organization: company });
  await me.api('POST', `/repos/${formerName}/transfer`, { new_owner: trap });
  assert.match(await mcp.fail('create_label', label(formerName)), ASKED);
});

test('a confirmation for a private repository holds until that becomes public', async (t) => {
  const asked = [];
  const onQuestion = (message) => asked.push(message) && { action: 'accept', content: {} };
  const mcp = await afterReading(t, secret, { env: me.env, onQuestion });
  const repo = await share(stranger, await createPrivate(stranger), me);
  for (const isPrivate of [true, true, false]) {
    await stranger.api('PATCH', `/repos/${repo}`, { private: isPrivate });
    await mcp.call('create_label', label(repo));
  }
  assert.deepEqual(
    asked.map((message) => message.match(/which (.*)\./)[1]),
    ['other people may be able to read', 'is public'],
  );
});
