import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { attach, bytesOf, PNG, zipOf } from '../support/attachments.js';
import { pagesOf, rebuild } from '../support/follow.js';
import { createRepository, createUser, isForgejo, writeFiles } from '../support/forge.js';
import { proxyTo } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { scratch } from '../support/programs.js';
import { serveFor, startAgainst } from '../support/rpc.js';

const LOG = Array.from({ length: 6000 }, (_, i) => `2027-01-01T00:00:00.0000000Z line ${i + 1}\n`).join('');
let owner, open, closed, comment, release, secret, mcp;

const urlOf = async (name, content, holder = '/issues/1', repository = open) =>
  (await attach(owner, repository, holder, name, content)).browser_download_url;
const assetsOf = (holder) => open.api('GET', `${holder}/assets`);
const session = (t, connection, options) =>
  connect({ t, config: { connections: { forge: { ...owner.connection, ...connection } } }, ...options });

before(async () => {
  owner = await createUser();
  [open, closed] = await Promise.all(
    [false, true].map((isPrivate) => createRepository(owner, { auto_init: true, private: isPrivate })),
  );
  for (const each of [open, closed]) await each.api('POST', '/issues', { title: 'A bug' });
  comment = await open.api('POST', '/issues/1/comments', { body: 'Here' });
  release = await open.api('POST', '/releases', { tag_name: 'v/1' });
  secret = await attach(owner, closed, '/issues/1', 'plan.txt', 'The plan\n');
  const env = { FORGEJO_MCP_ELEVATED: '1', FORGEJO_MCP_ELEVATED_TOKEN: await owner.newToken() };
  mcp = await connect({ env: { ...owner.env, ...env }, cwd: open.clone });
});
after(() => mcp.close());

test('text is read whole in parts, whether plain, compressed or in a zip', async () => {
  for (const args of [
    { url: await urlOf('a.log', LOG) },
    { url: await urlOf('a.log.gz', gzipSync(LOG)) },
    { url: await urlOf('a.zip', zipOf({ 'first.txt': '1', 'logs/ä b.log': LOG })), path: 'logs/ä b.log' },
  ]) {
    assert.equal(rebuild(await pagesOf(mcp, 'get_attachment', args)).toString(), LOG);
    const { header, text } = await mcp.read('get_attachment', { ...args, grep: 'z LINE 500[02]$' });
    assert.equal(header.matches, 2);
    assert.equal(text.replace(/2027\S+ line \d+\n/g, ''), '4998-4999-5000:5001-5002:5003-5004-');
  }
});

test('a slow pattern still reaches the end of a file', async () => {
  const text = `${`${'ab'.repeat(30)}\n`.repeat(6000)}abcz\n`;
  for (const url of [await urlOf('slow.log', text), await urlOf('slow.log.gz', gzipSync(text))]) {
    const { header, text: found } = await mcp.read('get_attachment', { url, grep: '^.*a.*b.*[cd][yz]$' });
    assert.equal(header.matches, 1);
    assert.match(found, /^6001:abcz$/m);
  }
});

test('matches continue through next, and keep to a range of lines', async () => {
  const url = await urlOf('b.log', LOG);
  const pages = await pagesOf(mcp, 'get_attachment', { url, grep: '0$', start_line: 11, end_line: 5000 });
  assert.ok(pages.length > 1);
  assert.deepEqual(
    pages.flatMap(({ text }) => text.match(/^\d+(?=:)/gm).map(Number)),
    Array.from({ length: 499 }, (_, i) => 20 + 10 * i),
  );
});

test("a zip's listing continues through next, and its faults are named", async () => {
  const names = Array.from({ length: 1500 }, (_, i) => `folder/file-${i}.txt`);
  const url = await urlOf(
    'many.zip',
    zipOf({ 'folder/': '', ...Object.fromEntries(names.map((name) => [name, ''])), 'a.png': PNG }),
  );
  const pages = await pagesOf(mcp, 'get_attachment', { url });
  assert.deepEqual(
    pages.flatMap(({ header }) => header.files.map((file) => file.path)),
    [...names, 'a.png'],
  );
  assert.equal((await mcp.read('get_attachment', { url, path: 'a.png' })).blocks[1].mimeType, 'image/png');
  assert.match(await mcp.fail('get_attachment', { url, path: 'none' }), /has no file "none"/);

  const whole = zipOf({ 'a.txt': 'Some text\n' });
  for (const [name, content, expected] of [
    ['cut.zip', whole.subarray(0, 50), /damaged/],
    ['huge.zip', zipOf({ 'a.txt': 'a' }, { claimedSize: 2 ** 31 }), /limit is 1 GiB/],
    ['plain.txt', 'Text', /not a zip/],
  ])
    assert.match(await mcp.fail('get_attachment', { url: await urlOf(name, content), path: 'a.txt' }), expected);
  assert.match(
    await mcp.fail('get_attachment', { url: await urlOf('cut.gz', gzipSync('A line\n').subarray(0, -6)) }),
    /damaged/,
  );
});

