// What the engine makes of refusals and long texts, whichever tool it runs.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { replyJson } from '../support/http.js';
import { ISSUE, READ, WRITE, serveFor, startAgainst } from '../support/rpc.js';

test('a refusal that only quotes the word "scope" is not blamed on the token', async (t) => {
  const refuse = (_, response) => replyJson(response, { message: 'branch fix-telescope is protected' }, 403);
  const rpc = startAgainst(t, (await serveFor(t, refuse)).url);
  assert.match(
    await rpc.fail('create_issue_comment', WRITE),
    /is protected\. The token or its user lacks the permission/,
  );
});
