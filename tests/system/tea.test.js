// No configuration but a login made by the real tea, in a clone from real Gitea.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { test } from 'node:test';
import { realProgram, script } from '../support/checkout.js';
import { createRepository, createUser, git, writeFiles } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { run } from '../support/process.js';
import { eventually, scratch } from '../support/programs.js';
import { renewingForge } from '../support/renewing-forge.js';

test("get_issue needs only an index, and pr_build_wait finds the branch's pull request", async (t) => {
  const tea = realProgram(t, 'tea');
  if (!tea) return;
  const user = await createUser();
  const repository = await createRepository(user, { private: true });
  repository.commit({ a: '1\n' });
  const head = repository.commit({ a: '2\n' }, { branch: 'topic' });
  repository.push();
  await repository.api('POST', '/issues', { title: 'Private matter' });
  await eventually(
    async () =>
      (await repository.api.raw('POST', '/pulls', { title: 'Two', head: 'topic', base: 'main' })).status === 201,
  );
  await repository.api('POST', `/statuses/${head}`, { state: 'failure', context: 'lint' });

  const [HOME, cwd] = [scratch(), scratch()];
  execFileSync(tea, ['login', 'add', '--name', 'mine', '--url', user.instance.url], {
    cwd: HOME,
    env: { HOME, PATH: process.env.PATH, GITEA_SERVER_TOKEN: user.token },
    stdio: 'pipe',
  });
  git(
    cwd,
    '-c',
    `http.extraHeader=Authorization: token ${user.token}`,
    'clone',
    '-q',
    '-b',
    'main',
    `${user.instance.url}/${repository.fullName}.git`,
    '.',
  );
  const mcp = await connect({ t, cwd, env: { HOME } });
  assert.equal((await mcp.call('get_issue', { index: 1 })).title, 'Private matter');

  const found = async (...switchTo) => {
    git(cwd, 'switch', '-q', ...switchTo);
    const { isError, content } = await mcp.raw('pr_build_wait');
    return isError ? content[0].text : JSON.parse(content[0].text);
  };
  assert.equal((await found('-c', 'my-name-for-it', 'origin/topic')).index, 2);
  const { index, sha, conclusion } = await found('topic');
  assert.deepEqual([index, sha, conclusion], [2, head, 'failure']);
  assert.match(await found('-c', 'stacked', 'origin/topic'), /"stacked"/);
  assert.match(await found('-c', 'fresh', 'origin/main'), /"fresh"/);
  assert.match(await found('--detach'), /on no branch/);
  assert.match(await mcp.fail('pr_build_wait', { repo: 'another' }), /not running in a checkout of this repository/);
});

test('the real tea renews a browser login that has expired, at first use and again after a 401', async (t) => {
  const tea = realProgram(t, 'tea');
  if (!tea) return;
  const forge = await renewingForge();
  const HOME = scratch();
  writeFiles(HOME, {
    '.config/tea/config.yml': `logins:
  - {name: mine, url: "${forge.url}", user: me, token: expired, refresh_token: refresh-0, token_expiry: 1000}\n`,
  });
  const mcp = await connect({ t, env: { HOME, PATH: path.dirname(tea) } });
  const user = async () => (await mcp.call('get_server_info')).connections[0].user;
  assert.equal(await user(), 'me');
  forge.expire();
  assert.equal(await user(), 'me');
  assert.equal(forge.renewals(), 2);
});

test("a login in tea's credential store is asked of a stand-in for tea, and its absence is an error", async () => {
  const user = await createUser();
  const [HOME, PATH] = [scratch(), scratch()];
  writeFiles(HOME, {
    '.config/tea/config.yml': `logins:\n  - {name: mine, url: "${user.instance.url}", auth_method: oauth}\n`,
  });
  const connection = async () =>
    JSON.parse((await run(['call', 'get_server_info'], { env: { HOME, PATH } })).stdout).connections[0];
  assert.match((await connection()).error, /tea could not be started.*forgejo-mcp login/);
  const answer = (host) => script(path.join(PATH, 'tea'), `echo host=${host}; echo password=${user.token}`);
  answer('another.example.test');
  assert.match((await connection()).error, /tea is not logged in/);
  answer(new URL(user.instance.url).host);
  assert.equal((await connection()).user, user.name);
});