test('other files are called binary, and a large image is not shown', async () => {
  assert.equal((await mcp.call('get_attachment', { url: await urlOf('a.pdf', '%PDF\0\0') })).binary, true);
  const url = await urlOf('a.png', PNG);
  assert.match((await mcp.call('get_attachment', { url, max_bytes: 20 })).note, /too large to show/);
});

test('only attachments of the forge itself are read', async (t) => {
  const elsewhere = await serveFor(t);
  for (const [url, expected] of [
    [`${elsewhere.url}/attachments/${secret.uuid}`, /only from the connection's own forge/],
    [`${owner.instance.url}/api/v1/user`, /not the URL of an attachment/],
    [`/attachments/${secret.uuid}/../../api/v1/user`, /not the URL of an attachment/],
    ['/attachments/..%2Fapi%2Fv1%2Fuser', /not the URL of an attachment/],
    [`/attachments/${randomUUID()}`, /no such attachment/],
  ])
    assert.match(await mcp.fail('get_attachment', { url }), expected);
  // Gitea has no links among assets, and Forgejo 11 takes none to a loopback address.
  if (isForgejo(15)) {
    const link = await attach(owner, open, `/releases/${release.id}`, 'link', new URL(elsewhere.url));
    assert.match(await mcp.fail('get_attachment', { url: `/attachments/${link.uuid}` }), /only from the forge itself/);
    assert.match(
      await mcp.fail('get_attachment', { url: `/${open.fullName}/releases/download/v%2F1/link` }),
      /only a link/,
    );
  }
  assert.equal(elsewhere.requests.length, 0);
});

test('a redirect is not followed, on a stand-in that answers as Forgejo does for a link', async (t) => {
  const forge = await serveFor(t, (request, response) => response.writeHead(303, { location: '/api/v1/user' }).end());
  const error = await startAgainst(t, forge.url).fail('get_attachment', { url: `/attachments/${secret.uuid}` });
  assert.match(error, /only from the forge itself/);
  assert.ok(forge.requests.every((request) => request.path.startsWith('/attachments/')));
});

test("the forge's public address counts as its own when it is reached by another", async (t) => {
  const proxy = await proxyTo(owner.instance);
  t.after(proxy.close);
  const behind = await session(t, { baseUrl: proxy.url });
  assert.equal((await behind.read('get_attachment', { url: secret.browser_download_url })).text, 'The plan\n');
});

test("no form of URL reaches another repository's file past the allow-list", async (t) => {
  const { id } = await closed.api('POST', '/releases', { tag_name: 'v1' });
  await attach(owner, closed, `/releases/${id}`, 'plan.txt', 'The plan\n');
  const confined = await session(t, { repositories: [open.fullName] });
  for (const [args, expected] of [
    [{ url: secret.browser_download_url }, /Give "repo"/],
    [{ url: secret.browser_download_url, repo: open.fullName }, /not found in/],
    [{ url: secret.browser_download_url, repo: open.fullName, index: 1 }, /not attached to #1/],
    [{ url: secret.browser_download_url, repo: closed.fullName }, /outside those/],
    [{ url: `/${open.fullName}/attachments/${secret.uuid}` }, /not found in/],
    [{ url: `/${closed.fullName}/releases/download/v1/plan.txt`, repo: open.fullName }, /outside those/],
  ])
    assert.match(await confined.fail('get_attachment', args), expected);
  for (const holder of ['/issues/1', `/issues/comments/${comment.id}`, `/releases/${release.id}`]) {
    const { uuid } = await attach(owner, open, holder, 'allowed.txt', holder);
    assert.equal(
      (await confined.read('get_attachment', { url: `/attachments/${uuid}`, repo: open.fullName })).text,
      holder,
    );
  }
});

test('a private attachment counts as a private read, and a public one does not', async (t) => {
  const reader = await session(t);
  const write = { repo: open.fullName, index: 1, body: 'Seen' };
  await reader.read('get_attachment', { url: await urlOf('public.txt', 'Public\n') });
  await reader.call('create_issue_comment', write);
  await reader.read('get_attachment', { url: secret.browser_download_url });
  await reader.call('create_issue_comment', { ...write, repo: closed.fullName });
  assert.match(await reader.fail('create_issue_comment', write), /private content \(an attachment\)/);
});

test('content and files are uploaded exactly, and deleted by their URL', async () => {
  const large = randomBytes(700_000);
  writeFiles(open.clone, { 'out/large.bin': large });
  for (const [target, holder, source, expected] of [
    [{ index: 1 }, '/issues/1', { content: 'é\r\n--\r\n' }, Buffer.from('é\r\n--\r\n')],
    [
      { comment_id: comment.id },
      `/issues/comments/${comment.id}`,
      { content: PNG.toString('base64'), encoding: 'base64' },
      PNG,
    ],
    [{ release_id: release.id }, `/releases/${release.id}`, { file: path.join(open.clone, 'out/large.bin') }, large],
  ]) {
    const name = 'a "b" & ü+.txt';
    const held = await assetsOf(holder);
    const { id, url } = await mcp.call('upload_attachment', { name, ...target, ...source });
    const stored = (await assetsOf(holder)).find((asset) => asset.id === id);
    assert.deepEqual([stored.name, await bytesOf(owner, stored)], [name, expected]);
    await mcp.call('delete_attachment', { url });
    assert.equal((await assetsOf(holder)).length, held.length);
  }
  assert.match(await mcp.fail('delete_attachment', { url: secret.browser_download_url }), /not found in/);
});

test('a release takes one file of a name, also when two come at once', async () => {
  for (let round = 0; round < 20; round++) {
    const args = { release_id: release.id, name: `twin-${round}.txt`, content: 'a' };
    const results = await Promise.all([mcp.raw('upload_attachment', args), mcp.raw('upload_attachment', args)]);
    assert.equal(results.filter(({ isError }) => isError).length, 1);
  }
});

test('a file outside the checkout, in .git, or with a secret is not uploaded', async (t) => {
  const outside = scratch();
  writeFiles(outside, { 'a.txt': 'Outside\n' });
  const padding = 'x'.repeat(65_530);
  writeFiles(open.clone, {
    'own.txt': `${padding}\n${owner.token}\n`,
    'key.txt': `${padding}\nghp_${randomBytes(18).toString('hex')}\n`,
    'vendor/lib/.git/config': '',
  });
  for (const [target, link] of [
    [outside, 'away'],
    [path.join(outside, 'a.txt'), 'away.txt'],
    ['.git', 'inner'],
  ])
    fs.symlinkSync(target, path.join(open.clone, link));
  execFileSync('mkfifo', [path.join(open.clone, 'pipe')]);
  const held = await assetsOf('/issues/1');
  const upload = { index: 1, name: 'a.txt' };
  for (const [files, expected] of [
    [
      [path.join(outside, 'a.txt'), `../${path.basename(outside)}/a.txt`, 'away/a.txt', 'away.txt', 'none'],
      /has no such file/,
    ],
    [['.git/config', 'inner/config', 'vendor/lib/.git/config'], /git's own files/],
    [['pipe', 'vendor'], /not a regular file/],
    [['own.txt'], /one of this server's tokens/],
    [['key.txt'], /Line 2 of the file "key.txt" looks like a GitHub token/],
  ])
    for (const file of files) assert.match(await mcp.fail('upload_attachment', { ...upload, file }), expected, file);

  writeFiles(closed.clone, { 'notes.txt': 'Private\n' });
  const inPrivate = await session(t, {}, { cwd: closed.clone });
  assert.match(
    await inPrivate.fail('upload_attachment', { ...upload, repo: open.fullName, file: 'notes.txt' }),
    /private content/,
  );
  assert.equal((await assetsOf('/issues/1')).length, held.length);
});
