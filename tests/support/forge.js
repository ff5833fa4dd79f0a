// Ordinary users and repositories on a real forge, made and checked through its own API.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { hostedForge } from './forge-host.js';
import { PASSWORD, QUICK_QUEUES } from './forge-server.js';
import { send } from './http.js';
import { scratch } from './programs.js';
import { watchFor } from './secrets.js';
import { FORGE_SPECS, loadSpec, routeKey, routesOf, withoutSpecs } from './specs.js';

const host = process.env.TEST_FORGE_HOST;

/**
 * An instance of the forge under test with these app.ini settings, by section, and quick queues. It is started once
 * for all the tests that ask for the same, for example `await forgeWith({ time: { DEFAULT_UI_LOCATION: 'Asia/Tokyo' } })`.
 */
export const forgeWith = (settings) => hostedForge(host, { settings: { ...QUICK_QUEUES, ...settings } });

/**
 * The instances that most tests use, both of the forge under test; `kind` is gitea or forgejo. `plainForge` is plain
 * HTTP, searches issues in its database, and its queues lag a tenth of a second. `secureForge` is HTTPS, has the
 * default indexer and the default, slower queues, and gives at most 20 rows a page.
 */
export const [plainForge, secureForge] = host
  ? await Promise.all([
      forgeWith({ indexer: { ISSUE_INDEXER_TYPE: 'db' } }),
      hostedForge(host, { https: true, settings: { api: { MAX_RESPONSE_ITEMS: 20 } } }),
    ])
  : [];

/** Whether the forge under test is Forgejo, of this major version or a later one. */
export const isForgejo = (since = 0) => plainForge.kind === 'forgejo' && parseInt(plainForge.version) >= since;

/**
 * False if the forge under test has each route, such as "GET ~/actions/runs/{id}", in the description that it serves.
 * Otherwise a sentence for a test's `skip` option. "~" stands for /repos/{owner}/{repo}.
 */
export function lacks(...routes) {
  const missing = routes.find((route) => !plainForge.routes.includes(routeKey(route)));
  if (!missing) return false;
  // A mistyped route would skip its test everywhere.
  if (!withoutSpecs && !FORGE_SPECS.some((name) => routesOf(loadSpec(name)).includes(routeKey(missing))))
    throw new Error(`no API description has ${missing}`);
  return `${plainForge.title} has no ${missing}`;
}

export const unique = (prefix) => `${prefix}-${randomBytes(4).toString('hex')}`;
export const base64 = (content) => Buffer.from(content).toString('base64');

/** A function (method, path, body) that returns the parsed reply and throws on an error; its `raw` never throws. */
export function apiFor(instance, authorization) {
  const raw = (method, route, body) =>
    send(`${instance.url}/api/v1${route}`, {
      method,
      caFile: instance.caFile,
      headers: {
        authorization,
        'content-type': 'application/json',
        'content-length': Buffer.byteLength(JSON.stringify(body) ?? ''),
      },
      body: JSON.stringify(body),
    });
  const api = async (method, route, body) => {
    const { status, headers, text } = await raw(method, route, body);
    if (status >= 300) throw new Error(`${method} ${route}: ${status} ${text}`);
    return text && headers['content-type']?.includes('json') ? JSON.parse(text) : text;
  };
  return Object.assign(api, { raw });
}

/** A new user who is no administrator: {name, token, api, newToken, instance, env, connection}. */
export async function createUser(instance = plainForge, name = unique('user')) {
  const admin = apiFor(instance, `token ${instance.adminToken}`);
  await admin('POST', '/admin/users', {
    username: name,
    email: `${name}@example.test`,
    password: PASSWORD,
    must_change_password: false,
  });
  const withPassword = apiFor(instance, `Basic ${base64(`${name}:${PASSWORD}`)}`);
  /** `chosen` limits it to some repositories, which Forgejo 15 and later can do. */
  const newToken = async (scopes = ['all'], chosen = undefined) => {
    const repositories = chosen?.map((repository) => ({
      owner: repository.fullName.split('/')[0],
      name: repository.name,
    }));
    return watchFor(
      (await withPassword('POST', `/users/${name}/tokens`, { name: unique('token'), scopes, repositories })).sha1,
    );
  };
  const token = await newToken();
  return {
    name,
    token,
    newToken,
    instance,
    api: apiFor(instance, `token ${token}`),
    env: {
      FORGEJO_BASE_URL: instance.url,
      FORGEJO_TOKEN: token,
      ...(instance.caFile && { SSL_CERT_FILE: instance.caFile }),
    },
    connection: { baseUrl: instance.url, token, caFile: instance.caFile },
  };
}

