// Which chains of certificates are trusted.
import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { rootCertificates } from 'node:tls';
import { createAuthority } from '../support/certificates.js';
import { scratch } from '../support/programs.js';
import { replyIssue, serveFor, startAgainst } from '../support/rpc.js';

const OUTSIDE = /has a name outside its authority's name constraints/;
const UNREADABLE = /cannot read: only RSA and ECDSA/;
const root = createAuthority();

const withChain = (leaf, ...authorities) => ({
  key: leaf.key,
  cert: [leaf, ...authorities].map(({ cert }) => cert).join(''),
});

function fileOf(content) {
  const file = path.join(scratch(), 'roots');
  fs.writeFileSync(file, content);
  return file;
}

/** Reads from a server over both versions of TLS. It must work, or else fail with `refusal` and send no request. */
async function check(t, tls, { refusal, host = '127.0.0.1', env, ...connection }) {
  for (const maxVersion of ['TLSv1.2', 'TLSv1.3']) {
    const forge = await serveFor(t, replyIssue, { tls: { ...tls, maxVersion } });
    const rpc = startAgainst(t, `https://${host}:${forge.port}`, connection, { env });
    if (refusal) assert.match(await rpc.failRead(), refusal);
    else await rpc.read();
    assert.equal(forge.requests.length, refusal ? 0 : 1);
  }
}

const LOOPBACK_NET = 'IP:127.0.0.0/255.0.0.0';
const byName = { host: 'localhost', names: 'DNS:localhost' };
const byAddress = { host: '127.0.0.1', names: 'IP:127.0.0.1' };
const BY_KIND = [
  ['a permitted DNS name', 'permitted;DNS:localhost', byName],
  ['a DNS name that is not permitted', 'permitted;DNS:corp.test', byName, OUTSIDE],
  ['an excluded DNS name', 'excluded;DNS:localhost', byName, OUTSIDE],
  ['a permitted address', `permitted;${LOOPBACK_NET}`, byAddress],
  ['an address that is not permitted', 'permitted;IP:10.0.0.0/255.0.0.0', byAddress, OUTSIDE],
  ['an excluded address', `excluded;${LOOPBACK_NET}`, byAddress, OUTSIDE],
];

for (const place of ['root', 'intermediate'])
  for (const critical of ['', 'critical,'])
    for (const [what, constraints, { host, names }, refusal] of BY_KIND)
      test(`${what}, under ${critical ? 'critical' : 'non-critical'} constraints of the ${place}`, (t) => {
        const options = { extensions: [`nameConstraints = ${critical}${constraints}`] };
        const top = place === 'root' ? createAuthority('Company', options) : root;
        const issuer = top.intermediate('Issuing', place === 'root' ? {} : options);
        return check(t, withChain(issuer.issue({ names }), issuer), { caFile: top.caFile, host, refusal });
      });

const alsoNamed = (name) => ({ ...byName, names: `DNS:localhost,${name}` });
const COMPANY = 'permitted;dirName:company\n[company]\nO = Company';
for (const [what, constraints, { host, ...leaf }, refusal] of [
  ['letter case does not matter', 'excluded;DNS:LocalHost', byName, OUTSIDE],
  ['a constraint covers whole labels', 'permitted;DNS:host', byName, OUTSIDE],
  ['a constraint covers the names under it', 'permitted;DNS:localhost', alsoNamed('DNS:*.git.localhost')],
  ['a leading dot covers only the names under it', 'permitted;DNS:.localhost', byName, OUTSIDE],
  ['exclusion beats permission', 'permitted;DNS:localhost,excluded;DNS:localhost', byName, OUTSIDE],
  ['other exclusions do no harm', 'excluded;DNS:corp.test,excluded;IP:10.0.0.0/255.0.0.0', alsoNamed('IP:127.0.0.1')],
  ['every name of the certificate counts', 'permitted;DNS:localhost', alsoNamed('DNS:other.test'), OUTSIDE],
  ['permitting IPv4 does not permit IPv6', `permitted;${LOOPBACK_NET}`, alsoNamed('IP:::1'), OUTSIDE],
  [
    'a host in the common name counts',
    'permitted;DNS:corp.test',
    { ...byName, names: '', subject: '/CN=localhost' },
    OUTSIDE,
  ],
  ['an address written as a DNS name counts', `excluded;${LOOPBACK_NET}`, { names: 'DNS:127.0.0.1' }, OUTSIDE],
  ['other kinds of constraint do no harm', 'permitted;email:corp.test,permitted;URI:.corp.test', byName],
  ['a subject in the permitted directory', COMPANY, { ...byName, subject: '/O=company/CN=git' }],
  ['a subject in another directory', COMPANY, { ...byName, subject: '/O=Other/CN=git' }, OUTSIDE],
  ['malformed constraints permit nothing', 'DER:30:04:a0:09:30:00', byName, OUTSIDE],
])
  test(`name constraints: ${what}`, (t) => {
    const top = createAuthority('Company', { extensions: [`nameConstraints = critical,${constraints}`] });
    return check(t, top.issue(leaf), { caFile: top.caFile, host, refusal });
  });

test('a company’s intermediate works with critical policies, with insecure, and in a client certificate’s chain', async (t) => {
  const extensions = [
    'nameConstraints = critical,permitted;DNS:localhost',
    'certificatePolicies = critical,1.3.6.1.4.1.32473.1',
    'inhibitAnyPolicy = critical,0',
  ];
  const issuer = root.intermediate('Issuing', { extensions });
  const tls = withChain(issuer.issue(), issuer);
  await check(t, tls, { insecure: true });
  await check(
    t,
    { ...tls, requestCert: true, ca: root.cert },
    { caFile: root.caFile, clientCertFile: fileOf(tls.cert + tls.key) },
  );
});

