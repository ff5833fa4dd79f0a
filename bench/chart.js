// Draws docs/performance.svg from the last results of the peer suite.
import fs from 'node:fs';
import { chart } from './support/chart.js';
import { readResults, targetsOf } from './support/tables.js';

const targets = targetsOf(readResults('peer').tables);
if (targets.length === 0) throw new Error('the peer suite ran without GO_PEER');
fs.writeFileSync(new URL('../docs/performance.svg', import.meta.url), chart(targets));
