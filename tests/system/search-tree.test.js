import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { createUser } from '../support/forge.js';
import { proxyTo } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { pushSourceTree } from '../support/source-tree.js';

// The arguments, and git's where they are not plain from those.
const SEARCHES = [
  [{ query: 'createRequire' }],
  [{ query: 'a.length - 1]' }],
  [{ query: '→' }],
  [{ query: 'Sindre SORHUS', ignore_case: true }],
  [{ query: 'no such text anywhere' }],
  [{ query: '^export class [A-Z][a-z]+Error ', regex: true }, ['-E']],
  [{ query: '(FIXME|XXX):.*[a-z]$', regex: true }, ['-E']],
  [{ query: 'sha(256|512)[^a-z]*hex', regex: true, ignore_case: true }, ['-E']],
  [{ query: '^.{1,3}$', regex: true, paths: ['acorn/*.md'] }, ['-E'], [':(glob)acorn/*.md']],
  [
    { query: 'Deprecated', paths: ['*.{md,json}', '!eslint/'] },
    ['-F'],
    ['*.md', '*.json', ':(exclude,glob)**/eslint/**'],
  ],
];

function gitGrep(folder, { query, ignore_case: ignoreCase }, flags = ['-F'], pathspecs = []) {
  const args = [
    'grep',
    '-I',
    '-n',
    '-z',
    ...flags,
    ...(ignoreCase ? ['-i'] : []),
    '-e',
    query,
    'main',
    '--',
    ...pathspecs,
  ];
  let output = '';
  try {
    output = execFileSync('git', args, {
      cwd: folder,
      env: { PATH: process.env.PATH },
      encoding: 'utf8',
      maxBuffer: 1 << 30,
    });
  } catch (error) {
    assert.equal(error.status, 1, error.stderr);
  }
  return output
    .split('\n')
    .slice(0, -1)
    .map((row) => {
      const [file, line, ...text] = row.split('\0');
      return { path: file.slice('main:'.length), line: Number(line), text: text.join('\0') };
    });
}

test('search_code finds what git grep finds in a real source tree, with one download', async (t) => {
  const user = await createUser();
  const repository = await pushSourceTree(user);
  const proxy = await proxyTo(user.instance);
  const mcp = await connect({
    t,
    env: { ...user.env, FORGEJO_BASE_URL: proxy.url },
    defaults: { repo: repository.fullName },
  });
  const { files_searched: files } = await mcp.call('search_code', { query: 'first' });
  assert.ok(files > 3000, `only ${files} files`);
  for (const [args, ...forGit] of SEARCHES) {
    const expected = gitGrep(repository.clone, args, ...forGit);
    const rows = await mcp.all('search_code', { ...args, limit: 1000 });
    t.diagnostic(`${args.query}: ${rows.length} lines in ${files} files`);
    assert.equal(expected.length === 0, args.query.startsWith('no such'), args.query);
    assert.deepEqual(
      rows.map(({ path, line }) => `${path}:${line}`),
      expected.map(({ path, line }) => `${path}:${line}`),
      args.query,
    );
    rows.forEach((row, i) =>
      assert.ok(
        row.clipped ? expected[i].text.includes(row.text) : expected[i].text === row.text,
        `${row.path}:${row.line}`,
      ),
    );
  }
  assert.equal(proxy.requests.filter((request) => request.path.includes('/archive/')).length, 1);
});
