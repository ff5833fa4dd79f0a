// The search for secrets, which runs through the end-to-end tests, finds one wherever it is planted.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checkout } from '../support/checkout.js';
import { replyJson } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { run } from '../support/process.js';
import { READ, TOKEN, serveFor } from '../support/rpc.js';
import { watchFor } from '../support/secrets.js';

process.env.TEST_SECRETS = '1';
watchFor(TOKEN);
/** The program does not know this one, so it hides it nowhere. */
const PLANTED = watchFor('planted-secret');

async function forgeWith(t, title) {
  const forge = await serveFor(t, (request, response) => replyJson(response, { number: 7, title }));
  return { FORGEJO_BASE_URL: forge.url, FORGEJO_TOKEN: TOKEN };
}

for (const way of ['stdio-v1', 'stdio-v2', 'http-v1', 'http-v2']) {
  test(`it is found in a reply and in the log, over ${way}`, async (t) => {
    for (const [title, repo, place] of [
      [PLANTED, READ.repo, /in a reply/],
      ['Clean', `acme/${PLANTED}`, /in the log/],
    ]) {
      const mcp = await connect({ way, env: await forgeWith(t, title) });
      await mcp.call('get_issue', { ...READ, repo });
      await assert.rejects(mcp.close(), place);
    }
  });
}

test('it is found in the output of a command', async (t) => {
  await assert.rejects(
    run(['call', 'get_issue', '--args', JSON.stringify(READ)], { env: await forgeWith(t, PLANTED) }),
    /in the output/,
  );
});

test("it is found in git's environment, where a token that the program knows is not", async (t) => {
  const env = { ...(await forgeWith(t, 'Clean')), COPY: TOKEN };
  const gitStatus = async (more) => {
    const mcp = await connect({ cwd: checkout(), env: { ...env, ...more } });
    await mcp.call('git_status');
    await mcp.close();
  };
  await gitStatus({});
  await assert.rejects(gitStatus({ OTHER: PLANTED }), /in what git was given/);
});
