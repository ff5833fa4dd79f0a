// Listing and starting workflows on a real forge.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { createRepository, createUser, git } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';
import { createRunner, workflow } from '../support/runner.js';

const inputs = {
  dry_run: { type: 'boolean', default: false },
  note: { type: 'string' },
  replicas: { type: 'number' },
  target: { type: 'choice', required: true, options: ['staging', 'live'] },
};
// With ":.gitea/workflows" after it, this name is as long as a SHA.
const BRANCH = 'b'.repeat(23);
let mcp, repository, runner, head;

before(async () => {
  const owner = await createUser();
  repository = await createRepository(owner);
  repository.commit({ 'README.md': 'Hello\n' });
  git(repository.clone, 'tag', 'main');
  head = repository.commit({
    '.gitea/workflows/deploy.yml': workflow(['deploy'], { on: { workflow_dispatch: { inputs } } }),
    '.gitea/workflows/release.yml': workflow(['release'], { on: 'release' }),
    '.github/workflows/ignored.yml': workflow(['ignored'], { on: 'workflow_dispatch' }),
  });
  git(repository.clone, 'switch', '-q', '-c', BRANCH);
  repository.commit(
    {
      '.gitea/workflows/broken.yml': `on: ${'['.repeat(100)}`,
      '.gitea/workflows/more/alias.yaml': 'env: &when {release: {}}\non: *when\n',
      '.gitea/workflows/nulls.yml':
        "name: ~\non: {workflow_dispatch: {inputs: {a: {required: true, default: null}, b: {default: 'null'}}}}\n",
    },
    { branch: BRANCH },
  );
  repository.push();
  git(repository.clone, 'tag', 'v1');
  repository.push('refs/tags/main', 'refs/tags/v1');
  runner = await createRunner(owner, repository);
  mcp = await connect({ env: owner.env, defaults: { repo: repository.fullName } });
});
after(() => mcp.close());

test('only the workflows that the forge would run are listed, with their inputs', async () => {
  const [deploy, ...rest] = await mcp.all('list_workflows', { limit: 1 });
  assert.deepEqual(deploy.inputs, [
    { name: 'dry_run', type: 'boolean', default: 'false' },
    { name: 'note', type: 'string' },
    { name: 'replicas', type: 'number' },
    { name: 'target', ...inputs.target },
  ]);
  assert.deepEqual(
    rest.map((each) => [each.workflow, each.on]),
    [['release.yml', ['release']]],
  );
  const { items } = await mcp.call('list_workflows', { ref: BRANCH });
  assert.match(items[0].unreadable, /nested too deeply/);
  assert.deepEqual([items[2].workflow, items[2].on], ['more/alias.yaml', ['release']]);
  assert.deepEqual(
    [items[3].name, items[3].inputs],
    [
      undefined,
      [
        { name: 'a', required: true },
        { name: 'b', default: 'null' },
      ],
    ],
  );
  assert.match(await mcp.fail('list_workflows', { ref: 'nosuch' }), /nosuch/);
});

test('runs are found by the event in their workflow, and by a branch however it is spelt', async (t) => {
  const owner = await createUser();
  const events = ['pull_request', 'pull_request_target', 'push'];
  const files = Object.fromEntries(
    events.map((name) => [
      `.gitea/workflows/${name}.yml`,
      workflow(['test'], { name, on: { [name]: { branches: ['main'] } } }),
    ]),
  );
  const busy = await createRepository(owner);
  const ownRunner = await createRunner(owner, busy);
  const finish = async (count) => {
    for (let i = 0; i < count; i++) await (await ownRunner.take()).finish('success');
  };
  busy.commit(files);
  busy.commit({ a: '1' }, { branch: 'topic' });
  busy.push();
  await eventually(() => busy.api('POST', '/pulls', { title: 'Topic', head: 'topic', base: 'main' }).catch(() => {}));
  await finish(3);
  busy.commit({ a: '2' }, { branch: 'topic' });
  busy.push();
  await finish(2);
  const session = await connect({ t, env: owner.env, defaults: { repo: busy.fullName } });
  const found = async (filter) => (await session.all('list_action_runs', filter)).map((run) => run.workflow);
  for (const event of events.slice(0, 2)) assert.deepEqual(await found({ event }), [`${event}.yml`, `${event}.yml`]);
  assert.deepEqual(await found({ branch: 'refs/heads/main' }), ['push.yml']);
  assert.match((await session.call('list_action_runs', { branch: 'topic' })).note, /head_sha/);
  assert.equal((await found({ head_sha: 'topic' })).length, 2);
});

test('a mistake in a dispatch is named, and starts nothing', async () => {
  for (const [args, message] of [
    [{ workflow: 'deplyo.yml' }, /no workflow "deplyo.yml".*Did you mean "deploy.yml"/],
    [{ workflow: 'ignored.yml' }, /no workflow "ignored.yml" in \.gitea/],
    [{ workflow: 'release.yml' }, /no workflow_dispatch trigger/],
    [{ ref: 'nosuch' }, /nosuch/],
    [{}, /needs the input "target"/],
    [{ inputs: { target: 'lvie' } }, /must be one of staging, live/],
    [{ inputs: { target: 'live', dryrun: true } }, /"dryrun" is not one of.*Did you mean "dry_run"/],
    [{ inputs: { target: 'live', dry_run: 'maybe' } }, /must be true or false/],
    [{ inputs: { target: 'live', replicas: 'three' } }, /must be a number/],
    [{ ref: 'HEAD', inputs: { target: 'live' } }, /branch or tag "HEAD"/],
  ])
    assert.match(await mcp.fail('dispatch_workflow', { workflow: 'deploy.yml', ...args }), message);
  // Forgejo 15 records a failed run of the broken workflow for each event.
  assert.deepEqual(
    (await mcp.all('list_action_runs')).filter(({ event }) => event === 'workflow_dispatch'),
    [],
  );
});

test('a job gets each boolean input as it was meant, on the default branch and not a tag of its name', async () => {
  for (const [given, meant] of [
    [true, 'true'],
    ['True', 'true'],
    [false, 'false'],
  ]) {
    await mcp.call('dispatch_workflow', {
      workflow: 'deploy.yml',
      inputs: { target: 'live', dry_run: given, note: true, replicas: '3' },
    });
    const job = await runner.take();
    const { dry_run, note } = job.payload.inputs;
    assert.deepEqual([`${dry_run}`, note, job.sha], [meant, 'true', head]);
    await job.finish('success');
  }
});

test('a workflow is started on a tag or a branch by its plain name, unless that is both', async () => {
  const args = { workflow: 'deploy.yml', inputs: { target: 'live' } };
  for (const [ref, meant] of [
    ['v1', 'refs/tags/v1'],
    [BRANCH, `refs/heads/${BRANCH}`],
  ]) {
    await mcp.call('dispatch_workflow', { ...args, ref });
    assert.equal((await runner.take()).payload.ref, meant);
  }
  assert.match(await mcp.fail('dispatch_workflow', { ...args, ref: 'main' }), /refs\/heads\/main/);
});
