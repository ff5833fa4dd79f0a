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

test('the parts of a long text are not joined when it was edited between them', async (t) => {
  const issue = { ...ISSUE };
  const forge = ({ path }, response) => replyJson(response, path.endsWith('/issues') ? [issue] : issue);
  const rpc = startAgainst(t, (await serveFor(t, forge)).url);
  for (const [name, args] of [
    ['get_issue', READ],
    ['list_issues', { repo: READ.repo, fields: ['body'] }],
  ]) {
    issue.body = 'A line\n'.repeat(6000);
    const { next } = await rpc.call(name, args);
    issue.body += 'The end';
    assert.match(JSON.stringify(await rpc.call(name, next)), /The end/);
    issue.body = `New first line\n${issue.body}`;
    assert.match(await rpc.fail(name, next), /"body" has changed since its earlier parts/);
  }
});
