// The real Woodpecker beside the forge under test.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { createRepository } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';
import { startWoodpecker } from '../support/woodpecker.js';

const programs = process.env.WOODPECKER_DIR;
const skip = !programs && 'WOODPECKER_DIR does not name a folder with woodpecker-server and woodpecker-agent';

const pipeline = (steps) => ({
  '.woodpecker/test.yaml': JSON.stringify({
    when: [{ event: 'push' }],
    skip_clone: true,
    steps: Object.entries(steps).map(([name, commands]) => ({ name, image: 'sh', commands })),
  }),
});
// Woodpecker posts "pending" after it has queued a pipeline, which would overwrite the result of a very quick one.
const FAILING = pipeline({
  build: ['sleep 3'],
  check: ['seq 5000', "printf 'sum.c:3:16: error: %s undeclared\\n' totl", 'exit 2'],
});

describe('Woodpecker', { skip, concurrency: true }, () => {
  let woodpecker;
  before(async () => (woodpecker = await startWoodpecker(programs)));
  after(() => woodpecker.stop());

  async function push(t, files, { withToken, ...options }) {
    const repository = await createRepository(woodpecker.user, options);
    await woodpecker.enable(repository);
    const session = (tokenEnv) =>
      connect({
        t,
        env: { CI_TOKEN: woodpecker.token },
        config: { connections: { forge: { ...woodpecker.user.connection, ci: { url: woodpecker.url, tokenEnv } } } },
        defaults: { repo: repository.fullName },
      });
    const mcp = await session(withToken ? 'CI_TOKEN' : undefined);
    const sha = repository.commit(files);
    repository.push();
    const turns = (state) =>
      eventually(async () => (await repository.api('GET', `/commits/${sha}/status`)).state === state, state);
    return { mcp, session, turns };
  }

  for (const isPrivate of [false, true]) {
    test(`a failure in a ${isPrivate ? 'private' : 'public'} repository is explained the moment that its status turns red`, async (t) => {
      const { mcp, session, turns } = await push(t, FAILING, { private: isPrivate, withToken: isPrivate });
      await turns('failure');
      const { header, text } = await mcp.read('explain_ci_failure', { ref: 'main' });
      assert.match(text, /sum\.c:3:16: error: totl undeclared/);
      const [{ name, description, job_id, run_id, log_lines }, ...others] = header.failures;
      assert.deepEqual([name, description, log_lines > 5000, others], ['test / check', 'Exit code 2', true, []]);
      assert.match(
        (await mcp.read('get_action_job_logs', { job_id, grep: '^4321$', context: 0 })).text,
        /^\d+:4321\n$/,
      );
      assert.match((await mcp.read('get_action_job_logs', { job_id, max_chars: 200 })).text, /totl undeclared/);
      assert.deepEqual(
        (await mcp.all('list_action_run_jobs', { run_id })).map((job) => job.conclusion),
        ['success', 'failure'],
      );
      if (isPrivate)
        assert.match(
          (await (await session()).call('explain_ci_failure', { ref: 'main' })).failures[0].note,
          /needs a valid Woodpecker token/,
        );
    });
  }

  test('a pipeline is cancelled and run again', async (t) => {
    const { mcp, turns } = await push(t, pipeline({ wait: ['sleep 40'] }), { withToken: true });
    await turns('pending');
    const [{ id: run_id }] = (await mcp.call('build_status')).runs;
    const cancel = async (id) => {
      await eventually(
        async () => (await mcp.all('list_action_run_jobs', { run_id: id }))[0]?.status === 'in_progress',
      );
      await mcp.call('cancel_action_run', { run_id: id });
      await eventually(
        async () => (await mcp.call('build_status')).conclusion === 'cancelled',
        'the cancelled status',
        30,
      );
    };
    await cancel(run_id);
    assert.match(await mcp.fail('cancel_action_run', { run_id }), /already finished \(cancelled\)/);
    const again = await mcp.call('rerun_action_run', { run_id });
    assert.equal((await mcp.call('get_action_run', { run_id: again.run_id })).run_number, 2);
    await cancel(again.run_id);
  });
});
