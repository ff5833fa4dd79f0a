// Telling Forgejo from Gitea, whose version numbers overlap.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { replyJson } from '../support/http.js';
import { serveFor, startAgainst } from '../support/rpc.js';

/** What get_server_info says of a forge that gives `forgejoStatus` on the route that only Forgejo has. */
async function detect(t, version, forgejoStatus, connection) {
  const forge = await serveFor(t, ({ path }, response) => {
    if (path === '/git/api/forgejo/v1/version')
      return replyJson(response, forgejoStatus === 200 ? { version } : {}, forgejoStatus);
    return replyJson(response, path === '/git/api/v1/version' && version ? { version } : { login: 'ann' });
  });
  return (await startAgainst(t, `${forge.url}/git`, connection).call('get_server_info')).connections[0];
}

test('by the route, by the suffix, or as configured', async (t) => {
  const cases = [
    ['1.25.5', 404, 'gitea'],
    ['11.0.3+gitea-1.22.0', 200, 'forgejo'],
    ['1.21.11-2', 200, 'forgejo'],
    ['15.0.3+gitea-1.22.0', 403, 'forgejo'],
    ['15.0.3', 404, 'forgejo', { kind: 'Forgejo' }],
  ];
  for (const [version, status, flavour, connection] of cases) {
    const found = await detect(t, version, status, connection);
    assert.deepEqual([found.flavour, found.version], [flavour, version]);
  }
});

test('a passing fault or another kind of server is reported, not taken for Gitea', async (t) => {
  for (const [version, status, explanation] of [
    ['15.0.3', 500, /HTTP 500/],
    ['15.0.3', 403, /Forgejo or Gitea cannot be told.*HTTP 403.*kind/],
    [undefined, 404, /does not lead to Forgejo or Gitea/],
  ]) {
    const found = await detect(t, version, status);
    assert.equal(found.flavour, undefined);
    assert.match(JSON.stringify(found), explanation);
  }
});
