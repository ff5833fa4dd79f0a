// Random statuses, runs, required checks, permissions and failed reads, judged by the program and by a simple oracle.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { giteaActions, HEAD, LONG_AGO, run, status } from '../support/gitea-actions.js';
import { connect } from '../support/mcp.js';

const SEED = Number(process.env.TEST_SEED ?? 1);
const CASES = Number(process.env.TEST_CASES ?? 400);
/** Each pattern of a protection, with what it matches. */
const PATTERNS = {
  lint: /^lint$/,
  'l?n[s-u]': /^l.n[s-u]$/,
  'e2e/*': /^e2e\//,
  '{lint,docs}': /^(lint|docs)$/,
  '*': /./,
  nobody: /^nobody$/,
};
const TASK_STATES = { in_progress: 'running' };

function generator(seed) {
  let state = seed;
  const below = (count) => Math.floor(((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32) * count);
  const pick = (...choices) => choices[below(choices.length)];
  const rarely = (usual, ...others) => (below(8) === 0 ? pick(...others) : usual);
  const some = (most, make) => Array.from({ length: below(most + 1) }, (_, i) => make(i));
  return { below, pick, rarely, some };
}

function makeCase({ below, pick, rarely, some }) {
  const outside = some(3, () => [
    pick('lint', 'docs', 'e2e/linux/arm'),
    rarely('success', 'failure', 'error', 'warning', 'pending', 'nonsense'),
  ]);
  // Newest first. All their jobs have one name, so that a passed one's status masks the others.
  const runs = some(4, (i) =>
    run(110 - i, pick('a.yml', 'b.yml'), rarely('success', 'failure', 'cancelled', 'in_progress'), {
      event: pick('push', 'workflow_dispatch', 'schedule'),
    }),
  );
  const statuses = [
    ...Array.from({ length: rarely(0, 49, 120) }, (_, i) => [`filler ${i}`, 'success']),
    ...outside,
  ].map((each, i) => status(i + 1, ...each));
  const passed = runs.find((each) => each.event === 'push' && each.conclusion === 'success');
  if (passed)
    statuses.push(
      status(999, 'ci / test (push)', 'success', { target_url: `/acme/app/actions/runs/${passed.run_number}/jobs/0` }),
    );
  const task = ({ run_number, path, event, head_branch, head_sha, status: state, conclusion }) => ({
    ...{ name: 'test', run_number, event, head_branch, head_sha },
    ...{
      workflow_id: path.split('@')[0],
      status: conclusion ?? TASK_STATES[state],
      run_started_at: LONG_AGO,
      updated_at: LONG_AGO,
    },
  });
  const later = Array.from({ length: rarely(0, 60, 400) }, () =>
    task(run(500, 'a.yml', 'success', { head_sha: 'c'.repeat(40) })),
  );
  const faults = { runs: pick(undefined, 403) };
  if (below(6) === 0) faults[pick('runs', 'tasks', 'main', 'status')] = pick(403, 500);
  return {
    statuses,
    runs,
    tasks: [...later, ...runs.map(task)],
    required: some(below(3), () => pick(...Object.keys(PATTERNS))),
    faults,
  };
}

function isGreen({ statuses, runs, required, faults }, isPull) {
  const latest = runs.filter(
    (each) => runs.find(({ path, event }) => path === each.path && event === each.event) === each,
  );
  return (
    !faults.status &&
    (!faults.runs || (faults.runs === 403 && !faults.tasks)) &&
    statuses.length + latest.filter(({ event }) => event !== 'push').length > 0 &&
    statuses.every((each) => each.status === 'success') &&
    latest.every((each) => each.conclusion === 'success') &&
    (!isPull ||
      (!faults.main && required.every((name) => statuses.some(({ context }) => PATTERNS[name].test(context)))))
  );
}

test('the verdict is success exactly when the oracle agrees', async (t) => {
  const { data, env } = await giteaActions('1.25.5');
  const mcp = await connect({ t, env, defaults: { repo: 'acme/app' } });
  const random = generator(SEED);
  const seen = {};
  for (let number = 0; number < CASES; number++) {
    const world = Object.assign(data, makeCase(random));
    const [tool, args] = random.pick(
      ['get_commit_status', { ref: HEAD }],
      ['build_status', { ref: HEAD }],
      ['pr_build_wait', { index: 1, timeout_secs: 0 }],
      ['explain_ci_failure', { index: 1 }],
    );
    const { isError, content } = await mcp.raw(tool, args);
    const reply = isError ? { conclusion: 'error' } : JSON.parse(content[0].text);
    const story = JSON.stringify({
      seed: SEED,
      number,
      tool,
      reply,
      ...world,
      statuses: world.statuses.slice(-5),
      tasks: world.tasks.length,
    });
    assert.equal(reply.conclusion === 'success', isGreen(world, 'index' in args), story);
    assert.ok(reply.conclusion !== 'unknown' || reply.unread.length > 0, story);
    seen[reply.conclusion] = (seen[reply.conclusion] ?? 0) + 1;
  }
  t.diagnostic(JSON.stringify(seen));
  assert.deepEqual(Object.keys(seen).sort(), [
    'cancelled',
    'error',
    'failure',
    'no_checks',
    'pending',
    'success',
    'unknown',
  ]);
});
