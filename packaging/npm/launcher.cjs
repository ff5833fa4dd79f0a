#!/usr/bin/env node
// Runs the program from the optional package that npm chose for this system.
const { spawn } = require('node:child_process');
const { name, private: unpublished } = require('./package.json');

const windows = process.platform === 'win32';
const platformPackage = `${name}-${process.platform}-${process.arch}`;

let program;
try {
  program = require.resolve(`${platformPackage}/forgejo-mcp${windows ? '.exe' : ''}`);
} catch {
  console.error(
    `forgejo-mcp: ${platformPackage} is not installed. Either there is no program for this system, or npm was told to omit optional packages.`,
  );
  process.exit(1);
}

// npx may empty its cache, so `setup` must print the npx command in place of the program's path.
if (!unpublished && __dirname.includes('_npx'))
  process.env.FORGEJO_MCP_LAUNCHER = [...(windows ? ['cmd', '/c'] : []), 'npx', '-y', name].join();

const child = spawn(program, process.argv.slice(2), { stdio: 'inherit' });
for (const signal of ['SIGHUP', 'SIGINT', 'SIGTERM']) process.on(signal, () => child.kill(signal));
child.on('error', (error) => {
  console.error(`forgejo-mcp: ${error.message}`);
  process.exit(1);
});
child.on('exit', (code, signal) => process.exit(code ?? 128 + require('node:os').constants.signals[signal]));
