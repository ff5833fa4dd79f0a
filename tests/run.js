// Runs test files on real forges, and ends with one line of totals.
//
// On Gitea, files in e2e/ run once for each way of connecting, and files in system/ choose their own and run once.
// On each Forgejo, files in e2e/ run in one way, with those files in system/ that use a real forge.
// The v2 ways are also searched for leaked tokens (support/secrets.js), and every request that the program sent is
// checked against the forge's API description (support/request-check.js).
//
// FORGEJO_BIN      Forgejo programs, with colons between. Without it, a run of all files downloads Forgejo's release.
// WAYS             The ways of connecting, on every forge.
// TEST_JOBS        How many files run at once.
// TEST_FORGE_HOST  A host that is already running (support/forge-host.js). Only its forge is tested.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { hostedForges, hostForges } from './support/forge-host.js';
import { findForgejos, findGitea } from './support/forge-programs.js';
import { run } from './support/process.js';
import { root, scratch } from './support/programs.js';
import { checkRequests } from './support/request-check.js';
import { readRequests } from './support/request-log.js';
import { identify, withoutSpecs } from './support/specs.js';

const ALL_WAYS = ['stdio-v1', 'stdio-v2', 'http-v1', 'http-v2'];
const FORGEJO_WAYS = ['stdio-v2'];
const JOBS = Number(process.env.TEST_JOBS ?? os.availableParallelism() + 1);
const FILE_TIMEOUT_MS = Number(process.env.TEST_TIMEOUT_MS ?? 400000);

const totals = { passed: 0, failed: 0, skipped: 0 };
const remarks = [];

/** Counts a result that is not a test's own. Its message is printed at the end. */
function report(outcome, message, count = 1) {
  totals[outcome] += count;
  remarks.push(`${outcome}: ${message}`);
}

const filesIn = (folder) =>
  fs
    .readdirSync(path.join(root, folder))
    .filter((name) => name.endsWith('.test.js'))
    .map((name) => `${folder}/${name}`);

const isEndToEnd = (file) => file.includes('e2e/');

/** Whether a file makes a user on a real forge, itself or through a module that it imports. */
function usesRealForge(file, seen = new Set([path.join(root, 'tests/support/forge.js')])) {
  if (seen.has(file)) return false;
  seen.add(file);
  const source = fs.readFileSync(file, 'utf8');
  const imported = [...source.matchAll(/ from '(\.[^']+)'/g)].map(([, name]) => path.resolve(file, '..', name));
  return /\bcreateUser\b/.test(source) || imported.some((each) => usesRealForge(each, seen));
}

const running = new Set();
process.on('exit', () => running.forEach((child) => child.kill()));
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

async function runFile({ file, title, env }) {
  const started = performance.now();
  // A file and not a pipe, which a program that a failed test left running would hold open.
  const outputFile = path.join(scratch(), 'output');
  const descriptor = fs.openSync(outputFile, 'w');
  const child = spawn(process.execPath, ['--test-reporter=spec', file], {
    cwd: root,
    env: { ...process.env, ...env },
    stdio: ['ignore', descriptor, descriptor],
    timeout: FILE_TIMEOUT_MS,
  });
  fs.closeSync(descriptor);
  running.add(child);
  const [code, signal] = await once(child, 'exit');
  running.delete(child);

  const output = fs.readFileSync(outputFile, 'utf8');
  const count = (name) => Number(output.match(new RegExp(`ℹ ${name} (\\d+)`))?.[1] ?? 0);
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  const summary = /^.*ℹ (tests|suites|pass|fail|cancelled|skipped|todo|duration_ms) [\d.]+.*\n/gm;
  console.log(`\n# ${file}, ${title}, ${seconds} s\n${output.replace(summary, '').trimEnd()}`);
  totals.passed += count('pass');
  totals.skipped += count('skipped') + count('todo');
  const failed = count('fail') + count('cancelled');
  if (code !== 0 || failed > 0)
    report('failed', `${file}, ${title}${signal ? `, ended by ${signal}` : ''}`, Math.max(failed, 1));
}

async function untestedTools(calledFile) {
  const called = new Set(fs.readFileSync(calledFile, 'utf8').split('\n'));
  const { stdout } = await run(['tools', '--json']);
  return JSON.parse(stdout)
    .map(({ name }) => name)
    .filter((name) => !called.has(name));
}

