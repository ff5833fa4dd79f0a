// Runs the suites in bench/suites, prints their tables and then the targets, and keeps the results as JSON.
// It fails if a suite does. A missed target is reported, and is no failure: figures depend on the machine.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { SUITES, markdown, readResults, resultsFile, targetTable } from './support/tables.js';

const machine = `${os.availableParallelism()} cores of ${os.cpus()[0].model}, ${Math.round(os.totalmem() / 2 ** 30)} GiB, Linux ${os.release().split('-')[0]}, Node ${process.version}`;

const keepInfinity = (_, value) => (value === Infinity ? 'failed' : value);

async function runSuite(name) {
  const tables = await (await import(`./suites/${name}.js`)).default();
  fs.mkdirSync(path.dirname(resultsFile(name)), { recursive: true });
  fs.writeFileSync(resultsFile(name), JSON.stringify({ machine, load: os.loadavg()[0], tables }, keepInfinity, 1));
  return 0;
}

/** Each suite has a process of its own, whose exit takes its servers along. */
async function runSuites(names) {
  const unknown = names.find((name) => !SUITES.includes(name));
  if (unknown) {
    console.error(`There is no suite "${unknown}". The suites are: ${SUITES.join(', ')}.`);
    return 2;
  }
  console.log(machine);
  const [tables, failed] = [[], []];
  for (const name of names) {
    const started = Date.now();
    fs.rmSync(resultsFile(name), { force: true });
    const child = fork(new URL(import.meta.url), [name]);
    const stop = () => child.kill();
    process.on('exit', stop);
    const [code] = await once(child, 'exit');
    process.off('exit', stop);
    console.log(
      `\n## ${name}: ${code === 0 ? 'done' : 'FAILED'} after ${Math.round((Date.now() - started) / 1000)} s, at a load average of ${os.loadavg()[0].toFixed(1)}`,
    );
    if (code !== 0) failed.push(name);
    for (const table of code === 0 ? readResults(name).tables : []) {
      tables.push(table);
      console.log(
        `\n${table.folded ? `${table.title}: see ${path.relative('', resultsFile(name))}` : markdown(table)}`,
      );
    }
  }
  const targets = targetTable(tables);
  if (targets.rows.length > 0) console.log(`\n## Targets\n\n${markdown(targets)}`);
  if (failed.length > 0) console.error(`\nFailed: ${failed.join(', ')}`);
  return failed.length > 0 ? 1 : 0;
}

for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
const chosen = process.argv.slice(2).flatMap((names) => names.split(','));
process.exit(await (process.send ? runSuite(chosen[0]) : runSuites(chosen.length > 0 ? chosen : SUITES)));
