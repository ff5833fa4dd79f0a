// A stand-in Gitea whose run N has one failed job, N, or the jobs that a test lists for it.
import { replyJson, serve } from './http.js';

const SHA = 'a'.repeat(40);

/**
 * Returns the server, with its `env` and two maps to fill: `logs`, from a job's id to its text or to a function
 * (request, response), and `jobs`, from a run's id to its jobs' ids. It ignores Range.
 */
export async function serveLogs() {
  const [logs, jobs] = [new Map(), new Map()];
  const failed = (id) => ({ id, name: `job ${id}`, status: 'completed', conclusion: 'failure', head_sha: SHA });
  const forge = await serve((request, response) => {
    const [, kind, digits, part] = request.path.match(/\/actions\/(runs|jobs)\/(\d+)\/?(\w*)$/) ?? [];
    const id = Number(digits);
    if (request.path.endsWith('/v1/version') && !request.path.includes('forgejo'))
      return replyJson(response, { version: '1.25.5' });
    if (part === 'logs' && logs.has(id))
      return typeof logs.get(id) === 'function' ? logs.get(id)(request, response) : response.end(logs.get(id));
    if (part === 'jobs') {
      const rows = (jobs.get(id) ?? [id]).map((job) => ({ ...failed(job), run_id: id }));
      return replyJson(response, { total_count: rows.length, jobs: rows });
    }
    return kind && !part ? replyJson(response, failed(id)) : response.writeHead(404).end();
  });
  return { ...forge, logs, jobs, env: { FORGEJO_BASE_URL: forge.url, FORGEJO_TOKEN: 'stand-in-token' } };
}
