import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { writeFiles } from '../support/forge.js';
import { run } from '../support/process.js';
import { scratch } from '../support/programs.js';
import { TOKEN, WRITE, serveFor } from '../support/rpc.js';

const USUAL_FILE = '.config/forgejo-mcp/config.json';
const fileOf = (connection, rest) => JSON.stringify({ connections: { forge: connection }, ...rest }, null, 2);

/** Calls get_issue from a home folder that holds `files`. */
function readIssue({ files = {}, env, args = [] }) {
  const home = scratch();
  writeFiles(home, files);
  return run(['call', 'get_issue', 'repo=acme/app', 'index=7', ...args], { env: { HOME: home, ...env }, cwd: home });
}

async function forgeFor(t) {
  const forge = await serveFor(t);
  /** The base path and token that a set-up leads to. */
  const used = async (setUp) => {
    const { code, stderr } = await readIssue(setUp);
    assert.equal(code, 0, stderr);
    const { path: asked, headers } = forge.requests.at(-1);
    return {
      base: asked.replace('/api/v1/repos/acme/app/issues/7', ''),
      token: headers.authorization?.replace('token ', ''),
      stderr,
    };
  };
  return { ...forge, used };
}

test('a base URL may have a sub-path, slashes, /api/v1, spaces around it and capitals', async (t) => {
  const { url, used } = await forgeFor(t);
  const forms = [
    [url, ''],
    [` ${url.toUpperCase()}// `, ''],
    [`${url}/api/v1/`, ''],
    [`${url}/tools/git/`, '/tools/git'],
    [`${url}/git/api/v1`, '/git'],
  ];
  for (const [FORGEJO_BASE_URL, base] of forms)
    assert.deepEqual(await used({ env: { FORGEJO_BASE_URL } }), { base, token: undefined, stderr: '' });
});

test('every source of a token, as editors save it', async (t) => {
  const { url: baseUrl, used } = await forgeFor(t);
  const setUps = [
    { env: { FORGEJO_BASE_URL: baseUrl, FORGEJO_TOKEN: `${TOKEN}\r`, FORGEJO_TOKEN_FILE: '' } },
    { env: { FORGEJO_BASE_URL: baseUrl, FORGEJO_TOKEN_FILE: '~/token' }, files: { token: `${TOKEN}\n` } },
    { files: { [USUAL_FILE]: fileOf({ baseUrl, token: TOKEN, tokenFile: '', caFile: null }) } },
    { files: { [USUAL_FILE]: fileOf({ baseUrl, tokenEnv: 'OWN' }) }, env: { OWN: TOKEN } },
    {
      files: {
        [USUAL_FILE]: fileOf({ baseUrl, tokenFile: 'beside' }),
        '.config/forgejo-mcp/beside': `\ufeff${TOKEN}\r\n`,
      },
    },
    {
      files: {
        [USUAL_FILE]: `\ufeff// Saved on Windows\n${fileOf({ baseUrl, token: TOKEN })}\n`.replaceAll('\n', '\r\n'),
      },
    },
  ];
  for (const setUp of setUps) assert.deepEqual(await used(setUp), { base: '', token: TOKEN, stderr: '' });
});

test('the first file that is named or exists is used, and the environment’s connection beats it', async (t) => {
  const { url, used } = await forgeFor(t);
  const file = (name) => fileOf({ baseUrl: `${url}/${name}` });
  const setUp = { files: { flag: file('flag'), own: file('own'), older: file('older') }, env: {} };
  const xdg = scratch();
  writeFiles(xdg, { 'forgejo-mcp/config.json': file('xdg') });
  const steps = {
    home: () => (setUp.files['.gitea-api-mcp.json'] = file('home')),
    usual: () => (setUp.files[USUAL_FILE] = file('usual')),
    xdg: () => (setUp.env.XDG_CONFIG_HOME = xdg),
    older: () => (setUp.env.GITEA_API_MCP_CONFIG = 'older'),
    own: () => (setUp.env.FORGEJO_MCP_CONFIG = '~/own'),
    flag: () => (setUp.args = ['--config', 'flag']),
    variable: () => (setUp.env.FORGEJO_BASE_URL = `${url}/variable`),
  };
  for (const [name, step] of Object.entries(steps)) {
    step();
    assert.equal((await used(setUp)).base, `/${name}`);
  }
});