const upper = root.intermediate('Upper');
const lower = upper.intermediate('Lower');
const leaf = lower.issue();

test('intermediates may be out of order, repeated, or of no use', async (t) => {
  const { caFile } = root;
  await check(t, withChain(leaf, upper, lower), { caFile });
  await check(t, withChain(leaf, root, createAuthority('Edwards', { type: 'ed25519' }), upper, lower, upper), {
    caFile,
  });
  await check(t, withChain(leaf, upper), { caFile, refusal: /not trusted/ });
});

test('caFile may be the server’s own certificate, which vouches for nothing else', async (t) => {
  const caFile = leaf.certFile;
  await check(t, leaf, { caFile });
  await check(t, withChain(leaf, lower, upper), { caFile });
  await check(t, withChain(lower.issue({ subject: '/CN=leaf-0' }), leaf, lower), { caFile, refusal: /not trusted/ });
  for (const [options, refusal] of [
    [{ until: '20210101000000Z' }, /has expired/],
    [{ names: 'DNS:other.test' }, /another host name/],
  ]) {
    const own = lower.issue(options);
    await check(t, own, { caFile: own.certFile, refusal });
  }
});

test('caFile may be an intermediate, DER, or have CRLF and comments', async (t) => {
  const tls = withChain(leaf, lower, upper);
  await check(t, tls, { caFile: upper.caFile });
  await check(t, tls, { caFile: fileOf(new X509Certificate(root.cert).raw) });
  await check(t, tls, { caFile: fileOf(`# Our root - new\n${root.cert}`.replaceAll('\n', '\r\n')) });
});

test('a root is found among a system’s, and another with its name does not stand in for it', async (t) => {
  const namesake = createAuthority();
  const among = (...authorities) => ({
    SSL_CERT_FILE: fileOf([...rootCertificates, ...authorities.map(({ cert }) => cert)].join('\n')),
  });
  await check(t, root.issue(), { env: among(namesake, root) });
  await check(t, withChain(root.issue(), root), { env: among(namesake), refusal: /not trusted/ });
});

test('a certificate that is only for clients is refused', (t) =>
  check(t, root.issue({ extensions: ['extendedKeyUsage = clientAuth'] }), {
    caFile: root.caFile,
    refusal: /not meant for servers/,
  }));

test('Ed25519 is named as the cause, wherever it is in the chain', async (t) => {
  await check(t, root.issue({ type: 'ed25519' }), { caFile: root.caFile, refusal: /RSA or ECDSA .*not Ed25519/ });
  const edwards = createAuthority('Edwards', { type: 'ed25519' });
  await check(t, withChain(edwards.issue(), root), { caFile: edwards.caFile, refusal: UNREADABLE });
  const issuer = root.intermediate('Issuing', { type: 'ed25519' });
  const below = issuer.intermediate('Below');
  await check(t, withChain(below.issue(), below, issuer), { caFile: root.caFile, refusal: UNREADABLE });
});

test('an unknown critical extension is refused as such', (t) =>
  check(t, root.issue({ extensions: ['1.3.6.1.4.1.32473.2 = critical,DER:05:00'] }), {
    caFile: root.caFile,
    refusal: /unknown critical extensions/,
  }));

test('a certificate of 21 KB is refused for its size, and one of 14 KB works', async (t) => {
  const ofSize = (kilobytes) => {
    const names = Array.from({ length: kilobytes * 20 }, (_, i) => `DNS:${String(i).padStart(43, 'n')}.test`);
    return root.issue({ names: [...names, 'IP:127.0.0.1'].join() });
  };
  await check(t, ofSize(14), { caFile: root.caFile });
  await check(t, ofSize(21), { caFile: root.caFile, refusal: /larger than 16 KiB/ });
});

test('a server that changes its certificate is checked again', async (t) => {
  const close = (request, response) => replyIssue(request, response.setHeader('connection', 'close'));
  const forge = await serveFor(t, close, { tls: withChain(leaf, lower, upper) });
  const rpc = startAgainst(t, forge.url, { caFile: root.caFile });
  await rpc.read();
  await rpc.read();
  forge.server.setSecureContext(createAuthority().issue());
  assert.match(await rpc.failRead(), /not trusted/);
  forge.server.setSecureContext(root.issue());
  await rpc.read();
  assert.equal(forge.requests.length, 3);
});

test('an untrusted TLS 1.3 server is not shown the client certificate', async (t) => {
  const forge = await serveFor(t, replyIssue, { tls: { ...leaf, requestCert: true, rejectUnauthorized: false } });
  const outcome = new Promise((resolve) =>
    ['secureConnection', 'tlsClientError'].forEach((event) => forge.server.on(event, () => resolve(event))),
  );
  const identity = { clientCertFile: leaf.certFile, clientKeyFile: leaf.keyFile };
  assert.match(await startAgainst(t, forge.url, { caFile: root.caFile, ...identity }).failRead(), /not trusted/);
  assert.equal(await outcome, 'tlsClientError');
});

test('a root is found wherever the reads of its file divide it', async (t) => {
  const READ_BYTES = 12 * 1024;
  const [leaf, other] = [root.issue(), `${rootCertificates[0]}\n`];
  const pem = fs.readFileSync(root.caFile, 'utf8');
  for (const before of [0, 1, 5, 26, 27, 28, 300, pem.length - 3]) {
    const filler = `${other}#`.padEnd(2 * READ_BYTES - before - 1, '#');
    await check(t, leaf, { caFile: fileOf(`${filler}\n${pem}${other}`) });
  }
});
