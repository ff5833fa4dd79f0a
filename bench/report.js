// Rewrites the generated parts of docs/performance.md, and its chart, from the results that run.js kept.
import fs from 'node:fs';
import { chart } from './support/chart.js';
import { SUITES, markdown, readResults, resultsFile, targetTable, targetsOf } from './support/tables.js';

const missing = SUITES.filter((suite) => !fs.existsSync(resultsFile(suite)));
if (missing.length > 0) {
  console.error(`Results are missing. Run: make bench SUITES='${missing.join(' ')}'`);
  process.exit(1);
}

const results = SUITES.map(readResults);
const tables = results.flatMap((each) => each.tables);
const parts = {
  targets: markdown(targetTable(tables)),
  machine: `Hardware: ${[...new Set(results.map(({ machine }) => machine))].join('; ')}. The highest load average at the end of a suite was ${Math.max(...results.map(({ load }) => load)).toFixed(1)}; wall times mean little when that is well above the number of cores.`,
  tables: tables.map(markdown).join('\n\n'),
};

const page = new URL('../docs/performance.md', import.meta.url);
let text = fs.readFileSync(page, 'utf8');
for (const [name, content] of Object.entries(parts)) {
  const place = new RegExp(`(?<=<!-- generated: ${name} -->\n).*?(?=<!-- end -->)`, 's');
  if (!place.test(text)) throw new Error(`docs/performance.md has no place for "${name}"`);
  text = text.replace(place, () => `\n${content}\n\n`);
}
fs.writeFileSync(page, text);
fs.writeFileSync(new URL('performance.svg', page), chart(targetsOf(tables).filter(({ charted }) => charted)));
