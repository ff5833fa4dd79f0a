// What a suite resolves to: a list of tables, {title, columns, rows, note, folded, targets}. A row is a list of numbers
// and strings. A folded table is long, and is left out of the terminal. Results are kept as JSON, one file a suite.
import fs from 'node:fs';
import path from 'node:path';
import { benchFolder } from './drivers.js';

export const SUITES = [
  'peer',
  'round-trips',
  'load',
  'tools',
  'tools-large',
  'basics',
  'daemon',
  'code',
  'logs',
  'git',
];
export const resultsFile = (suite) => path.join(benchFolder, 'results', `${suite}.json`);
export const readResults = (suite) => JSON.parse(fs.readFileSync(resultsFile(suite), 'utf8'));

export const atLeast = (measure, bound, reached, unit) => ({
  measure,
  bound,
  reached,
  unit,
  sense: 'at least',
  met: reached >= bound,
});
export const atMost = (measure, bound, reached, unit) => ({
  measure,
  bound,
  reached,
  unit,
  sense: 'at most',
  met: reached <= bound,
});

export const cell = (value) =>
  typeof value === 'number'
    ? (Number.isInteger(value) ? value : Number(value.toPrecision(3))).toLocaleString('en', {
        maximumFractionDigits: 6,
      })
    : (value ?? '');
const line = (cells) => `| ${cells.map(cell).join(' | ')} |`;

export function markdown({ title, columns, rows, note }) {
  const table = [line(columns), line(columns.map(() => '---')), ...rows.map(line)].join('\n');
  return [title && `### ${title}`, table, note].filter(Boolean).join('\n\n');
}

export const targetsOf = (tables) => tables.flatMap(({ targets = [] }) => targets);

export function targetTable(tables) {
  const rows = targetsOf(tables).map(({ measure, sense, bound, unit, reached, met }) => [
    measure,
    `${sense} ${bound} ${unit}`,
    reached,
    met ? 'yes' : '**no**',
  ]);
  return { columns: ['Measure', 'Target', 'Reached', 'Met'], rows };
}