test('each connection keeps its own token, and the default is the first unless named', async (t) => {
  const { url, used } = await forgeFor(t);
  const connections = { work: { baseUrl: `${url}/work`, token: 'work-token' }, open: { baseUrl: `${url}/open` } };
  const use = async (root, args, env) =>
    Object.values(await used({ files: { [USUAL_FILE]: JSON.stringify({ connections, ...root }) }, args, env })).slice(
      0,
      2,
    );
  assert.deepEqual(await use({}), ['/work', 'work-token']);
  assert.deepEqual(await use({ defaultConnection: 'open' }, [], { FORGEJO_TOKEN: TOKEN }), ['/open', undefined]);
  assert.deepEqual(await use({}, ['connection=open'], { FORGEJO_BASE_URL: url, FORGEJO_TOKEN: TOKEN }), [
    '/open',
    undefined,
  ]);
});

test('an unknown key gets a warning with its line and the nearest known key', async (t) => {
  const { url: baseUrl, used } = await forgeFor(t);
  const { stderr } = await used({
    files: { [USUAL_FILE]: fileOf({ baseUrl, timeoutSecond: 5 }, { default_connection: 'forge' }) },
  });
  assert.match(stderr, /config\.json:5: the unknown key "timeoutSecond".*"timeoutSeconds"/);
  assert.match(stderr, /config\.json:8: the unknown key "default_connection".*"defaultConnection"/);
});

test('a misspelt restriction still restricts', async (t) => {
  const { url: baseUrl, requests } = await forgeFor(t);
  for (const misspelt of [
    { readonly: true },
    { read_only: true },
    { repos: ['other/*'] },
    { repository: 'other/app' },
  ]) {
    const { stderr } = await run(['call', 'create_issue_comment', '--args', JSON.stringify(WRITE)], {
      config: { connections: { forge: { baseUrl, token: TOKEN, ...misspelt } } },
    });
    assert.match(stderr, /unknown key .*"(readOnly|repositories)".*was refused/s);
  }
  assert.equal(requests.length, 0);
});

test('the environment’s connection keeps the restrictions of the one that it replaces', async (t) => {
  const { url: baseUrl, requests } = await forgeFor(t);
  for (const restriction of [{ readOnly: true }, { repositories: ['other/*'] }]) {
    const { stderr } = await run(['call', 'create_issue_comment', '--args', JSON.stringify(WRITE)], {
      config: { connections: { default: { baseUrl, ...restriction } } },
      env: { FORGEJO_BASE_URL: baseUrl, FORGEJO_TOKEN: TOKEN },
    });
    assert.match(stderr, /was refused/);
  }
  assert.deepEqual(requests, []);
});

test('a misspelt restriction with a bad value is an error', async () => {
  const { stderr } = await run(['tools'], {
    config: { connections: { forge: { baseUrl: 'http://forge.invalid', repos: ['app'] } } },
  });
  assert.match(stderr, /"app" must have the form owner\/repo/);
});

test('readOnly at the top of the file covers every connection', async (t) => {
  const { url: FORGEJO_BASE_URL, requests } = await forgeFor(t);
  const { stderr } = await run(['call', 'create_issue_comment', '--args', JSON.stringify(WRITE)], {
    config: { readOnly: true },
    env: { FORGEJO_BASE_URL },
  });
  assert.match(stderr, /^create_issue_comment was refused: the server runs read-only/);
  assert.equal(requests.length, 0);
});

