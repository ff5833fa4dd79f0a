// The real gh and glab supply tokens from their own configuration, to stand-ins on loopback.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { createAuthority } from '../support/certificates.js';
import { checkout, realProgram } from '../support/checkout.js';
import { replyJson, serve } from '../support/http.js';
import { logIn } from '../support/logins.js';
import { connect } from '../support/mcp.js';
import { onPath, scratch } from '../support/programs.js';
import { renewingForge } from '../support/renewing-forge.js';

const PROGRAMS = { gh: { kind: 'github', api: '/api/v3' }, glab: { kind: 'gitlab', api: '/api/v4' } };

for (const [name, { kind, api }] of Object.entries(PROGRAMS)) {
  test(`${name}'s token is asked for when needed, and again after a 401`, async (t) => {
    const real = realProgram(t, name);
    if (!real) return;
    let valid = 'first-token';
    const forge = await serve(({ headers }, response) =>
      headers.authorization === `Bearer ${valid}`
        ? replyJson(response, { login: 'me', username: 'me' })
        : replyJson(response, { message: `Bad credentials: ${headers.authorization}` }, 401),
    );
    const host = `127.0.0.1:${forge.port}`;
    const [bin, home] = [scratch(), scratch()];
    fs.symlinkSync(onPath('git'), path.join(bin, 'git'));
    const env = { PATH: bin, XDG_CONFIG_HOME: home, GH_TOKEN: 'for-github-com', GITLAB_TOKEN: 'for-gitlab-com' };
    const mcp = await connect({
      t,
      cwd: checkout({ remotes: { origin: `${forge.url}/o/r.git` } }),
      env,
      config: { hosts: { [host]: kind } },
    });
    const ask = async () => {
      const [connection] = (await mcp.call('get_server_info')).connections;
      return [
        connection.user ?? connection.error,
        ...forge.requests.splice(0).map((request) => `${request.path} ${request.headers.authorization}`),
      ].join('\n');
    };
    const lists = async (tool) => (await mcp.client.listTools()).tools.some((each) => each.name === tool);

    assert.match(await ask(), new RegExp(`there is no token for .*${name} could not be started.*try again\\.$`));
    assert.deepEqual([await lists('build_status'), await lists('git_status')], [false, true]);
    assert.match(await mcp.fail('build_status'), new RegExp(`${name} auth login`));
    assert.equal((await mcp.call('git_status')).clean, true);
    fs.symlinkSync(real, path.join(bin, name));
    logIn(name, home, 'elsewhere.invalid', 'for-another-host');
    assert.match(
      await ask(),
      new RegExp(`${name} is not logged in\\); run \`${name} auth login --hostname ${host}\`, then try again\\.$`),
    );
    assert.equal(await lists('build_status'), false);

    logIn(name, home, host, 'first-token');
    assert.equal(await lists('build_status'), true);
    assert.equal(await ask(), `me\n${api}/user Bearer first-token`);
    logIn(name, home, host, 'second-token');
    assert.equal(await ask(), `me\n${api}/user Bearer first-token`);
    valid = 'second-token';
    assert.equal(await ask(), `me\n${api}/user Bearer first-token\n${api}/user Bearer second-token`);
    valid = 'revoked';
    const [error, ...requests] = (await ask()).split('\n');
    assert.match(error, /401.*\[redacted\]/);
    assert.equal(requests.length, 1);
    logIn(name, home, 'elsewhere.invalid', 'for-another-host');
    assert.equal(await lists('build_status'), false);
  });
}

test('the real glab renews a browser login that has expired, at first use and again after a 401', async (t) => {
  const glab = realProgram(t, 'glab');
  if (!glab) return;
  // glab always renews over HTTPS.
  const authority = createAuthority();
  const forge = await renewingForge({ tls: authority.issue() });
  const home = scratch();
  logIn('glab', home, `127.0.0.1:${forge.port}`, 'expired');
  fs.appendFileSync(
    path.join(home, 'glab-cli/config.yml'),
    `    client_id: tests
    is_oauth2: "true"
    oauth2_refresh_token: refresh-0
    oauth2_expiry_date: 01 Jan 20 00:00 UTC\n`,
  );
  const mcp = await connect({
    t,
    env: { PATH: path.dirname(glab), XDG_CONFIG_HOME: home, SSL_CERT_FILE: authority.caFile },
    config: { connections: { lab: { baseUrl: forge.url, kind: 'gitlab' } } },
  });
  const user = async () => (await mcp.call('get_server_info')).connections[0].user;
  assert.equal(await user(), 'me');
  forge.expire();
  assert.equal(await user(), 'me');
  assert.equal(forge.renewals(), 2);
});
