// Ways in which a commit could look green on a real forge, and is not.
import assert from 'node:assert/strict';
import { before, describe, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { createRepository, createUser, git, isForgejo, lacks } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';
import { createRunner, workflow } from '../support/runner.js';

let owner, helper;
before(async () => ([owner, helper] = await Promise.all([createUser(), createUser()])));

/** A repository with `helper` as a collaborator, and a session for each of the two. */
async function start(t, options) {
  const repository = await createRepository(owner, options);
  await repository.api('PUT', `/collaborators/${helper.name}`, { permission: 'write' });
  const sessions = await Promise.all(
    [owner, helper].map(({ env }) => connect({ t, env, defaults: { repo: repository.fullName } })),
  );
  const post = (sha, context, state) => repository.api('POST', `/statuses/${sha}`, { context, state });
  const openPull = () =>
    eventually(() => repository.api('POST', '/pulls', { title: 'Topic', head: 'topic', base: 'main' }).catch(() => {}));
  const conclusions = (ref) =>
    Promise.all(sessions.map(async (mcp) => (await mcp.call('get_commit_status', { ref })).conclusion));
  return { repository, sessions, post, openPull, conclusions };
}

describe('a verdict has to be earned', { concurrency: 3 }, () => {
  test('the current branch is judged, and not a tag of its name', async (t) => {
    const { repository, post } = await start(t);
    const tagged = repository.commit({ a: '1' });
    const head = repository.commit({ a: '2' }, { branch: 'v1' });
    git(repository.clone, 'tag', 'v1', tagged);
    repository.push('main', 'refs/heads/v1', 'refs/tags/v1');
    await Promise.all([post(tagged, 'ci', 'success'), post(head, 'ci', 'failure')]);
    const mcp = await connect({ t, env: owner.env, cwd: repository.clone });
    for (const tool of ['build_status', 'build_watch', 'explain_ci_failure']) {
      const { sha, conclusion } = await mcp.call(tool);
      assert.deepEqual([sha, conclusion], [head, 'failure'], tool);
      assert.match(await mcp.fail(tool, { ref: 'v1' }), /refs\/heads\/v1/);
    }
  });

  test('a pull request is pending while a required check is missing, as the forge agrees', async (t) => {
    const { repository, sessions, post, openPull } = await start(t);
    const base = repository.commit({ a: '1' });
    const head = repository.commit({ b: '2' }, { branch: 'topic' });
    repository.push();
    await openPull();
    const status_check_contexts = ['lint', 'tests', '{e2e,smoke}/*'];
    await repository.api('POST', '/branch_protections', {
      rule_name: 'main',
      enable_status_check: true,
      status_check_contexts,
    });
    await post(head, 'lint', 'success');
    for (const mcp of sessions) {
      const context = (await mcp.read('get_pull_request_context', { index: 1 })).header.checks;
      for (const reply of [
        context,
        await mcp.call('pr_build_wait', { index: 1, timeout_secs: 0 }),
        await mcp.call('explain_ci_failure', { index: 1 }),
      ])
        assert.deepEqual([reply.conclusion, reply.missing], ['pending', ['tests', '{e2e,smoke}/*']]);
    }
    await post(head, 'smoke/linux/arm', 'success');
    await Promise.all([post(head, 'tests', 'failure'), post(head, 'docs', 'failure'), post(head, 'new', 'failure')]);
    await Promise.all([post(base, 'tests', 'failure'), post(base, 'docs', 'success')]);
    for (const args of [{ index: 1 }, { ref: 'topic' }]) {
      const { failures, base_sha, missing } = await sessions[0].call('explain_ci_failure', args);
      assert.deepEqual(
        [base_sha, missing, failures.map((each) => `${each.name} ${each.on_base}`)],
        [base, undefined, ['docs success', 'new undefined', 'tests failure']],
      );
    }
    await Promise.all(['tests', 'docs', 'new'].map((context) => post(head, context, 'success')));
    assert.equal(
      (await sessions[1].read('get_pull_request_context', { index: 1 })).header.checks.conclusion,
      'success',
    );
    await eventually(
      async () => (await repository.api.raw('POST', '/pulls/1/merge', { Do: 'merge' })).status === 200,
      'the merge',
    );
  });

  test('a failed dispatched run is found behind 210 later jobs, with its log', async (t) => {
    const { repository, sessions, post, conclusions } = await start(t);
    const on = 'workflow_dispatch';
    const sha = repository.commit({ '.gitea/workflows/ci.yml': workflow(['deploy'], { on }) });
    const many = Array.from({ length: 30 }, (_, i) => `job${i}`);
    repository.commit({ '.gitea/workflows/ci.yml': workflow(many, { on }) }, { branch: 'busy' });
    repository.push();
    const runner = await createRunner(owner, repository);
    await post(sha, 'lint', 'success');
    await sessions[0].call('dispatch_workflow', { workflow: 'ci.yml' });
    await (await runner.take()).finish('failure', ['error: not deployed']);
    for (let round = 0; round < 7; round++) {
      await sessions[0].call('dispatch_workflow', { workflow: 'ci.yml', ref: 'busy' });
      await runner.start(many.length);
    }
    assert.deepEqual(await conclusions('main'), ['failure', 'failure']);
    for (const mcp of sessions)
      assert.match((await mcp.read('explain_ci_failure', { ref: 'main' })).text, /not deployed/);
  });

  for (const [name, isPrivate] of [
    [null, false],
    ['ci', true],
  ]) {
    test(`a queued workflow does not hide behind a passed one ${name ? 'of its name' : 'that also has no name'}`, async (t) => {
      const files = Object.fromEntries(
        ['a', 'b'].map((file) => [`.gitea/workflows/${file}.yml`, workflow(['t'], { name })]),
      );
      const { repository, conclusions } = await start(t, { files, private: isPrivate });
      const runner = await createRunner(owner, repository);
      await eventually(async () => (await repository.api('GET', '/commits/main/status')).state === 'pending');
      // The forge makes the runs one after the other.
      if (!lacks('GET ~/actions/runs'))
        await eventually(async () => (await repository.api('GET', '/actions/runs')).total_count === 2, 'both runs');
      await (await runner.take()).finish('success');
      assert.deepEqual(await conclusions('main'), ['pending', 'pending']);
      await (await runner.take()).finish('success');
      await eventually(async () => `${await conclusions('main')}` === 'success,success', 'both to pass', 20);
    });
  }

  test('a failed job does not hide behind a later one of its name in the same run', async (t) => {
    const { repository, conclusions } = await start(t);
    repository.commit({ '.gitea/workflows/ci.yml': workflow({ a: { name: 'test' }, b: { name: 'test' } }) });
    repository.push();
    const runner = await createRunner(owner, repository);
    await (await runner.take()).finish('failure', ['error: first']);
    // The forge counts in seconds, and jobs whose times touch are known to be two.
    await setTimeout(1500);
    await (await runner.take()).finish('success', ['ok']);
    assert.deepEqual(await conclusions('main'), ['failure', 'failure']);
  });

  for (const isPrivate of [false, true]) {
    test(`a queued job does not hide behind a passed one of its name in a ${isPrivate ? 'private' : 'public'} run`, async (t) => {
      const jobs = { a: { name: 'test', 'runs-on': 'busy' }, b: { name: 'test' } };
      const files = { '.gitea/workflows/ci.yml': workflow(jobs) };
      const { repository, conclusions } = await start(t, { files, private: isPrivate });
      await (await (await createRunner(owner, repository)).take()).finish('success');
      // Forgejo 15 numbers jobs that share a name, so there nothing is hidden.
      const shown = isForgejo(15) ? 'pending' : 'success';
      await eventually(async () => (await repository.api('GET', '/commits/main/status')).state === shown);
      assert.deepEqual(await conclusions('main'), ['pending', 'pending']);
      await (await (await createRunner(owner, repository, 'busy')).take()).finish('success');
      assert.deepEqual(await conclusions('main'), ['success', 'success']);
    });
  }

  for (const passed of [0, 1]) {
    test(`a run that a newer push replaced ${passed ? 'between two jobs' : 'before it started'} is cancelled`, async (t) => {
      const { repository, sessions } = await start(t);
      const push = async (files) => {
        const sha = repository.commit(files);
        repository.push();
        await eventually(async () => (await repository.api('GET', `/commits/${sha}/status`)).state === 'pending');
        return sha;
      };
      const first = await push({ '.gitea/workflows/ci.yml': workflow(['build', 'test']) });
      if (passed) await (await (await createRunner(owner, repository)).take()).finish('success');
      await push({ a: '2' });
      for (const mcp of sessions) {
        const reply = await mcp.call('build_status', { ref: first });
        assert.deepEqual([reply.conclusion, reply.counts.cancel], ['cancelled', 2 - passed], JSON.stringify(reply));
      }
      assert.equal((await sessions[0].call('build_status')).conclusion, 'pending');
    });
  }

  test('the log of a private repository is read where the API has it, and otherwise linked', async (t) => {
    const { repository, sessions } = await start(t, {
      private: true,
      files: { '.gitea/workflows/ci.yml': workflow(['test']) },
    });
    await (await (await createRunner(owner, repository)).take()).finish('failure', ['error: private']);
    const { header, text } = await sessions[0].read('explain_ci_failure');
    if (lacks('GET ~/actions/jobs/{id}/logs'))
      assert.match(header.failures[0].note, /needs Forgejo 16.*Open http.*\/runs\/1\/jobs\/0$/);
    else assert.match(text, /error: private/);
  });
});
