// One process serves two real instances at once, one of them on the forge's own HTTPS with an RSA certificate.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { createRepository, createUser, plainForge, secureForge, unique } from '../support/forge.js';
import { connect } from '../support/mcp.js';

// The names are the same on both, so only the content can show which one answered.
const owner = unique('user');
const repo = `${owner}/twin`;
// The recorder in front of the secure instance has its own TLS, so this goes past it.
const sites = { plain: { instance: plainForge }, secure: { instance: { ...secureForge, url: secureForge.directUrl } } };
let mcp;

before(async () => {
  const connections = {};
  for (const [name, site] of Object.entries(sites)) {
    const user = await createUser(site.instance, owner);
    site.repository = await createRepository(user, {
      name: 'twin',
      description: name,
      private: true,
      auto_init: true,
      readme: 'Default',
    });
    await site.repository.api('POST', '/contents/where.txt', { content: btoa(`${name}\n`), new_branch: 'topic' });
    await site.repository.api('POST', '/pulls', { title: `Pull on ${name}`, head: 'topic', base: 'main' });
    connections[name] = user.connection;
  }
  mcp = await connect({ config: { connections } });
});
after(() => mcp.close());

test('get_server_info describes both', async () => {
  const { connections } = await mcp.call('get_server_info');
  const expected = Object.entries(sites).map(([name, { instance }]) => [name, instance.url, instance.kind, owner]);
  assert.deepEqual(
    connections.map(({ name, url, flavour, user }) => [name, url, flavour, user]),
    expected,
  );
});

test('without a connection, the first answers', async () => {
  assert.equal((await mcp.call('get_repository', { repo })).description, 'plain');
});

describe('side by side', { concurrency: true }, () => {
  for (const [connection, site] of Object.entries(sites)) {
    test(`the ${connection} instance is read and written`, async () => {
      const call = (name, args) => mcp.call(name, { connection, repo, ...args });
      const column = async (name, key, args) => (await call(name, args)).items.map((row) => row[key]);
      const title = `Issue on ${connection}`;
      const body = `Comment on ${connection}`;

      assert.deepEqual(await column('list_repositories', 'full_name', { repo: undefined }), [repo]);
      assert.equal((await call('get_repository')).description, connection);
      assert.equal(
        (await mcp.read('get_file_content', { connection, repo, path: 'where.txt', ref: 'topic' })).text,
        `${connection}\n`,
      );
      assert.deepEqual(await column('list_pull_requests', 'title'), [`Pull on ${connection}`]);
      assert.equal((await call('get_pull_request', { index: 1 })).title, `Pull on ${connection}`);

      const { number: index } = await call('create_issue', { title });
      await call('create_issue_comment', { index, body });
      assert.equal((await site.repository.api('GET', `/issues/${index}`)).title, title);
      assert.deepEqual(
        (await site.repository.api('GET', `/issues/${index}/comments`)).map((comment) => comment.body),
        [body],
      );
      assert.equal((await call('get_issue', { index })).title, title);
      assert.deepEqual(await column('list_issues', 'title'), [title]);
      assert.deepEqual(await column('list_issue_comments', 'body', { index }), [body]);
    });
  }
});
