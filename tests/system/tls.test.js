import assert from 'node:assert/strict';
import { constants } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';
import { connect } from 'node:tls';
import { createAuthority } from '../support/certificates.js';
import { startDaemon } from '../support/daemon.js';
import { replyJson } from '../support/http.js';
import { scratch } from '../support/programs.js';
import { ISSUE, READ, replyIssue, serveFor, startAgainst } from '../support/rpc.js';

const VERSIONS = ['TLSv1.2', 'TLSv1.3'];
const { caFile, issue } = createAuthority();
const stranger = createAuthority('Another authority');
const leaves = { rsa: issue({ type: 'rsa' }), ecdsa: issue() };

/** A forge that notes each request's TLS facts while its socket is still open. */
async function serveTls(t, tls, { handler = replyIssue, host } = {}) {
  const seen = [];
  const note = (request, response) => {
    const { socket } = request;
    seen.push({
      version: socket.getProtocol(),
      resumed: socket.isSessionReused(),
      name: socket.servername,
      client: socket.getPeerCertificate().subject?.CN,
    });
    return handler(request, response);
  };
  return { ...(await serveFor(t, note, { tls: { ...leaves.ecdsa, ...tls }, host })), seen };
}

const only = (version) => ({ minVersion: version, maxVersion: version });
const replyAndClose = (request, response) => replyIssue(request, response.setHeader('connection', 'close'));
const redirectTo =
  ({ url }) =>
  (request, response) =>
    response.writeHead(302, { location: url + request.url }).end();

for (const version of VERSIONS) {
  for (const [type, leaf] of Object.entries(leaves)) {
    test(`${version} with an ${type} certificate reads and writes`, async (t) => {
      const forge = await serveTls(t, { ...leaf, ...only(version) });
      const rpc = startAgainst(t, forge.url, { caFile });
      await rpc.read();
      await rpc.write();
      assert.deepEqual(
        forge.seen.map((each) => each.version),
        [version, version],
      );
    });
  }

  for (const [kind, secureOptions] of [
    ['tickets', 0],
    ...(version === 'TLSv1.2' ? [['no tickets', constants.SSL_OP_NO_TICKET]] : []),
  ]) {
    test(`${version} with ${kind}: later connections ${secureOptions ? 'still work' : 'resume the session'}`, async (t) => {
      const forge = await serveTls(t, { ...only(version), secureOptions }, { handler: replyAndClose });
      const rpc = startAgainst(t, forge.url, { caFile });
      for (let i = 0; i < 3; i++) await rpc.read();
      assert.deepEqual(
        forge.seen.map((each) => each.resumed),
        [false, !secureOptions, !secureOptions],
      );
    });
  }

  test(`${version}: a ticket that the server has forgotten costs only a full handshake`, async (t) => {
    const forge = await serveTls(t, only(version), { handler: replyAndClose });
    const rpc = startAgainst(t, forge.url, { caFile });
    await rpc.read();
    forge.server.setTicketKeys(Buffer.alloc(48, 1));
    await rpc.write();
    assert.deepEqual(
      forge.seen.map((each) => each.resumed),
      [false, false],
    );
  });

  const bad = [
    ['untrusted', stranger.issue(), /Certificate error.*is not trusted.*caFile/],
    ['expired', issue({ until: '20210101000000Z' }), /Certificate error.*has expired/],
    ['not yet valid', issue({ from: '20980101000000Z' }), /Certificate error.*not valid yet/],
    ['wrong-name', issue({ names: 'DNS:other.test,IP:127.0.0.2' }), /Certificate error.*another host name/],
  ];
  for (const [kind, leaf, explanation] of bad) {
    test(`${version}: a certificate that is ${kind} is explained, gets no request, and passes only with insecure`, async (t) => {
      const forge = await serveTls(t, { ...leaf, ...only(version) });
      const rpc = startAgainst(t, forge.url, { caFile });
      assert.match(await rpc.failRead(), explanation);
      assert.match(await rpc.failWrite(), /Nothing was changed/);
      assert.equal(forge.requests.length, 0);
      await startAgainst(t, forge.url, { insecure: true }).read();
    });
  }

  test(`${version}: client certificates`, async (t) => {
    const forge = await serveTls(t, { ...only(version), requestCert: true, ca: fs.readFileSync(caFile) });
    for (const { certFile, keyFile } of Object.values(leaves))
      await startAgainst(t, forge.url, { caFile, clientCertFile: certFile, clientKeyFile: keyFile }).read();
    assert.deepEqual(
      forge.seen.map((each) => each.client),
      ['leaf-0', 'leaf-1'],
    );
    assert.match(await startAgainst(t, forge.url, { caFile }).failRead(), /client certificate/);
  });

  test(`${version}: large bodies cross many records in both directions`, async (t) => {
    const body = 'é0123456789'.repeat(100_000);
    const forge = await serveTls(t, only(version), {
      handler: (request, response) => replyJson(response, { ignored: body, ...ISSUE }),
    });
    assert.equal(
      (await startAgainst(t, forge.url, { caFile }).call('create_issue_comment', { ...READ, body })).id,
      ISSUE.id,
    );
    assert.equal(forge.requests[0].json.body, body);
  });
}

