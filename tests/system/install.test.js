// What `make install` puts beside the program.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { run } from '../support/process.js';
import { program, root } from '../support/programs.js';

test('the man page has every command and option', async () => {
  const page = fs.readFileSync(path.join(root, 'packaging/forgejo-mcp.1'), 'utf8').replaceAll('\\-', '-');
  const words = (await run(['--help'])).stdout.match(/(?<=^ +)(--[a-z-]+|[a-z]+)/gm);
  assert.ok(words.length > 20);
  assert.deepEqual(
    words.filter((word) => !page.includes(word)),
    [],
  );
});

test('bash completes commands, options, tools, arguments and clients', () => {
  const script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _forgejo_mcp; echo "${COMPREPLY[*]}"';
  const complete = (...words) =>
    execFileSync('bash', ['-c', script, path.join(root, 'packaging/completions/forgejo-mcp.bash'), program, ...words], {
      encoding: 'utf8',
    }).trim();
  assert.equal(complete('se'), 'serve setup');
  assert.equal(complete('serve', '--li'), '--listen');
  assert.equal(complete('call', 'get_iss'), 'get_issue get_issue_context');
  assert.equal(complete('call', 'get_issue', 'ind'), 'index=');
  assert.equal(complete('setup', 'cu'), 'cursor');
  assert.equal(complete('token', 'r'), 'revoke');
  assert.equal(complete('tools', '--toolsets', 'wi'), 'wiki');
  assert.equal(complete('--log-level', 'd'), 'debug');
  assert.equal(complete('--config', ''), '');
});

test('the program is position independent, with read-only relocations and a stack protector', () => {
  const elf = execFileSync('readelf', ['-W', '--dynamic', '--program-headers', '--dyn-syms', program], {
    encoding: 'utf8',
    maxBuffer: 1 << 26,
  });
  for (const mark of [/Flags: NOW PIE/, /GNU_RELRO/, /GNU_STACK.* RW /, /__stack_chk_fail/]) assert.match(elf, mark);
});
