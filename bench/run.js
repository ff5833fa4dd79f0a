// Runs the suites in bench/suites, prints their tables as Markdown, and keeps each as JSON under build/bench/results.
// A suite's default export resolves to tables: [{title, columns, rows, note}]. A row is a list of numbers and strings.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { benchFolder } from './support/drivers.js';

const cell = (value) => (typeof value === 'number' ? (Number.isInteger(value) ? value : Number(value.toPrecision(3))).toLocaleString('en', { maximumFractionDigits: 6 }) : (value ?? ''));
const line = (cells) => `| ${cells.map(cell).join(' | ')} |`;

function markdown({ title, columns, rows, note }) {
  return [`\n## ${title}\n`, line(columns), line(columns.map(() => '---')), ...rows.map(line), ...(note ? ['', note] : [])].join('\n');
}

for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

const known = fs.readdirSync(new URL('suites', import.meta.url)).filter((name) => name.endsWith('.js')).map((name) => path.basename(name, '.js'));
const chosen = process.argv.slice(2).flatMap((names) => names.split(','));
const unknown = chosen.find((name) => !known.includes(name));
if (unknown) {
  console.error(`There is no suite "${unknown}". The suites are: ${known.join(', ')}.`);
  process.exit(2);
}

const machine = `${os.availableParallelism()} cores of ${os.cpus()[0].model}, Linux ${os.release()}, Node ${process.version}`;
const results = path.join(benchFolder, 'results');
fs.mkdirSync(results, { recursive: true });
console.log(machine);
for (const name of chosen.length > 0 ? chosen : known) {
  const tables = await (await import(`./suites/${name}.js`)).default();
  fs.writeFileSync(path.join(results, `${name}.json`), JSON.stringify({ machine, tables }, null, 1));
  console.log(tables.map(markdown).join('\n'));
}
process.exit(0);