/** Runs git in `folder`, apart from this machine's git configuration, and returns its output. */
export function git(folder, ...args) {
  const identity = {
    GIT_AUTHOR_NAME: 'Test',
    GIT_AUTHOR_EMAIL: 'test@example.test',
    GIT_COMMITTER_NAME: 'Test',
    GIT_COMMITTER_EMAIL: 'test@example.test',
  };
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', GIT_CONFIG_GLOBAL: '/dev/null', ...identity };
  return execFileSync('git', args, { cwd: folder, env, encoding: 'utf8', maxBuffer: 1 << 30, stdio: 'pipe' });
}

/** Writes {path: content} under `folder`; null deletes. */
export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(folder, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    if (content === null) fs.rmSync(file);
    else fs.writeFileSync(file, content);
  }
}

/**
 * A new repository: {name, fullName, api, clone, commit, push}. Its `api` takes paths below the repository.
 * It is empty unless `files` are given, which are pushed to main. A push is slow, so make several commits, on
 * several branches, and push once.
 */
export async function createRepository(user, { files, organization, ...options } = {}) {
  const created = await user.api('POST', organization ? `/orgs/${organization}/repos` : '/user/repos', {
    name: unique('repo'),
    default_branch: 'main',
    ...options,
  });
  const prefix = `/repos/${created.full_name}`;
  let folder;
  let { empty } = created;
  const repository = {
    name: created.name,
    fullName: created.full_name,
    api: Object.assign((method, route, body) => user.api(method, prefix + route, body), {
      raw: (method, route, body) => user.api.raw(method, prefix + route, body),
    }),
    /** A local checkout whose origin is this repository. */
    get clone() {
      if (!folder) {
        folder = scratch();
        git(folder, 'init', '-q', '-b', 'main', `--object-format=${created.object_format_name}`);
        git(folder, 'remote', 'add', 'origin', created.clone_url);
      }
      return folder;
    },
    /** Commits locally, on `branch`, which starts from main if it is new. Returns the SHA. */
    commit(changes, { branch = 'main', message = 'Change files' } = {}) {
      const { clone } = repository;
      if (git(clone, 'branch', '--show-current').trim() !== branch) {
        git(clone, 'switch', '-q', ...(git(clone, 'branch', '--list', branch) ? [branch] : ['-c', branch, 'main']));
      }
      writeFiles(clone, changes);
      git(clone, 'add', '-A');
      git(clone, 'commit', '-q', '--allow-empty', '-m', message);
      return git(clone, 'rev-parse', 'HEAD').trim();
    },
    /** Pushes every branch, or the given refspecs. */
    push(...refspecs) {
      const { caFile } = user.instance;
      const settings = [
        '-c',
        `http.extraHeader=Authorization: token ${user.token}`,
        ...(caFile ? ['-c', `http.sslCAInfo=${caFile}`] : []),
      ];
      git(
        repository.clone,
        ...settings,
        'push',
        '-q',
        '--force',
        'origin',
        ...(refspecs.length > 0 ? refspecs : ['--all']),
      );
      // The forge goes on calling the repository empty until a queue has seen the first push.
      const curl = [
        '-sS',
        '--noproxy',
        '*',
        '-H',
        `Authorization: token ${user.token}`,
        ...(caFile ? ['--cacert', caFile] : []),
        created.url,
      ];
      for (let tries = 0; empty && tries < 600; tries++) {
        empty = JSON.parse(execFileSync('curl', curl)).empty;
        if (empty) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
      }
    },
  };
  if (files) {
    repository.commit(files, { message: 'Add the first files' });
    repository.push();
  }
  return repository;
}
