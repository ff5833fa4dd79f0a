// The repository that the demo works on, and its CI.
import { spawnSync } from 'node:child_process';
import { createRepository, git } from '../support/forge.js';
import { createRunner, workflow } from '../support/runner.js';

const PRICES = `// Amounts are in cents.
export function subtotal(items) {
  return items.reduce((sum, item) => sum + item.price * item.count, 0);
}

export function discounted(amount, percent) {
  return Math.round((amount * (100 - percent)) / 100);
}
`;

const TESTS = `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { discounted, subtotal } from '../src/prices.js';

test('a discount leaves whole cents', () => {
  assert.equal(discounted(999, 15), 849);
});

for (let count = 1; count <= 400; count++) {
  test(\`subtotal of \${count}\`, () => assert.equal(subtotal([{ price: 250, count }]), 250 * count));
}
`;

/** Returns {runChecks}, which takes the next CI job, runs the tests at its branch, and reports to the forge as a runner does. */
export async function createShop(user) {
  const files = {
    'package.json': '{"type": "module"}\n',
    'src/prices.js': PRICES,
    'test/prices.test.js': TESTS,
    '.gitea/workflows/ci.yml': workflow({ test: { steps: [{ run: 'node --test' }] } }, { on: ['pull_request'] }),
  };
  const repository = await createRepository(user, { name: 'shop', files });
  for (const name of ['bug', 'feature']) await repository.api('POST', '/labels', { name, color: '#336699' });
  await repository.api('POST', '/issues', { title: 'Accept gift cards' });
  const runner = await createRunner(user, repository);
  return {
    async runChecks(branch) {
      const job = await runner.take();
      git(repository.clone, 'fetch', '-q', 'origin', branch);
      git(repository.clone, 'checkout', '-q', 'FETCH_HEAD');
      const { status, stdout } = spawnSync(process.execPath, ['--test', '--test-reporter=tap'], {
        cwd: repository.clone,
        env: {},
        encoding: 'utf8',
      });
      await job.finish(status === 0 ? 'success' : 'failure', stdout);
      return { lines: stdout.trimEnd().split('\n').length, bytes: Buffer.byteLength(stdout) };
    },
  };
}
