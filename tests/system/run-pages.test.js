// What Forgejo's web pages give of a public run, on the real forge. forgejo-actions.test.js has it on a stand-in.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { zipOf } from '../support/attachments.js';
import { createRepository, createUser, isForgejo, plainForge } from '../support/forge.js';
import { send } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';
import { createRunner, workflow } from '../support/runner.js';
import { createPerson } from '../support/sign-in.js';

const skip = !isForgejo() && 'these pages are those of Forgejo';

async function startRun(t, owner, jobs) {
  const repository = await createRepository(owner, { files: { '.gitea/workflows/ci.yml': workflow(jobs) } });
  const mcp = await connect({ t, env: owner.env, defaults: { repo: repository.fullName } });
  return { repository, mcp, runner: await createRunner(owner, repository) };
}

test("an artifact is read from its own run, whose id is not the run's number", { skip }, async (t) => {
  const owner = await createUser();
  await (await startRun(t, owner, ['other'])).runner.take();
  const { mcp, runner } = await startRun(t, owner, ['build']);
  const job = await runner.take();
  assert.notEqual(job.runId, job.runNumber);
  await job.upload('report', zipOf({ 'a.txt': 'A line\n' }));
  await job.finish('failure');

  const [{ run_id }] = (await mcp.call('build_status', { ref: 'main' })).failing;
  const [artifact] = await mcp.all('list_action_artifacts', { run_id, fields: ['id', 'archive_download_url'] });
  assert.equal((await mcp.read('get_action_artifact', { id: artifact.id, path: 'a.txt' })).text, 'A line\n');
  const headers = { authorization: `token ${owner.token}` };
  assert.equal((await send(artifact.archive_download_url, { headers })).status, 200);
});

test('a job that first ran when its run was repeated has a log', { skip }, async (t) => {
  const owner = await createPerson();
  const { repository, mcp, runner } = await startRun(t, owner, { test: {}, deploy: { needs: ['test'] } });
  await (await runner.take()).finish('failure');
  await eventually(async () => (await mcp.call('build_status', { ref: 'main' })).terminal);
  // No API route repeats a run. Before 14, the page that does needs the CSRF cookie that comes with any other.
  const page = `${plainForge.url}/${repository.fullName}/actions/runs/1`;
  await owner.visit(page);
  assert.equal((await owner.visit(`${page}/rerun`, { _csrf: owner.cookies.get('_csrf') ?? '' })).status, 200);
  await (await runner.take()).finish('success');
  await (await runner.take()).finish('failure', ['deploy.sh: error: no such host']);

  assert.match((await mcp.read('explain_ci_failure', { ref: 'main' })).text, /no such host/);
});
