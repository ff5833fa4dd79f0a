// A throwaway certificate authority, made with openssl.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { scratch } from './programs.js';

const KEY_OPTIONS = {
  rsa: ['-newkey', 'rsa:2048'],
  ecdsa: ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1'],
};
const SETTINGS = `[ca]
default_ca = own
[own]
database = index.txt
new_certs_dir = .
rand_serial = yes
unique_subject = no
default_md = sha256
copy_extensions = copy
policy = any
[any]
commonName = supplied
`;

/** Returns {caFile, issue}. `issue` returns {cert, key, certFile, keyFile}; times are written as YYYYMMDDHHMMSSZ. */
export function createAuthority(name = 'Test authority') {
  const folder = scratch();
  const openssl = (...args) => execFileSync('openssl', args, { cwd: folder, stdio: 'pipe' });
  fs.writeFileSync(path.join(folder, 'ca.cnf'), SETTINGS);
  fs.writeFileSync(path.join(folder, 'index.txt'), '');
  openssl(
    'req',
    '-x509',
    ...KEY_OPTIONS.ecdsa,
    '-nodes',
    '-days',
    '2',
    '-subj',
    `/CN=${name}`,
    '-keyout',
    'ca.key',
    '-out',
    'ca.pem',
  );
  let issued = 0;
  const issue = ({
    type = 'ecdsa',
    names = 'IP:127.0.0.1,IP:::1,DNS:localhost',
    from = '20200101000000Z',
    until = '20991231000000Z',
  } = {}) => {
    const [certFile, keyFile] = ['pem', 'key'].map((ending) => path.join(folder, `leaf-${issued}.${ending}`));
    openssl(
      'req',
      '-new',
      ...KEY_OPTIONS[type],
      '-nodes',
      '-subj',
      `/CN=leaf-${issued++}`,
      '-addext',
      `subjectAltName=${names}`,
      '-keyout',
      keyFile,
      '-out',
      'request',
    );
    openssl(
      'ca',
      '-batch',
      '-notext',
      '-config',
      'ca.cnf',
      '-cert',
      'ca.pem',
      '-keyfile',
      'ca.key',
      '-startdate',
      from,
      '-enddate',
      until,
      '-in',
      'request',
      '-out',
      certFile,
    );
    return { cert: fs.readFileSync(certFile), key: fs.readFileSync(keyFile), certFile, keyFile };
  };
  return { caFile: path.join(folder, 'ca.pem'), issue };
}