/** Runs files on the forge of one host, and returns the requests that its instances received meanwhile. */
async function runOn({ host, name, files, ways, mustCallEveryTool }) {
  const env = { ...sharedEnv, TEST_FORGE_HOST: host };
  const calledFiles = new Map(ways.map((way) => [way, path.join(scratch(), 'called')]));
  const queue = files.filter((file) => !isEndToEnd(file)).map((file) => ({ file, title: name, env }));
  for (const [way, calledFile] of calledFiles) {
    fs.writeFileSync(calledFile, '');
    const wayEnv = { ...env, MCP_WAY: way, TEST_TOOLS_CALLED: calledFile, TEST_SECRETS: way.endsWith('v2') ? '1' : '' };
    queue.push(...files.filter(isEndToEnd).map((file) => ({ file, title: `${name}, ${way}`, env: wayEnv })));
  }
  const sizes = new Map((await hostedForges(host)).map(({ requestLog }) => [requestLog, fs.statSync(requestLog).size]));

  const work = async () => {
    while (queue.length > 0) await runFile(queue.shift());
  };
  await Promise.all(Array.from({ length: JOBS }, work));

  for (const [way, calledFile] of mustCallEveryTool ? calledFiles : [])
    for (const tool of await untestedTools(calledFile))
      report('failed', `no test called ${tool} with success over ${way}`);
  return (await hostedForges(host)).flatMap((forge) =>
    readRequests(forge.requestLog, sizes.get(forge.requestLog)).map((request) => ({ ...request, forge })),
  );
}

async function runOnProgram(binary, options) {
  const host = await hostForges(binary);
  const requests = await runOn({ host: host.url, name: path.basename(binary), ...options });
  await host.stop();
  return requests;
}

async function runOnForgejos(files, ways) {
  const onRealForge = files.filter((file) => isEndToEnd(file) || usesRealForge(path.resolve(root, file)));
  if (onRealForge.length === 0) return [];
  // Running a few files should not start a large download.
  const { binaries, whyNone } = await findForgejos(isWholeSuite ? {} : { env: { FORGEJO_BIN: '', ...process.env } });
  if (whyNone) report('skipped', `the tests on a real Forgejo, because ${whyNone}`);
  const requests = [];
  for (const binary of binaries) requests.push(await runOnProgram(binary, { files: onRealForge, ways }));
  return requests.flat();
}

function reportOnRequests(requests) {
  if (withoutSpecs) return report('skipped', `the check of requests, because ${withoutSpecs}`);
  const { checked, problems, undescribed } = checkRequests(requests);
  for (const problem of problems) report('failed', problem);
  if (checked > 0 && problems.length === 0) report('passed', `${checked} requests follow the API descriptions`);
  if (undescribed.length > 0)
    report('skipped', `the check of requests to ${undescribed.join(', ')}, for want of an API description`);
}

const chosenFiles = process.argv.slice(2);
const chosenWays = process.env.WAYS ? process.env.WAYS.split(/[ ,]+/) : undefined;
const isWholeSuite = chosenFiles.length === 0;
const files = isWholeSuite ? [...filesIn('tests/e2e'), ...filesIn('tests/system')] : chosenFiles;
const sanitizerReports = scratch();
const sharedEnv = {
  ASAN_OPTIONS: `log_path=${sanitizerReports}/report`,
  UBSAN_OPTIONS: `log_path=${sanitizerReports}/report:print_stacktrace=1`,
  TEST_REQUEST_LOG: path.join(scratch(), 'requests.jsonl'),
};
fs.writeFileSync(sharedEnv.TEST_REQUEST_LOG, '');

const host = process.env.TEST_FORGE_HOST;
const everything = { files, ways: chosenWays ?? ALL_WAYS, mustCallEveryTool: isWholeSuite };
const toRealForges = host
  ? await runOn({ host, name: host, ...everything })
  : (await runOnProgram(await findGitea(), everything)).concat(await runOnForgejos(files, chosenWays ?? FORGEJO_WAYS));
const toStandIns = readRequests(sharedEnv.TEST_REQUEST_LOG).map((each) => ({ ...each, forge: identify(each.version) }));
reportOnRequests(toRealForges.concat(toStandIns));
for (const name of fs.readdirSync(sanitizerReports))
  report('failed', `a sanitizer reported:\n${fs.readFileSync(path.join(sanitizerReports, name), 'utf8')}`);

console.log(['', ...remarks, `${totals.passed} passed, ${totals.failed} failed, ${totals.skipped} skipped`].join('\n'));
process.stdout.write('', () => process.exit(totals.failed > 0 ? 1 : 0));
