// What the soak adds to the stand-in forge: small files and logs, writes, and ways to fail.
import { SHA, codeLines } from './bodies.js';

const source = codeLines(50);
const log = `${'ok - a test\n'.repeat(100)}error: the last one\n`;

export const routes = [
  [
    /^~\/raw\//,
    ({ response }) => (response.setHeader('etag', `"${SHA}"`).setHeader('x-gitea-object-type', 'file'), source),
  ],
  [/^~\/actions\/jobs\/\d+\/logs$/, () => log],
  [/^~\/labels$/, ({ response }) => (response.setHeader('x-total-count', 1), [{ id: 1, name: 'bug' }])],
  [/^~\/issues\/1\/comments$/, () => ({ id: 1 })],
  [/^~\/issues\/2\/comments$/, ({ request }) => void request.socket.resetAndDestroy()],
  [/^~\/issues\/3\/comments$/, ({ response }) => void response.write('[{"id":1},')],
];
