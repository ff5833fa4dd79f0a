// The server that we are compared with: goern/forgejo-mcp, which is written in Go.
import path from 'node:path';
import { startStdio } from './drivers.js';

export const PEER = 'goern/forgejo-mcp';
export const hasPeer = Boolean(process.env.GO_PEER);
export const WITHOUT_PEER = hasPeer ? '' : ` GO_PEER does not name a program of ${PEER}, so nothing was compared.`;

/** Starts the peer on stdio, given the environment that would start our server. */
export function startPeer({ env: { FORGEJO_BASE_URL, FORGEJO_TOKEN, ...rest } }) {
  return startStdio({
    command: path.resolve(process.env.GO_PEER),
    env: { ...rest, FORGEJO_URL: FORGEJO_BASE_URL, FORGEJO_ACCESS_TOKEN: FORGEJO_TOKEN },
    stderr: 'ignore',
  });
}
