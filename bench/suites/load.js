// One caller does something abusive on a shared daemon. How long do another's small calls take, and how much memory does it cost?
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import tls from 'node:tls';
import { createAuthority } from '../../tests/support/certificates.js';
import { startDaemon } from '../../tests/support/daemon.js';
import { createRepository, createUser } from '../../tests/support/forge.js';
import { send } from '../../tests/support/http.js';
import { scratch } from '../../tests/support/programs.js';
import { createToken, modern, post, toolCall } from '../../tests/support/streamable.js';
import { codeLines } from '../support/bodies.js';
import { startForge } from '../support/forge.js';
import { COMMITS, PULLS, REVIEW_HOLD_MS, WRITE_HOLD_MS } from '../support/load-routes.js';
import { peakMiB, percentile, range, repeat } from '../support/measure.js';
import { probeDuring } from '../support/prober.js';
import { startRealForge } from '../support/real-forge.js';
import { atMost } from '../support/tables.js';

const BUFFERED_MIB = 256;
const MEMORY_GOAL_MIB = BUFFERED_MIB + 32;
const DELAY_GOAL_MS = 20;
/** A load is watched for at least the first of these, and abandoned after the second. */
const [SHORTEST_MS, LONGEST_MS] = [500, 30_000];

const searchLongLines = (query) => ({
  count: 1,
  act: ({ call }) => call('search_code', { ref: 'long-lines', query, regex: true }),
});

const LARGE_FILE = `the first line\n${codeLines(110_000)}`.slice(0, 7_500_000);

const commitLargeFile = (count, fileOf) => ({
  count,
  act: ({ call }, n) =>
    call('commit_changes', { branch: 'main', new_branch: `edit-${n}`, message: 'Change it', files: [fileOf(n)] }),
});

const editLargeFile = (count, old_text) =>
  commitLargeFile(count, (n) => ({ path: 'large.c', edits: [{ old_text, new_text: `line ${n}` }] }));

async function shakeHands({ daemon, secureContext }) {
  const socket = tls.connect({ host: '127.0.0.1', port: daemon.port, secureContext }).on('error', () => {});
  await once(socket.unref(), 'secureConnect');
}

async function callWhileStoreIsLocked({ call, env }) {
  const sqlite = spawn('sqlite3', [path.join(env.FORGEJO_MCP_STATE_DIR, 'tokens.db')]);
  sqlite.stdin.write(".timeout 5000\nBEGIN IMMEDIATE;\nSELECT 'locked';\n");
  await once(sqlite.stdout, 'data');
  // A token's first call is noted in the store.
  await Promise.all([call('get_issue', { index: 1 }), sleep(1500).then(() => sqlite.stdin.end())]);
}

/** `act(context, n)` runs `count` times at once, and throws if it is refused. */
const LOADS = {
  [`60 one-line edits of a 7.5 MB file, each held ${WRITE_HOLD_MS / 1000} s`]: editLargeFile(60, 'the first line'),
  'Ten edits of that file whose text does not occur': editLargeFile(10, 'static int nowhere(void)'),
  'Ten commits of such a file, sent whole': commitLargeFile(10, () => ({ path: 'new.c', content: LARGE_FILE })),
  '`^.*a.*b.*c.*z$` over 30 one-line files of 500 KB': searchLongLines('^.*a.*b.*c.*z$'),
  '`function.*password` over the same': searchLongLines('function.*password'),
  'An alternation over the same, without PCRE2’s JIT': searchLongLines('(*NO_JIT)TODO|FIXME'),
  [`Ten \`list_review_comments\` on 100 reviews, each held ${REVIEW_HOLD_MS} ms`]: {
    count: 10,
    act: ({ call }) => call('list_review_comments', { index: PULLS.fewComments }),
  },
  'Four first searches of one 180 MiB commit': {
    count: 4,
    act: ({ call }, n) => call('search_code', { ref: COMMITS.hugeArchive, query: `absent_${n}` }),
  },
  'Another process holds the write lock on the token store': { count: 1, act: callWhileStoreIsLocked },
  '200 TLS handshakes': { count: 200, secure: true, act: shakeHands },
  '10,000 review threads': {
    count: 1,
    act: ({ call }) => call('get_pull_request_context', { index: PULLS.manyComments }),
  },
  '`get_commit` with a 40 KB message and 1,000 files': {
    count: 1,
    act: ({ call }) => call('get_commit', { sha: COMMITS.longMessage }),
  },
  '`get_commit` of 112,000 files': { count: 1, act: ({ call }) => call('get_commit', { sha: COMMITS.manyFiles }) },
};

async function createContent(user) {
  const repository = await createRepository(user);
  repository.commit({ 'large.c': LARGE_FILE });
  const longLine = (n) => `${'function a(b,c){return b+c};'.repeat(18_000)}${n}z;\n`;
  repository.commit(
    { 'large.c': null, ...Object.fromEntries(range(30).map((n) => [`bundle${n}.js`, longLine(n)])) },
    { branch: 'long-lines' },
  );
  const heads = Object.values(PULLS).map((index) => `topic-${index}`);
  heads.forEach((branch) => repository.commit({ 'note.txt': branch }, { branch }));
  repository.push();
  for (const head of heads) await repository.api('POST', '/pulls', { title: head, head, base: 'main' });
  return repository.fullName;
}

