// Commits that are made to one branch at the same moment.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createRepository, createUser } from '../support/forge.js';
import { connect } from '../support/mcp.js';

const ROUNDS = 20;

/** In each round, every session commits a file of its own. All must land, and none twice. */
async function race(t, processes, callsEach) {
  const user = await createUser();
  const repo = await createRepository(user, { files: { first: '' } });
  const options = { t, env: user.env, defaults: { repo: repo.fullName, branch: 'main' } };
  const sessions = await Promise.all(Array.from({ length: processes }, () => connect(options)));
  const callers = sessions.flatMap((session) => Array(callsEach).fill(session));
  for (let round = 0; round < ROUNDS; round++)
    await Promise.all(
      callers.map((mcp, i) =>
        mcp.call('commit_changes', { message: 'Add', files: [{ path: `${round}-${i}`, content: '' }] }),
      ),
    );
  const { headers } = await repo.api.raw('GET', '/commits?limit=1&stat=false');
  const { tree } = await repo.api('GET', '/git/trees/main');
  assert.deepEqual([tree.length, Number(headers['x-total-count'])], Array(2).fill(1 + ROUNDS * callers.length));
}

test('five commits at once from one process all land', (t) => race(t, 1, 5));

test('a commit that loses the race to another process is made again', (t) => race(t, 2, 1));