test('a bad file stops the server with its name, line and cause, and quotes no secret', async (t) => {
  const { url: baseUrl } = await forgeFor(t);
  const good = fileOf({ baseUrl, token: TOKEN });
  const cases = [
    [good.replace(`${TOKEN}"`, `${TOKEN}",`), /:6: not valid JSON/],
    [good.replace(`"${TOKEN}"`, TOKEN), /:5: not valid JSON/],
    [good.slice(0, -1), /:7: not valid JSON: the text ends/],
    ['', /:1: not valid JSON/],
    ['[]', /:1: the file must hold a JSON object/],
    [Buffer.from(`\ufeff${good}`, 'utf16le'), /: the file is not UTF-8/],
    [good.replace('"token"', '"baseUrl"'), /:5: "baseUrl" appears twice/],
    [fileOf({ token: TOKEN }), /:3: "baseUrl" of the connection "forge" must be a URL/],
    [fileOf({ baseUrl: baseUrl.replace('http://', '') }), /:4: "baseUrl".*must be a URL such as/],
    [fileOf({ baseUrl: baseUrl.replace('//', `//ann:${TOKEN}@`) }), /:4: .*no user name, password or query/],
    [fileOf({ baseUrl, token: TOKEN, tokenEnv: 'OWN' }), /:3: .*token in more than one way/],
    [fileOf({ baseUrl, readOnly: 'perhaps' }), /:5: "readOnly" must be true or false/],
    [fileOf({ baseUrl, timeoutSeconds: 0 }), /:5: "timeoutSeconds" must be a whole number/],
    [fileOf({ baseUrl, kind: 'gogs' }), /:5: "kind" must be one of forgejo, gitea/],
    [fileOf({ baseUrl, repositories: ['app'] }), /:5: "app" must have the form owner\/repo/],
    [fileOf({ baseUrl, headers: { Authorization: TOKEN } }), /:6: the header "Authorization" is set by the program/],
    [fileOf({ baseUrl, headers: { 'X-Gate': 'a\r\nHost: b' } }), /:6: .*on one line/],
    ['{"lockdown": true,\n}', /:2: not valid JSON: a comma follows the last item/],
    ['{"repositories": ["a/b",]}', /:1: not valid JSON: a comma follows the last item/],
    [fileOf({ baseUrl }, { daemon: { readOnly: true } }), /:8: "readOnly" restricts nothing here; put it at the top/],
    [fileOf({ baseUrl }, { allowUsers: ['ann'] }), /:7: "allowUsers" restricts nothing here; put it in "oauth"/],
    [fileOf({ baseUrl, forgeReadOnly: true }), /:5: "forgeReadOnly" restricts nothing here/],
    [fileOf({ baseUrl }, { defaultConnection: 'froge' }), /:7: there is no connection named "froge".*"forge"/],
  ];
  await Promise.all(
    cases.map(async ([content, explanation]) => {
      const { code, stdout, stderr } = await readIssue({ files: { [USUAL_FILE]: content } });
      assert.match(stderr, new RegExp(`config\\.json${explanation.source}`));
      assert.deepEqual([code, stdout, stderr.includes(TOKEN)], [2, '', false]);
    }),
  );
});

test('a bad variable or a missing file stops the server, and is named', async (t) => {
  const { url } = await forgeFor(t);
  const cases = [
    [{ FORGEJO_BASE_URL: 'not a url' }, /FORGEJO_BASE_URL must be a URL/],
    [{ FORGEJO_BASE_URL: url, FORGEJO_TOKEN: TOKEN, FORGEJO_TOKEN_FILE: 'token' }, /both set/],
    [{ FORGEJO_MCP_READ_ONLY: 'perhaps' }, /FORGEJO_MCP_READ_ONLY must be 1 or 0/],
    [{ MAX_FILE_BYTES: '1MB' }, /MAX_FILE_BYTES must be a whole number from 1024/],
    [{ FORGEJO_MCP_TOOLSETS: 'isues' }, /"isues".*"issues"/],
    [{ FORGEJO_MCP_CONFIG: path.join(scratch(), 'gone.json') }, /gone\.json: No such file/],
  ];
  for (const [env, explanation] of cases) {
    const { code, stderr } = await run([], { env });
    assert.match(stderr, explanation);
    assert.equal(code, 2);
  }
});

test('an unusable token fails its own connection, which never falls back to anonymous calls', async (t) => {
  const { url: baseUrl, requests, used } = await forgeFor(t);
  const connections = {
    gone: { baseUrl, tokenFile: '~/gone' },
    unset: { baseUrl, tokenEnv: 'UNSET' },
    two: { baseUrl, tokenFile: '~/two' },
    well: { baseUrl, token: TOKEN },
  };
  const files = { [USUAL_FILE]: JSON.stringify({ connections }), two: 'first-secret\nsecond-secret\n' };
  for (const [name, explanation] of [
    ['gone', /cannot be read from .*gone: No such file/],
    ['unset', /the variable UNSET is empty/],
    ['two', /must hold the token alone/],
  ]) {
    const { code, stderr } = await readIssue({ files, args: [`connection=${name}`] });
    assert.match(stderr, explanation);
    assert.deepEqual([code, stderr.includes('-secret')], [1, false]);
  }
  assert.equal(requests.length, 0);
  assert.equal((await used({ files, args: ['connection=well'] })).token, TOKEN);
});
