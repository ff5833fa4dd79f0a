// Checks recorded requests against the API description of the forge that received them.
import { findOperation, findTemplate, loadSpec, requestProblems, specFor } from './specs.js';

/** Routes outside /api/v1, which no description covers. `specs` says on which forges the program may ask for each. */
const OUTSIDE_THE_API = [
  {
    route: /^GET (\/attachments\/[\w-]+|\/\.well-known\/openid-configuration)$/,
    specs: /./,
    reason: "The API gives an attachment's URL but not its bytes. The issuer is the origin of such URLs.",
  },
  {
    route: /^GET .*\/api\/forgejo\/v1\/version$/,
    specs: /./,
    reason: 'Only Forgejo has it, which tells the forges apart when the version does not.',
  },
  {
    route: /^(POST \/login\/oauth\/access_token|GET \/login\/oauth\/userinfo)$/,
    specs: /./,
    reason: 'Both forges publish these in /.well-known/openid-configuration.',
  },
  {
    route: /^(GET|POST) \/[^/]+\/[^/]+\/actions\/runs\/\d+\/jobs\/\d+(\/logs)?$/,
    specs: /gitea|forgejo-11/,
    reason: "A public run's jobs and logs, for those to whom the API does not give them (routers/web/web.go).",
  },
  {
    route: /^(GET|POST) \/[^/]+\/[^/]+\/actions\/runs\/\d+\/jobs\/\d+\/attempt\/\d+(\/logs)?$/,
    specs: /forgejo-1[56]/,
    reason: 'The same, where a job has attempts (routers/web/web.go).',
  },
  {
    route: /^GET \/[^/]+\/[^/]+\/actions\/runs\/\d+\/artifacts(\/[^/]+)?$/,
    specs: /forgejo-1[15]/,
    reason: "A public run's artifacts, which the API lacks before 16 (routers/web/web.go).",
  },
  {
    route: /^GET \/[^/]+\/[^/]+\/tags\/list$/,
    specs: /gitea/,
    reason: "A small reply that carries a visitor's CSRF cookie, which a run's page needs (routers/web/web.go).",
  },
];

/** What a forge's source shows and its description leaves out. `problem` is matched against "METHOD template: problem". */
const UNDESCRIBED = [
  {
    problem: /^GET \S+\/actions\/artifacts\/\{id\}\/zip\/raw: there is no such route/,
    specs: /gitea/,
    reason: "The route of an artifact's zip redirects to this signed one.",
  },
  {
    problem: /^GET \S+\/actions(\/runs\/\{run\})?\/artifacts: the query key (page|limit) /,
    specs: /gitea/,
    reason: 'GetArtifacts and GetArtifactsOfRun page their rows (routers/api/v1/repo/action.go).',
  },
];

function problemsOf(name, { method, url, json }) {
  const { pathname, searchParams: query } = new URL(url, 'http://forge');
  const [, apiPath] = pathname.match(/\/api\/v1(\/.*)/) ?? [];
  if (!apiPath) {
    const isListed = OUTSIDE_THE_API.some(
      ({ route, specs }) => specs.test(name) && route.test(`${method} ${pathname}`),
    );
    return isListed ? [] : [`${method} ${generalize(pathname)}: this route outside the API is not listed`];
  }
  const spec = loadSpec(name);
  const operation = findOperation(spec, method, apiPath);
  const route = `${method} ${findTemplate(spec, method, apiPath) ?? generalize(apiPath)}`;
  return (operation ? requestProblems(spec, operation, { query, json }) : ['there is no such route'])
    .map((problem) => `${route}: ${problem.replace(/\[\d+\]/g, '[]')}`)
    .filter((found) => !UNDESCRIBED.some(({ problem, specs }) => specs.test(name) && problem.test(found)));
}

/** Takes the repository and the numbers out of a path, so that one mistake is reported once. */
const generalize = (path) =>
  path.replace(/^\/repos\/[^/]+\/[^/]+/, '/repos/{owner}/{repo}').replace(/\/\d+\b/g, '/{id}');

/**
 * `requests` are entries of a request log, each with the `forge` that it was sent to. Returns {checked, problems,
 * undescribed}: a count, one sentence for each different problem, and the titles of forges that have no description.
 */
export function checkRequests(requests) {
  const problems = new Map();
  const undescribed = new Set();
  let checked = 0;
  for (const request of requests) {
    const name = specFor(request.forge);
    if (!name) {
      undescribed.add(request.forge.title);
      continue;
    }
    checked++;
    for (const problem of problemsOf(name, request)) problems.set(`${name}, ${problem}`, request.url);
  }
  return {
    checked,
    problems: [...problems].map(([problem, url]) => `${problem} (as in ${url.slice(0, 200)})`),
    undescribed: [...undescribed],
  };
}
