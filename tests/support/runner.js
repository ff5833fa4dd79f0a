// An Actions runner that does as a test says, speaking the real runner protocol to a real forge.
import { createHash } from 'node:crypto';
import { unique } from './forge.js';
import { send } from './http.js';
import { eventually } from './programs.js';

const LABEL = 'scripted';
const ROWS_PER_UPDATE = 2000;

/**
 * The text of a workflow whose jobs a scripted runner takes; commit it under .gitea/workflows/. `jobs` is a list of
 * names, or {name: extra keys, such as needs}. `on` is as in a workflow, and a `name` of null leaves it out.
 */
export function workflow(jobs, { on = ['push'], name = 'ci' } = {}) {
  const entries = Array.isArray(jobs) ? jobs.map((job) => [job, {}]) : Object.entries(jobs);
  const described = entries.map(([job, extra]) => [job, { 'runs-on': LABEL, steps: [{ run: 'true' }], ...extra }]);
  return JSON.stringify({ name: name ?? undefined, on, jobs: Object.fromEntries(described) }, null, 2);
}

async function exchange({ url, caFile }, method, route, headers, body) {
  const reply = await send(url + route, {
    method,
    caFile,
    headers: { ...headers, 'content-length': Buffer.byteLength(body) },
    body,
  });
  if (reply.status >= 300) throw new Error(`${method} ${route}: ${reply.status} ${reply.text}`);
  return reply.text;
}

const post = async (instance, route, headers, value) =>
  JSON.parse(
    await exchange(instance, 'POST', route, { ...headers, 'content-type': 'application/json' }, JSON.stringify(value)),
  );

async function uploadArtifact(instance, { context }, jobId, name, content) {
  const authorization = `Bearer ${context.gitea_runtime_token}`;
  const ids = { workflow_run_backend_id: `${context.run_id}`, workflow_job_run_backend_id: `${jobId}`, name };
  const service = (method, value) =>
    post(
      instance,
      `/twirp/github.actions.results.api.v1.ArtifactService/${method}`,
      { authorization },
      { ...ids, ...value },
    );
  const { pathname, search } = new URL((await service('CreateArtifact', { version: 4 })).signedUploadUrl);
  await exchange(instance, 'PUT', `${pathname}${search}&comp=block`, {}, content);
  await service('FinalizeArtifact', {
    size: Buffer.byteLength(content),
    hash: `sha256:${createHash('sha256').update(content).digest('hex')}`,
  });
}

/**
 * Registers a runner for one repository, which `user` owns, and for the jobs that run on `label`.
 * Its take() waits for a queued job, starts it, and returns
 * {id, runId, runNumber, name, sha, event, payload, log, upload, finish}. `payload` is the event's, with a dispatch's
 * inputs. Jobs come in the order in which they were queued.
 */
export async function createRunner({ instance }, repository, label = LABEL) {
  const service = (method, value, headers) =>
    post(instance, `/api/actions/runner.v1.RunnerService/${method}`, headers, value);
  const { token } = await repository.api(
    instance.kind === 'forgejo' ? 'GET' : 'POST',
    '/actions/runners/registration-token',
  );
  const { runner } = await service('Register', { name: unique('runner'), token, version: 'v0', labels: [label] });
  const call = (method, value) =>
    service(method, value, { 'x-runner-uuid': runner.uuid, 'x-runner-token': runner.token });

  const fetchTask = () => eventually(async () => (await call('FetchTask', {})).task, 'a job to be queued');

  /** Starts this many jobs, and leaves them running. */
  async function start(count) {
    for (let i = 0; i < count; i++) await fetchTask();
  }

  async function take() {
    const task = await fetchTask();
    const runId = Number(task.context.run_id);
    // Forgejo before 16 has no route that gives a started job's id, but every forge puts it in the job's token.
    const { JobID: id } = JSON.parse(Buffer.from(task.context.gitea_runtime_token.split('.')[1], 'base64url'));
    const { workflow_runs: started } = await repository.api('GET', '/actions/tasks?page=1');
    const { name } = started.find((each) => each.id === Number(task.id));
    let index = 0;
    /** Adds lines, given as a list or as text. */
    const log = async (lines) => {
      const all = Array.isArray(lines) ? lines : lines.replace(/\n$/, '').split('\n');
      for (let at = 0; at < all.length; at += ROWS_PER_UPDATE) {
        const rows = all
          .slice(at, at + ROWS_PER_UPDATE)
          .map((content) => ({ time: new Date().toISOString(), content }));
        index = Number((await call('UpdateLog', { taskId: task.id, index, rows })).ackIndex);
      }
    };
    return {
      id,
      runId,
      runNumber: Number(task.context.run_number),
      name,
      sha: task.context.sha,
      event: task.context.event_name,
      payload: task.context.event,
      log,
      /** The forge stores `content` as the artifact's zip, unread. */
      upload: (artifact, content) => uploadArtifact(instance, task, id, artifact, content),
      /** `result` is success, failure, cancelled or skipped. `lines` are logged first. */
      async finish(result, lines = []) {
        await log(lines);
        await call('UpdateTask', {
          state: { id: task.id, result: `RESULT_${result.toUpperCase()}`, stoppedAt: new Date().toISOString() },
        });
      },
    };
  }
  return { take, start };
}
