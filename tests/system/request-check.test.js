// The suite's own check of requests: it sees what the program sends, and it finds what a description does not have.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { createRepository, createUser, plainForge, secureForge, unique } from '../support/forge.js';
import { replyJson, serve } from '../support/http.js';
import { run } from '../support/process.js';
import { scratch } from '../support/programs.js';
import { checkRequests } from '../support/request-check.js';
import { readRequests } from '../support/request-log.js';
import { identify, withoutSpecs } from '../support/specs.js';

for (const [name, forge] of Object.entries({ plain: plainForge, secure: secureForge })) {
  test(`the ${name} forge records the program's requests, and not those of the tests`, async () => {
    const user = await createUser(forge);
    const repository = await createRepository(user);
    const title = unique('title');
    await repository.api('POST', '/issues', { title: 'Made by the test' });
    await run(['call', 'create_issue', `repo=${repository.fullName}`, `title=${title}`], { env: user.env });
    const url = `/api/v1/repos/${repository.fullName}/issues`;
    assert.deepEqual(
      readRequests(forge.requestLog).filter((each) => each.method === 'POST' && each.url === url),
      [{ method: 'POST', url, json: { title } }],
    );
  });
}

test('a stand-in records under the version that it gives', async () => {
  const version = '15.0.3+gitea-1.22.0';
  const log = path.join(scratch(), 'requests.jsonl');
  fs.writeFileSync(log, '');
  const standIn = await serve((_, response) => replyJson(response, { version }), { requestLog: log });
  await run(['call', 'get_server_info'], { env: { FORGEJO_BASE_URL: standIn.url, FORGEJO_TOKEN: 'stand-in-token' } });
  assert.deepEqual(
    readRequests(log).filter(({ url }) => url === '/api/v1/user'),
    [{ method: 'GET', url: '/api/v1/user', version }],
  );
});

test('a method, path, query name or body member that a version lacks is found', { skip: withoutSpecs }, () => {
  const [gitea, forgejo11, forgejo15] = ['1.25.5', '11.0.1+gitea-1.22.0', '15.0.0+gitea-1.22.0'].map(identify);
  const repo = '/api/v1/repos/o/r';
  for (const [forge, method, url, json, expected] of [
    [forgejo15, 'GET', `${repo}/actions/runs?page=1`, undefined, /^$/],
    [forgejo11, 'GET', `${repo}/actions/runs?page=1`, undefined, /no such route/],
    [forgejo15, 'PUT', `${repo}/issues`, undefined, /no such route/],
    [forgejo15, 'GET', `${repo}/issues?sort=oldest`, undefined, /^$/],
    [gitea, 'GET', `${repo}/issues?sort=oldest`, undefined, /query key sort is unknown/],
    [gitea, 'POST', `${repo}/pulls/1/reviews`, { comments: [{ line: 1 }] }, /body\.comments\[\]\.line is unknown/],
    [gitea, 'GET', '/o/r/actions/runs/1/jobs/0/logs', undefined, /^$/],
    [gitea, 'GET', '/o/r/no-such-page', undefined, /not listed/],
  ]) {
    assert.match(checkRequests([{ forge, method, url, json }]).problems.join(), expected, `${forge.title}, ${url}`);
  }
  assert.deepEqual(checkRequests([{ forge: identify('1.21.0'), method: 'GET', url: repo }]), {
    checked: 0,
    problems: [],
    undescribed: ['Gitea 1.21.0'],
  });
});