// Mbed TLS offers RSA-PSS for the sake of TLS 1.3, and rejects it from a TLS 1.2 server.
for (const [whose, honorCipherOrder, connections] of [
  ['the client’s', false, 2],
  ['its own', true, 3],
]) {
  test(`a TLS 1.2 server that likes RSA-PSS, choosing in ${whose} order`, async (t) => {
    const tls = {
      ...leaves.rsa,
      ...only('TLSv1.2'),
      honorCipherOrder,
      sigalgs: 'rsa_pss_rsae_sha256:rsa_pkcs1_sha256',
    };
    const forge = await serveTls(t, tls, { handler: replyAndClose });
    let count = 0;
    forge.server.on('connection', () => count++);
    const rpc = startAgainst(t, forge.url, { caFile });
    await rpc.write();
    await rpc.read();
    assert.equal(forge.requests.length, 2);
    assert.ok(
      count <= connections,
      `${count} connections: the cap at TLS 1.2 is needed once at most, and is remembered`,
    );
  });
}

test('a TLS 1.2 server that signs only with RSA-PSS is explained', async (t) => {
  const forge = await serveTls(t, { ...leaves.rsa, ...only('TLSv1.2'), sigalgs: 'rsa_pss_rsae_sha256' });
  assert.match(await startAgainst(t, forge.url, { caFile }).failRead(), /signs only with RSA-PSS.*TLS 1\.3/);
});

test('a server with only TLS 1.1 is explained', async (t) => {
  const forge = await serveTls(t, { ...only('TLSv1.1'), ciphers: 'DEFAULT:@SECLEVEL=0' });
  assert.match(await startAgainst(t, forge.url, { caFile }).failRead(), /neither TLS 1\.2 nor TLS 1\.3/);
});

const WEAK_CIPHERS = 'ALL:!TLSv1.3:!AESGCM:!CHACHA20:@SECLEVEL=0';

test('only ciphers with authenticated encryption and forward secrecy are offered', async (t) => {
  const offering = (ciphers) => serveTls(t, { ...leaves.rsa, ...only('TLSv1.2'), ciphers });
  for (const ciphers of [WEAK_CIPHERS, 'AES128-GCM-SHA256:AES256-GCM-SHA384'])
    assert.match(
      await startAgainst(t, (await offering(ciphers)).url, { caFile }).failRead(),
      /no kind of key or cipher in common/,
    );
  for (const cipher of ['CHACHA20-POLY1305', 'AES128-GCM-SHA256', 'AES256-GCM-SHA384'])
    await startAgainst(t, (await offering(`ECDHE-RSA-${cipher}`)).url, { caFile }).read();
});

test('the daemon accepts no weaker cipher either', async (t) => {
  const { port } = await startDaemon({
    t,
    daemon: { tlsCertFile: leaves.rsa.certFile, tlsKeyFile: leaves.rsa.keyFile },
  });
  const shakeHands = async (ciphers) => {
    const socket = connect({ host: '127.0.0.1', port, ca: fs.readFileSync(caFile), ciphers, ...only('TLSv1.2') });
    await once(socket, 'secureConnect').finally(() => socket.destroy());
  };
  await shakeHands('ECDHE-RSA-AES128-GCM-SHA256');
  for (const ciphers of [WEAK_CIPHERS, 'AES128-GCM-SHA256'])
    await assert.rejects(shakeHands(ciphers), /alert handshake failure/);
});

test('each elliptic curve works', async (t) => {
  for (const ecdhCurve of ['X25519', 'P-256', 'P-384', 'P-521'])
    await startAgainst(t, (await serveTls(t, { ecdhCurve })).url, { caFile }).read();
});

