// Where the tests and the demo get Forgejo from, with a stand-in for its download site.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { test } from 'node:test';
import { findForgejos } from '../support/forge-programs.js';
import { serve } from '../support/http.js';
import { scratch } from '../support/programs.js';

const PROGRAM = 'the bytes of a release';
const CHECKSUM = `${createHash('sha256').update(PROGRAM).digest('hex')}  forgejo\n`;

async function downloadSite(handler) {
  const site = await serve(handler);
  const folder = scratch();
  return { site, folder, find: (env = {}) => findForgejos({ env, folder, release: `${site.url}/forgejo` }) };
}
const offering = (program) => (request, response) =>
  response.end(request.path.endsWith('.sha256') ? CHECKSUM : program);

test('the release is downloaded once, and can be run', async () => {
  const { site, find } = await downloadSite(offering(PROGRAM));
  const { binaries } = await find();
  assert.equal(fs.readFileSync(binaries[0], 'utf8'), PROGRAM);
  fs.accessSync(binaries[0], fs.constants.X_OK);
  assert.deepEqual([await find(), site.requests.length], [{ binaries }, 2]);
});

test('a release that does not match its checksum is an error, and is not kept', async () => {
  const { folder, find } = await downloadSite(offering('other bytes'));
  await assert.rejects(find(), /does not match its published checksum/);
  assert.deepEqual(fs.readdirSync(folder), []);
});

test('a site that refuses, hangs up or is silent gives a reason to skip', async () => {
  const cases = [
    [(_, response) => response.writeHead(403).end(), /could not be downloaded \(HTTP 403\)/],
    [(_, response) => response.destroy(), /could not be downloaded/],
    [() => {}, /could not be downloaded .*timeout/],
  ];
  for (const [handler, reason] of cases) {
    const { site, find } = await downloadSite(handler);
    const { binaries, whyNone } = await find();
    site.close();
    assert.deepEqual(binaries, []);
    assert.match(whyNone, reason);
  }
});

test('nothing is downloaded in CI, or when FORGEJO_BIN is set', async () => {
  const { site, find } = await downloadSite(offering(PROGRAM));
  assert.match((await find({ CI: 'true' })).whyNone, /CI does not download/);
  assert.match((await find({ FORGEJO_BIN: '' })).whyNone, /is empty/);
  const binaries = [process.execPath, '/bin/sh'];
  assert.deepEqual(await find({ CI: 'true', FORGEJO_BIN: binaries.join(':') }), { binaries });
  await assert.rejects(find({ FORGEJO_BIN: '/no/such/forgejo' }), /does not exist/);
  assert.deepEqual(site.requests, []);
});
