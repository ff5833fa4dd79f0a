import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { createUser, secureForge } from '../support/forge.js';
import { freePort } from '../support/http.js';
import { run } from '../support/process.js';

let user;
before(async () => (user = await createUser(secureForge)));
const doctor = (connection, env) =>
  run(['doctor'], { config: { connections: { work: { ...user.connection, ...connection } } }, env });

test('a sound connection passes, with both of its tokens', async () => {
  const { code, stdout } = await doctor(
    { elevatedToken: await user.newToken(['write:repository']) },
    { FORGEJO_MCP_ELEVATED: '1' },
  );
  assert.equal(code, 0, stdout);
  assert.match(
    stdout,
    new RegExp(`${secureForge.kind} ${secureForge.version}\\S* answers, with a trusted certificate`),
  );
  assert.match(stdout, new RegExp(`signed in as ${user.name}`));
  assert.match(stdout, /the token has write:repository, write:issue/);
  assert.match(stdout, /the elevated token has write:repository\n.*tier: elevated/);
  assert.match(stdout, /would also need write:user\n.*would also need write:organization/);
  assert.deepEqual(await user.api('GET', '/user/repos'), []);
  assert.doesNotMatch(stdout, /warn|FAIL/);
});

test('an elevated token in the environment is said to need FORGEJO_BASE_URL', async () => {
  const { stdout } = await doctor({}, { FORGEJO_MCP_ELEVATED: '1', FORGEJO_MCP_ELEVATED_TOKEN: 'second-token' });
  assert.match(stdout, /warn.*no elevated token.*"elevatedTokenFile".*only with FORGEJO_BASE_URL/);
});

test('missing scopes are named', async () => {
  const { code, stdout } = await doctor({ token: await user.newToken(['read:repository']) });
  assert.equal(code, 1);
  assert.match(stdout, /FAIL.*lacks the scope read:issue.*user\/settings\/applications/);
  assert.match(stdout, /warn.*lacks the scope write:repository/);
  assert.match(stdout, /warn.*lacks the scope write:issue/);
  assert.match(stdout, /the token has read:repository\n/);
});

test('each kind of failure says how to mend it', async () => {
  const cases = [
    [{ token: 'not-a-real-token' }, /HTTP 401.*configure a new one/],
    [{ caFile: undefined }, /certificate is not trusted.*caFile/],
    [{ baseUrl: `http://127.0.0.1:${await freePort()}` }, /connection refused.*Check the base URL/],
    [{ baseUrl: `${secureForge.url}/wrong/path` }, /Check the base URL/],
    [{ token: undefined, tokenFile: 'missing.txt' }, /token cannot be read from .*missing\.txt/],
  ];
  for (const [connection, expected] of cases) {
    const { code, stdout } = await doctor(connection);
    assert.equal(code, 1);
    assert.match(stdout, expected);
  }
  const unconfigured = await run(['doctor']);
  assert.equal(unconfigured.code, 1);
  assert.match(unconfigured.stdout, /FORGEJO_BASE_URL/);
});
