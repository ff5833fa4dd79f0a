// What the engine makes of refusals and long texts, whichever tool it runs.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checkout } from '../support/checkout.js';
import { replyJson } from '../support/http.js';
import { connect } from '../support/mcp.js';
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

test('a secret is found wherever it lies in a long text, and on its own line', async (t) => {
  const forge = await serveFor(t);
  const token = 'long.token-'.repeat(80);
  const rpc = startAgainst(t, forge.url, { token });
  const key = `ghp_${'aB3dE6gH9'.repeat(4)}`;
  // The text is searched in slices of 256 KiB.
  for (let lines = 2 ** 17 - 450; lines < 2 ** 17; lines += 15) {
    const write = (secret) => rpc.fail('create_issue_comment', { ...WRITE, body: `${'a\n'.repeat(lines)}${secret}\n` });
    assert.match(await write(key), new RegExp(`Line ${lines + 1} of "body" looks like a GitHub token`));
    assert.match(await write(token), /holds one of this server's tokens/);
  }
  assert.deepEqual(forge.requests, []);
});

test('an edit that keeps 100,000 secrets is asked about, instead of seeking each in the old text', async (t) => {
  const rpc = startAgainst(t, (await serveFor(t)).url);
  const keys = Array.from({ length: 100_000 }, (_, i) => `AKIA${String(i).padStart(16, '7')}`).join('\n');
  const edits = [{ old_text: keys, new_text: `${keys}\n` }];
  assert.match(await rpc.fail('edit_issue', { ...READ, edits }), /looks like an AWS access key/);
});

test('the instructions say that nothing is pushed only where that is so', async (t) => {
  const cwd = checkout({ files: { 'a.txt': 'a\n' } });
  for (const push of ['0', '1']) {
    const mcp = await connect({ t, cwd, env: { FORGEJO_MCP_PUSH: push } });
    assert.equal(/never push or fetch/.test(mcp.client.getInstructions()), push === '0');
  }
});