test('a name is sent and checked, and an IPv6 address is checked', async (t) => {
  const named = await serveTls(t, issue({ names: 'DNS:localhost' }));
  await startAgainst(t, `https://LocalHost.:${named.port}`, { caFile }).read();
  assert.equal(named.seen[0].name, 'localhost');
  assert.match(await startAgainst(t, named.url, { caFile }).failRead(), /another host name/);
  const v6 = await serveTls(t, {}, { host: '::1' }).catch(() => t.diagnostic('no IPv6 on loopback'));
  if (v6) await startAgainst(t, v6.url, { caFile }).read();
  assert.ok(!v6?.seen[0].name, 'an address is not sent as a name');
});

test('SSL_CERT_FILE gives the roots, and caFile replaces them', async (t) => {
  const { url } = await serveTls(t, {});
  const env = { SSL_CERT_FILE: caFile };
  await startAgainst(t, url, {}, { env }).read();
  assert.match(await startAgainst(t, url, { caFile: stranger.caFile }, { env }).failRead(), /not trusted/);
  assert.match(await startAgainst(t, url, {}, { env: { SSL_CERT_FILE: stranger.caFile } }).failRead(), /not trusted/);
});

test('certificate and key files are read on first use, and a bad one is named', async (t) => {
  const { url } = await serveTls(t, {});
  const [missing, junk, both] = ['missing.pem', 'junk.pem', 'both.pem'].map((name) => path.join(scratch(), name));
  fs.writeFileSync(junk, 'not a certificate');
  fs.writeFileSync(both, `${leaves.ecdsa.cert}${leaves.ecdsa.key}`.replaceAll('\n', '\r\n'));
  const failure = (connection) => startAgainst(t, url, { caFile, ...connection }).failRead();
  assert.match(await failure({ caFile: missing }), /missing\.pem cannot be read/);
  assert.match(await failure({ caFile: junk }), /junk\.pem holds no usable certificate/);
  assert.match(
    await failure({ clientCertFile: leaves.ecdsa.certFile, clientKeyFile: junk }),
    /junk\.pem cannot be read as an unencrypted private key/,
  );
  assert.match(
    await failure({ clientCertFile: leaves.ecdsa.certFile, clientKeyFile: issue().keyFile }),
    /does not belong to the certificate/,
  );
  await startAgainst(t, url, { caFile, clientCertFile: both }).read();
});

test('insecure and the client certificate stop at the connection’s own origin', async (t) => {
  const options = { env: { SSL_CERT_FILE: caFile } };
  const untrusted = await serveTls(t, stranger.issue());
  const first = await serveTls(t, {}, { handler: redirectTo(untrusted) });
  assert.match(await startAgainst(t, first.url, { insecure: true }, options).failRead(), /not trusted/);
  const curious = await serveTls(t, { requestCert: true, rejectUnauthorized: false });
  const second = await serveTls(t, {}, { handler: redirectTo(curious) });
  await startAgainst(
    t,
    second.url,
    { clientCertFile: leaves.rsa.certFile, clientKeyFile: leaves.rsa.keyFile },
    options,
  ).read();
  assert.equal(curious.seen[0].client, undefined);
});

test('a redirect from HTTPS to HTTP is refused', async (t) => {
  const plain = await serveFor(t);
  const forge = await serveTls(t, {}, { handler: redirectTo(plain) });
  assert.match(await startAgainst(t, forge.url, { caFile }).failRead(), /would leave HTTPS/);
  assert.equal(plain.requests.length, 0);
});

test('the wrong scheme for a port is explained', async (t) => {
  const plain = await serveFor(t);
  assert.match(
    await startAgainst(t, `https://127.0.0.1:${plain.port}`, { caFile }).failRead(),
    /does not speak TLS.*http:\/\//,
  );
});

test('a handshake that is never answered times out', async (t) => {
  const mute = net.createServer((socket) => socket.resume().on('error', () => {})).listen(0, '127.0.0.1');
  await once(mute, 'listening');
  t.after(() => mute.close());
  const rpc = startAgainst(t, `https://127.0.0.1:${mute.address().port}`, { caFile, timeoutSeconds: 1 });
  assert.match(await rpc.failWrite(), /timed out after 1 s setting up TLS.*Nothing was changed/);
});
