// Test files are separate processes. They ask a host, named by TEST_FORGE_HOST, for the forges that they need, and the
// host starts each only once.
import { startForge } from './forge-server.js';
import { replyJson, send, serve } from './http.js';

/** Hosts instances of one program: {url, stop}. */
export async function hostForges(binary) {
  const instances = new Map();
  const started = async () => (await Promise.allSettled(instances.values())).flatMap(({ value }) => value ?? []);
  const host = await serve(async ({ method, json }, response) => {
    if (method === 'GET') return replyJson(response, await started());
    const key = JSON.stringify(json);
    if (!instances.has(key)) instances.set(key, startForge(binary, { ...json, recorded: true }));
    return instances.get(key).then(
      (instance) => replyJson(response, instance),
      (error) => response.writeHead(500).end(error.message),
    );
  });
  const stop = async () => {
    host.close();
    await Promise.all((await started()).map((instance) => instance.stop()));
  };
  return { url: host.url, stop };
}

async function ask(host, request) {
  const { status, text } = await send(host, request);
  if (status !== 200) throw new Error(text);
  return JSON.parse(text);
}

/** The host's instance with these options of startForge. */
export const hostedForge = (host, options) =>
  ask(host, { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(options) });

/** Every instance that the host has started so far. */
export const hostedForges = (host) => ask(host);
