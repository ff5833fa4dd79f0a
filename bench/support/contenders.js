// The servers that are compared. Each has `stdio(forge)`, some `http(forge, connections)`, and its own tool names.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { benchFolder, startHttp, startStdio } from './drivers.js';

const peersFolder = path.join(benchFolder, 'peers');
const OWN_TOOLS = { issue: 'get_issue', page: 'list_issues', diff: 'get_pull_request_diff' };

export function installPeers() {
  fs.cpSync(new URL('../peers', import.meta.url), peersFolder, { recursive: true });
  execFileSync('npm', ['install', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'], {
    cwd: peersFolder,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
}

function onNode(script, forge, env = forge.env) {
  return {
    command: process.execPath,
    args: [path.join(peersFolder, script)],
    env: { ...env, ...(forge.caFile && { NODE_EXTRA_CA_CERTS: forge.caFile }) },
  };
}

export const contenders = [
  {
    name: 'forgejo-mcp',
    tools: OWN_TOOLS,
    stdio: ({ env }) => startStdio({ env }),
    http: ({ env }, connections) => startHttp({ env, connections }),
  },
  {
    // It has no tool for diffs, and its HTTP mode cannot be held to loopback.
    name: 'gitea-mcp 0.0.10',
    tools: { issue: 'issue__get_by_index', page: 'issue__list' },
    stdio: (forge) =>
      startStdio(
        onNode('node_modules/gitea-mcp/dist/stdio.js', forge, {
          GITEA_HOST: forge.url,
          GITEA_ACCESS_TOKEN: forge.env.FORGEJO_TOKEN,
        }),
      ),
  },
  {
    name: 'Relay on the SDK',
    tools: OWN_TOOLS,
    stdio: (forge) => startStdio(onNode('relay.js', forge)),
    http: (forge, connections) => startHttp({ ...onNode('relay.js', forge), connections }),
  },
];

/** The bare C relay, which fetches `route` for every call. */
export function startFloor(forge, route, connections) {
  return startHttp({
    command: path.join(benchFolder, 'support/floor'),
    args: [new URL(forge.url).port, `/api/v1/repos/acme/app/${route}`],
    connections,
  });
}
