// Runs the outside judges, installed in the folder that is the argument, against a daemon on loopback.
import { execFile } from 'node:child_process';
import path from 'node:path';
import { startDaemon } from '../support/daemon.js';
import { git } from '../support/forge.js';
import { replyJson, serve } from '../support/http.js';
import { condaPrefix, root, scratch } from '../support/programs.js';

const BOTH = [
  'tools-list',
  'resources-list',
  'prompts-list',
  'completion-complete',
  'dns-rebinding-protection',
  'server-sse-multiple-streams',
];
const SCENARIOS = {
  '2026-07-28': [
    ...BOTH,
    'server-stateless',
    'caching',
    'http-header-validation',
    'sep-2164-resource-not-found',
    'input-required-result-unsupported-methods',
  ],
  '2025-11-25': [...BOTH, 'server-initialize', 'ping', 'logging-set-level', 'server-session-lifecycle'],
};

function findNode() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major > 22 || (major === 22 && minor >= 19)) return process.execPath;
  const prefix = condaPrefix('nodejs=22');
  if (!prefix) throw new Error('the judges need Node 22.19 or later, or micromamba to install it');
  return path.join(prefix, 'bin/node');
}

const node = findNode();
const home = scratch();
let failures = 0;

/** `proof` must match the output: a scenario that was skipped, or checked nothing, also exits with 0. */
async function judge(title, name, args, proof) {
  const env = {
    PATH: `${path.dirname(node)}${path.delimiter}${process.env.PATH}`,
    HOME: home,
    MCP_INSPECTOR_SECRET_STORE: 'memory',
  };
  const script = path.resolve(process.argv[2], 'node_modules/.bin', name);
  const { error, output } = await new Promise((resolve) => {
    execFile(
      node,
      [script, ...args],
      { cwd: home, env, timeout: 120000, maxBuffer: 1 << 26 },
      (error, stdout, stderr) => resolve({ error, output: stdout + stderr }),
    );
  });
  const passed = !error && output.match(proof);
  console.log(passed ? `ok   ${title}: ${passed[1]}` : `FAIL ${title}\n${output}`);
  if (!passed) failures++;
}

const forge = await serve((request, response) => replyJson(response, { message: 'not found' }, 404));
const env = { FORGEJO_BASE_URL: forge.url, FORGEJO_TOKEN: 'ordinary-token' };
const checkout = scratch();
git(checkout, 'init', '-q');
const open = (options) => startDaemon({ token: null, ...options, args: ['--no-auth', ...(options.args ?? [])] });
const usual = await open({ env });
const whole = await open({
  env: { ...env, FORGEJO_MCP_ELEVATED: '1', FORGEJO_MCP_ELEVATED_TOKEN: 'elevated-token' },
  args: ['--toolsets', 'all'],
  cwd: checkout,
});

async function runSuite(version) {
  for (const scenario of SCENARIOS[version]) {
    const args = [
      'server',
      '--url',
      usual.url,
      '--spec-version',
      version,
      '--scenario',
      scenario,
      '--expected-failures',
      path.join(root, 'tests/conformance/baseline.yml'),
    ];
    await judge(`${version} ${scenario}`, 'conformance', args, /(Passed: [1-9].*)/);
  }
}

async function inspect(title, daemon, era) {
  await judge(
    `Inspector --strict, ${era} era, ${title}`,
    'mcp-inspector',
    ['--cli', daemon.url, '--protocol-era', era, '--method', 'tools/list', '--strict'],
    /"name": "(get_issue)"/,
  );
}

await Promise.all(Object.keys(SCENARIOS).map(runSuite));
await Promise.all([inspect('default tools', usual, 'legacy'), inspect('all tools', whole, 'modern')]);
await Promise.all([usual.stop(), whole.stop()]);
process.exit(failures > 0 ? 1 : 0);
