// forge.test is a name that only the proxy here ever handles: the server never resolves it.
import assert from 'node:assert/strict';
import net from 'node:net';
import { pipeline } from 'node:stream';
import { test } from 'node:test';
import { createAuthority } from '../support/certificates.js';
import { TOKEN, closedPort, replyIssue, serveFor, startAgainst } from '../support/rpc.js';

const { caFile, issue } = createAuthority();
const CREDENTIALS = `Basic ${Buffer.from('ann:p@ss word').toString('base64')}`;
const withCredentials = (proxy) => `http://ann:p%40ss%20word@127.0.0.1:${proxy.port}`;

/** Answers every CONNECT with `status`, and after a 200 joins it to `forge`. */
async function tunnelTo(t, forge, status = '200 Connection established') {
  const proxy = { ...(await serveFor(t)), tunnels: [] };
  proxy.server.on('connect', (request, socket) => {
    proxy.tunnels.push(request);
    socket.on('error', () => {}).write(`HTTP/1.1 ${status}\r\n\r\n`);
    if (forge) pipeline(socket, net.connect(forge.port, '127.0.0.1'), socket, () => {});
    else socket.end();
  });
  return proxy;
}

test('HTTP_PROXY gets whole URLs and its own credentials', async (t) => {
  const proxy = await serveFor(t);
  await startAgainst(t, 'http://forge.test:3000', {}, { env: { HTTP_PROXY: withCredentials(proxy) } }).write();
  const [{ url, headers }] = proxy.requests;
  assert.deepEqual(
    [url, headers.host, headers['proxy-authorization']],
    ['http://forge.test:3000/api/v1/repos/acme/app/issues/7/comments', 'forge.test:3000', CREDENTIALS],
  );
});

test('HTTPS_PROXY opens one tunnel, and neither side sees the other’s credentials', async (t) => {
  const forge = await serveFor(t, replyIssue, { tls: issue({ names: 'DNS:forge.test' }) });
  const proxy = await tunnelTo(t, forge);
  const rpc = startAgainst(t, 'https://forge.test', { caFile }, { env: { HTTPS_PROXY: withCredentials(proxy) } });
  await rpc.read();
  await rpc.read();
  assert.deepEqual(
    proxy.tunnels.map(({ url, headers }) => [url, headers['proxy-authorization'], headers.authorization]),
    [['forge.test:443', CREDENTIALS, undefined]],
  );
  const [{ url, headers }] = forge.requests;
  assert.deepEqual(
    [url, headers['proxy-authorization'], headers.authorization],
    ['/api/v1/repos/acme/app/issues/7', undefined, `token ${TOKEN}`],
  );
});

test('through a tunnel, the certificate must be the forge’s, not the proxy’s', async (t) => {
  const proxy = await tunnelTo(t, await serveFor(t, replyIssue, { tls: issue() }));
  const rpc = startAgainst(
    t,
    'https://forge.test:8443',
    { caFile },
    { env: { https_proxy: `127.0.0.1:${proxy.port}` } },
  );
  assert.match(await rpc.failRead(), /another host name/);
  assert.equal(proxy.tunnels[0].url, 'forge.test:8443');
});

test('a proxy that refuses, is down or is badly named is blamed, without its password', async (t) => {
  const cases = [
    [
      withCredentials(await tunnelTo(t, undefined, '407 Proxy Authentication Required')),
      /the proxy 127.* refused a tunnel: 407/,
    ],
    [withCredentials({ port: await closedPort(t) }), /cannot connect to the proxy 127/],
    [withCredentials({ port: await closedPort(t) }).replace('http', 'socks5'), /HTTPS_PROXY must have the form/],
  ];
  for (const [HTTPS_PROXY, explanation] of cases) {
    const failure = await startAgainst(t, 'https://forge.test', { caFile }, { env: { HTTPS_PROXY } }).failWrite();
    assert.match(failure, explanation);
    assert.match(failure, /Nothing was changed/);
    assert.doesNotMatch(failure, /word/);
  }
});

test('a forge on loopback is reached directly', async (t) => {
  const [forge, proxy] = [await serveFor(t), await serveFor(t)];
  await startAgainst(t, forge.url, {}, { env: { HTTP_PROXY: proxy.url } }).read();
  assert.deepEqual([forge.requests.length, proxy.requests.length], [1, 0]);
});
