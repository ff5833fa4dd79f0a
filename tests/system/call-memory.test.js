// Large calls share a bounded amount of the daemon's memory.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startDaemon } from '../support/daemon.js';
import { createRepository, createUser } from '../support/forge.js';
import { modern, post, toolCall } from '../support/streamable.js';

const EDITS = 16;

test('large edits beyond the limit are refused, change nothing, and can be made later', async (t) => {
  const user = await createUser();
  const files = { 'large.c': `the first line\n${'int value;\n'.repeat(200_000)}` };
  const { fullName: repo, api } = await createRepository(user, { files });
  const daemon = await startDaemon({ t, env: user.env, limits: { bufferedBytes: 48 << 20 } });
  const edit = async (n) => {
    const change = { path: 'large.c', edits: [{ old_text: 'the first line', new_text: `line ${n}` }] };
    const args = { repo, new_branch: `edit-${n}`, message: 'Edit', files: [change] };
    return (await post(daemon, toolCall(modern, 'commit_changes', args, n + 1))).json.result;
  };

  const results = await Promise.all(Array.from({ length: EDITS }, (_, n) => edit(n)));
  const refused = [...results.keys()].filter((n) => results[n].isError);
  assert.ok(refused.length > 0 && refused.length < EDITS, `${refused.length} were refused`);
  for (const n of refused) assert.match(results[n].content[0].text, /no memory to spare/);
  assert.equal((await api('GET', '/branches?limit=50')).length, 1 + EDITS - refused.length);
  assert.ok(!(await edit(refused[0])).isError);
});