/** A fresh daemon with a token for each of the two callers. */
async function startShared({ forgeEnv, repo, authority, leaf }, { secure }) {
  const env = { ...forgeEnv, FORGEJO_MCP_STATE_DIR: scratch() };
  const [heavy, light] = await repeat(2, (n) => createToken({ env }, `caller-${n}`));
  const started = await startDaemon({
    env,
    daemon: secure ? { tlsCertFile: leaf.certFile, tlsKeyFile: leaf.keyFile } : {},
    limits: { bufferedBytes: BUFFERED_MIB * 2 ** 20 },
  });
  const daemon = { ...started, caFile: secure ? authority.caFile : undefined };
  let id = 0;
  const call = async (name, args) => {
    const { json, text } = await post(daemon, toolCall(modern, name, { repo, ...args }, ++id), { token: heavy });
    if (!json?.result || json.result.isError)
      throw new Error(json?.result?.content[0].text ?? json?.error?.message ?? text);
  };
  return {
    daemon,
    env,
    call,
    light,
    secureContext: tls.createSecureContext({ ca: fs.readFileSync(authority.caFile) }),
  };
}

/** Says what became of the load, since one that is refused outright proves little. */
async function apply({ act, count }, context) {
  const [refusals, started] = [[], performance.now()];
  let done = 0;
  const acts = range(count).map((n) =>
    act(context, n).then(
      () => done++,
      (error) => refusals.push(error.message),
    ),
  );
  await Promise.race([Promise.all(acts), sleep(LONGEST_MS)]);
  const [ms, abandoned] = [Math.round(performance.now() - started), count - done - refusals.length];
  const parts = [
    done && `${done} done`,
    abandoned && `${abandoned} abandoned`,
    refusals.length && `${refusals.length} refused (${refusals[0].slice(0, 70).replace(/[|\n]/g, ' ')})`,
  ];
  return `${parts.filter(Boolean).join(', ')} in ${ms} ms`;
}

async function withDaemon(setting, load, action) {
  const context = await startShared(setting, load);
  try {
    return await action(context);
  } finally {
    context.daemon.child.kill('SIGKILL');
  }
}

async function measure(load, context) {
  const { daemon, light } = context;
  const unloaded = await probeDuring(daemon, light, () => sleep(SHORTEST_MS));
  let outcome;
  const loaded = await probeDuring(daemon, light, async () => {
    [outcome] = await Promise.all([apply(load, context), sleep(SHORTEST_MS)]);
  });
  const alive = daemon.child.exitCode === null && daemon.child.signalCode === null;
  return {
    unloaded: percentile(unloaded, 0.99),
    loaded: percentile(loaded, 0.99),
    longest: Math.max(...loaded),
    peak: alive ? peakMiB(daemon.child.pid) : Infinity,
    outcome,
  };
}

export default async function abusiveLoads() {
  const real = await startRealForge();
  const user = await createUser(real);
  const repo = await createContent(user);
  const routesModule = new URL('../support/load-routes.js', import.meta.url).href;
  const forge = await startForge({ routesModule, upstream: real.url });
  const authority = createAuthority();
  const forgeEnv = { ...user.env, FORGEJO_BASE_URL: forge.url };
  const setting = { forgeEnv, repo, authority, leaf: authority.issue({ type: 'rsa' }) };
  const downloads = async () => JSON.parse((await send(`${forge.url}/downloads`)).text).downloads;

  // One round of each load, all at once and on daemons that are then dropped, fills the forge's memory.
  await Promise.all(
    Object.values(LOADS).map((load) => withDaemon(setting, load, (context) => apply({ ...load, count: 1 }, context))),
  );
  const downloadsBefore = await downloads();
  const results = [];
  for (const [title, load] of Object.entries(LOADS))
    results.push({ title, ...(await withDaemon(setting, load, (context) => measure(load, context))) });
  const archiveDownloads = (await downloads()) - downloadsBefore;
  await Promise.all([forge.close(), real.stop()]);
  return [
    {
      title: 'Beside an abusive caller',
      columns: [
        'Load',
        '99th percentile unloaded, ms',
        'Under the load, ms',
        'Longest, ms',
        'Peak memory, MiB',
        'The load',
      ],
      rows: results.map(({ title, unloaded, loaded, longest, peak, outcome }) => [
        title,
        unloaded,
        loaded,
        longest,
        peak,
        outcome,
      ]),
      targets: [
        ...results.map(({ title, unloaded, loaded }) =>
          atMost(title, DELAY_GOAL_MS, loaded - unloaded, 'ms over unloaded'),
        ),
        atMost('Peak memory under any load', MEMORY_GOAL_MIB, Math.max(...results.map(({ peak }) => peak)), 'MiB'),
        atMost('Four first searches of one commit', 1, archiveDownloads, 'download'),
      ],
      note: `Each load has a fresh daemon with \`bufferedBytes\` at ${BUFFERED_MIB} MiB. Another token calls \`get_issue\` on the same forge every 5 ms. The forge is a stand-in that replays ${real.title} and makes up the largest replies.`,
    },
  ];
}
