// Files to attach, and attaching them through the forge's own API.
import { gzipSync } from 'node:zlib';
import { send } from './http.js';

export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  'base64',
);

/** Little-endian numbers, each given as [bytes, value]. */
const numbers = (...fields) =>
  Buffer.concat(
    fields.map(([size, value]) => {
      const field = Buffer.alloc(size);
      field.writeUIntLE(value, 0, size);
      return field;
    }),
  );

/** A zip of {path: content}. `claimedSize` is stated as each member's unpacked size. */
export function zipOf(files, { claimedSize } = {}) {
  const [members, directory] = [[], []];
  let offset = 0;
  for (const [path, content] of Object.entries(files)) {
    const gzip = gzipSync(content);
    const [name, deflated, crc] = [Buffer.from(path), gzip.subarray(10, -8), gzip.subarray(-8, -4)];
    const sizes = numbers(
      [4, deflated.length],
      [4, claimedSize ?? Buffer.byteLength(content)],
      [2, name.length],
      [2, 0],
    );
    const header = Buffer.concat([numbers([2, 20], [2, 0x800], [2, 8], [4, 0]), crc, sizes]);
    directory.push(Buffer.from('PK\x01\x02\x14\0'), header, Buffer.alloc(10), numbers([4, offset]), name);
    members.push(Buffer.concat([Buffer.from('PK\x03\x04'), header, name, deflated]));
    offset += members.at(-1).length;
  }
  const listing = Buffer.concat(directory);
  const end = numbers([4, 0], [2, members.length], [2, members.length], [4, listing.length], [4, offset], [2, 0]);
  return Buffer.concat([...members, listing, Buffer.from('PK\x05\x06'), end]);
}

/** Attaches a file to `holder`, such as "/issues/1", and returns the forge's description of it. A URL makes a link. */
export async function attach(user, repository, holder, name, content) {
  const form = new FormData();
  if (content instanceof URL) form.set('external_url', content.href);
  else form.set('attachment', new Blob([content]), name);
  const encoded = new Response(form);
  const { status, text } = await send(
    `${user.instance.url}/api/v1/repos/${repository.fullName}${holder}/assets?name=${encodeURIComponent(name)}`,
    {
      method: 'POST',
      headers: { authorization: `token ${user.token}`, 'content-type': encoded.headers.get('content-type') },
      body: Buffer.from(await encoded.arrayBuffer()),
    },
  );
  if (status !== 201) throw new Error(`attaching ${name}: ${status} ${text}`);
  return JSON.parse(text);
}

/** The bytes that the forge holds for an attachment. */
export const bytesOf = async (user, { uuid }) =>
  (await send(`${user.instance.url}/attachments/${uuid}`, { headers: { authorization: `token ${user.token}` } })).body;
