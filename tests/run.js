// Runs the test files against two real Gitea instances.
// Files in e2e/ run once for each way of connecting; files in system/ choose their own, and run once.
// Two of those ways are also searched for leaked tokens: see support/secrets.js.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { startTestGiteas } from './support/gitea.js';
import { run } from './support/process.js';
import { root, scratch } from './support/programs.js';

const ALL_WAYS = ['stdio-v1', 'stdio-v2', 'http-v1', 'http-v2'];

const filesIn = (folder) =>
  fs
    .readdirSync(path.join(root, folder))
    .filter((name) => name.endsWith('.test.js'))
    .map((name) => `${folder}/${name}`);

async function runFiles(title, files, env) {
  if (files.length === 0) return [];
  console.log(`\n# ${title}`);
  const args = [
    '--test',
    '--test-concurrency=3',
    '--test-reporter=spec',
    `--test-timeout=${process.env.TEST_TIMEOUT_MS ?? 400000}`,
    ...files,
  ];
  const [code] = await once(
    spawn(process.execPath, args, { cwd: root, env: { ...process.env, ...env }, stdio: 'inherit' }),
    'exit',
  );
  return code === 0 ? [] : [`tests failed: ${title}`];
}

async function untestedTools(calledFile, way) {
  const called = new Set(fs.readFileSync(calledFile, 'utf8').split('\n'));
  const { stdout } = await run(['tools', '--json']);
  return JSON.parse(stdout)
    .filter(({ name }) => !called.has(name))
    .map(({ name }) => `no test called ${name} with success over ${way}`);
}

for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

const chosen = process.argv.slice(2);
const files = chosen.length > 0 ? chosen : [...filesIn('tests/e2e'), ...filesIn('tests/system')];
const isEndToEnd = (file) => file.includes('e2e/');
const reports = scratch();
const env = {
  TEST_GITEAS: process.env.TEST_GITEAS ?? JSON.stringify(await startTestGiteas()),
  ASAN_OPTIONS: `log_path=${reports}/report`,
  UBSAN_OPTIONS: `log_path=${reports}/report:print_stacktrace=1`,
};

const failures = [];
for (const way of process.env.WAYS ? process.env.WAYS.split(/[ ,]+/) : ALL_WAYS) {
  const calledFile = path.join(scratch(), 'called');
  fs.writeFileSync(calledFile, '');
  failures.push(
    ...(await runFiles(`end to end, ${way}`, files.filter(isEndToEnd), {
      ...env,
      MCP_WAY: way,
      TEST_TOOLS_CALLED: calledFile,
      TEST_SECRETS: way.endsWith('v2') ? '1' : '',
    })),
  );
  if (chosen.length === 0) failures.push(...(await untestedTools(calledFile, way)));
}
failures.push(
  ...(await runFiles(
    'system',
    files.filter((file) => !isEndToEnd(file)),
    env,
  )),
);
for (const report of fs.readdirSync(reports))
  failures.push(`a sanitizer reported:\n${fs.readFileSync(path.join(reports, report), 'utf8')}`);

for (const failure of failures) console.error(failure);
process.exit(failures.length > 0 ? 1 : 0);
