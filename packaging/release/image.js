// An OCI image archive that holds the static program and trusted roots, and runs as an ordinary user.
import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { copy, sha256, tar, write } from './files.js';

const USER = 65532;
const STATE = 'var/lib/forgejo-mcp';

function layersIn(root, { program, licences, roots }) {
  copy(program, path.join(root, 'usr/bin/forgejo-mcp'));
  copy(licences, path.join(root, 'usr/share/doc/forgejo-mcp'));
  copy(roots, path.join(root, 'etc/ssl/certs/ca-certificates.crt'));
  write(path.join(root, 'etc/passwd'), `forgejo-mcp:x:${USER}:${USER}::/${STATE}:\n`);
  for (const folder of ['tmp', STATE]) fs.mkdirSync(path.join(root, folder), { recursive: true });
  fs.chmodSync(path.join(root, 'tmp'), 0o1777);
  // The second layer hands the user its own folder.
  return [tar(root, fs.readdirSync(root).sort()), tar(root, [STATE], USER)];
}

/** Returns the archive's bytes. `folder` is for working in. */
export function imageArchive(folder, { version, architecture, description, ...content }) {
  const layout = path.join(folder, 'layout');
  const blobPath = ({ digest }) => `blobs/${digest.replace(':', '/')}`;
  const blob = (type, value) => {
    const bytes = Buffer.isBuffer(value) ? value : Buffer.from(JSON.stringify(value));
    const mediaType = `application/vnd.oci.image.${type}`;
    const descriptor = { mediaType, digest: `sha256:${sha256(bytes)}`, size: bytes.length };
    write(path.join(layout, blobPath(descriptor)), bytes);
    return descriptor;
  };
  const tars = layersIn(path.join(folder, 'root'), content);
  const layers = tars.map((bytes) => blob('layer.v1.tar+gzip', gzipSync(bytes)));
  const config = blob('config.v1+json', {
    os: 'linux',
    architecture,
    config: {
      User: `${USER}:${USER}`,
      Entrypoint: ['/usr/bin/forgejo-mcp'],
      Env: [`HOME=/${STATE}`, `FORGEJO_MCP_STATE_DIR=/${STATE}`],
      ExposedPorts: { '9473/tcp': {} },
      Labels: {
        'org.opencontainers.image.version': version,
        'org.opencontainers.image.description': description,
      },
    },
    rootfs: { type: 'layers', diff_ids: tars.map((bytes) => `sha256:${sha256(bytes)}`) },
  });
  const mediaType = 'application/vnd.oci.image.manifest.v1+json';
  const manifest = blob('manifest.v1+json', { schemaVersion: 2, mediaType, config, layers });
  const tag = `forgejo-mcp:${version}`;
  const annotations = { 'org.opencontainers.image.ref.name': tag };
  write(path.join(layout, 'index.json'), { schemaVersion: 2, manifests: [{ ...manifest, annotations }] });
  write(path.join(layout, 'oci-layout'), { imageLayoutVersion: '1.0.0' });
  // `docker load` reads this in place of the index.
  write(path.join(layout, 'manifest.json'), [
    { Config: blobPath(config), RepoTags: [tag], Layers: layers.map(blobPath) },
  ]);
  return tar(layout, fs.readdirSync(layout).sort());
}
