// Throwaway certificate authorities, made with openssl.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { scratch } from './programs.js';

const KEY_OPTIONS = {
  rsa: '-newkey rsa:2048',
  ecdsa: '-newkey ec -pkeyopt ec_paramgen_curve:prime256v1',
  ed25519: '-newkey ed25519',
};
const SETTINGS = `[ca]
default_ca = own
[own]
database = index.txt
new_certs_dir = .
rand_serial = yes
unique_subject = no
default_md = sha256
policy = any
[any]
organizationName = optional
commonName = supplied
`;
const AUTHORITY = 'basicConstraints = critical,CA:TRUE';
const LOOPBACK = 'IP:127.0.0.1,IP:::1,DNS:localhost';

/** Makes a key and a certificate. Without a `signer` it is self-signed. */
function certify(signer, { subject, extensions, type = 'ecdsa', from = '20200101000000Z', until = '20991231000000Z' }) {
  const folder = scratch();
  const inFolder = (name) => path.join(folder, name);
  const openssl = (words, ...more) =>
    execFileSync('openssl', [...words.split(' '), ...more], { cwd: folder, stdio: 'pipe' });
  const [certFile, keyFile] = ['cert.pem', 'key.pem'].map(inFolder);
  fs.writeFileSync(inFolder('ca.cnf'), SETTINGS);
  fs.writeFileSync(inFolder('index.txt'), '');
  fs.writeFileSync(inFolder('extensions'), extensions.join('\n'));
  openssl(`req -new ${KEY_OPTIONS[type]} -nodes -keyout key.pem -out request -subj`, subject);
  openssl(
    `ca -batch -notext -config ca.cnf -extfile extensions -startdate ${from} -enddate ${until} -in request -out cert.pem`,
    ...(signer ? ['-cert', signer.certFile, '-keyfile', signer.keyFile] : ['-selfsign', '-keyfile', keyFile]),
  );
  return { cert: fs.readFileSync(certFile), key: fs.readFileSync(keyFile), certFile, keyFile };
}

function authorityUnder(signer, name, { extensions = [], ...options } = {}) {
  const own = certify(signer, { subject: `/CN=${name}`, extensions: [AUTHORITY, ...extensions], ...options });
  let issued = 0;
  return {
    caFile: own.certFile,
    cert: own.cert,
    issue: ({ names = LOOPBACK, extensions = [], subject = `/CN=leaf-${issued++}`, ...options } = {}) =>
      certify(own, {
        subject,
        extensions: [names ? `subjectAltName = ${names}` : 'basicConstraints = CA:FALSE', ...extensions],
        ...options,
      }),
    intermediate: (name, options) => authorityUnder(own, name, options),
  };
}

/**
 * Returns {caFile, cert, issue, intermediate}. `issue({names, subject})` returns {cert, key, certFile, keyFile}, and
 * `intermediate(name)` another authority. All three take the options {type, from, until, extensions}: times are
 * written as YYYYMMDDHHMMSSZ, and extensions as lines of openssl's configuration.
 */
export const createAuthority = (name = 'Test authority', options = {}) => authorityUnder(undefined, name, options);
