// The commands of the README and the first pages of the manual run as written, and every link leads somewhere.
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { createRepository, createUser } from '../support/forge.js';
import { freePort } from '../support/http.js';
import { program, root, scratch } from '../support/programs.js';
import { rows } from '../support/rows.js';

const MAX_WORDS = 14000;

const pages = [
  'README.md',
  'CHANGELOG.md',
  ...fs
    .readdirSync(path.join(root, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const read = (page) => fs.readFileSync(path.join(root, page), 'utf8');
const blocks = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, 'gm'))].map((match) => match[1]);

/** A new user's shell, in which the manual's forge and repository are real ones, and `login` is given a token. */
async function newShell() {
  const user = await createUser();
  const repository = await createRepository(user, { files: { 'README.md': '# App\n' } });
  const [home, port] = [scratch(), await freePort()];
  fs.mkdirSync(path.join(home, 'bin'));
  const env = {
    ...process.env,
    HOME: home,
    XDG_CONFIG_HOME: '',
    XDG_STATE_HOME: '',
    PORT: port,
    PATH: `${home}/bin:${process.env.PATH}`,
  };
  const run = async (script) => {
    const real = script
      .replace(/^(forgejo-mcp login .*?)( +#.*)?$/m, `echo ${user.token} | $1`)
      .replaceAll('https://codeberg.org', user.instance.url)
      .replaceAll('acme/app', repository.fullName)
      .replaceAll(':9473', `:${port}`)
      .replace(/^sudo (.*)\/usr\/local\/bin/m, '$1bin')
      // These build and test the project, which is what is running now, so they are only looked up.
      .replace(/^make (\S+)/gm, `grep -rq '^$1:' '${root}/mk'`);
    return (await promisify(execFile)('bash', ['-e', '-c', real], { cwd: home, env })).stdout;
  };
  return { run, home, repository };
}

test("the README's commands work, and its example gives the answer that it shows", async () => {
  const { run, home, repository } = await newShell();
  execFileSync('tar', [
    '-czf',
    path.join(home, 'forgejo-mcp-0.0.0-linux-x86_64.tar.gz'),
    '-C',
    path.dirname(program),
    'forgejo-mcp',
  ]);
  for (const script of blocks('README.md', 'sh')) await run(script);
  await repository.api('POST', '/labels', { name: 'bug', color: '#ee0701' });
  await repository.api('POST', '/issues', { title: 'Stalls on start' });
  const [example] = blocks('README.md', 'console');
  const [command, answer] = example.trim().split('\n');
  assert.equal((await run(command.replace('$ ', ''))).trim(), answer);
});

test('getting started leads to a working call, and on to a daemon', async () => {
  const { run, home, repository } = await newShell();
  fs.symlinkSync(program, path.join(home, 'bin/forgejo-mcp'));
  const output = await run(blocks('docs/getting-started.md', 'sh').join(''));
  assert.match(output, /signed in as[^]*# App[^]*mcp/);
  assert.equal((await repository.api('GET', '/issues'))[0].title, 'Try forgejo-mcp');
  const daemon = `trap 'kill $!' EXIT\n${blocks('docs/deployment.md', 'sh')[0]}`;
  assert.match(await run(daemon), /"result".*flavour/);
});

test('every link leads to a file, and to a heading in it', () => {
  const anchors = (file) =>
    [...fs.readFileSync(file, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = pages.flatMap((page) =>
    [
      ...read(page)
        .replace(/```[^]*?```|`[^`\n]*`/g, '')
        .matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g),
    ]
      .filter(([, target, anchor]) => {
        const file = target ? path.resolve(root, path.dirname(page), target) : path.join(root, page);
        return !fs.existsSync(file) || (anchor && !anchors(file).includes(anchor));
      })
      .map(([link]) => `${page} ${link}`),
  );
  assert.deepEqual(broken, []);
});

test('the README links to every page of the manual', () => {
  assert.deepEqual(
    pages.slice(1).filter((page) => !read('README.md').includes(`(${page})`)),
    [],
  );
});

test('every example call names a tool, and arguments that it has', () => {
  const calls = pages.flatMap((page) => [...read(page).matchAll(/^(?:\$ )?forgejo-mcp call (\w+)(.*)/gm)]);
  assert.ok(calls.length > 5);
  for (const [line, name, rest] of calls) {
    const properties = rows.find((row) => row.name === name)?.inputSchema.properties;
    const keys = [...rest.replace(/'[^']*'|"[^"]*"/g, '').matchAll(/ (\w+)=/g)].map(([, key]) => key);
    assert.ok(properties && keys.every((key) => key in properties), line);
  }
});

test(`the prose has at most ${MAX_WORDS} words`, () => {
  const prose = pages.map((page) => read(page).split(/^<!-- Generated/m)[0]).join('\n');
  const count = prose.split(/\s+/).filter((word) => /\w/.test(word)).length;
  assert.ok(count <= MAX_WORDS, `${count} words`);
});
