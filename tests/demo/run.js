// From a bug report to a passing pull request, on a real forge that is thrown away afterwards.
import { createUser } from '../support/forge.js';
import { findForgejos, findGitea } from '../support/forge-programs.js';
import { QUICK_QUEUES, startForge } from '../support/forge-server.js';
import { run } from '../support/process.js';
import { createShop } from './shop.js';

const styled = (code) => (text) =>
  process.stdout.isTTY && !process.env.NO_COLOR ? `\x1b[${code}m${text}\x1b[0m` : text;
const [bold, faint, cyan] = [1, 2, 36].map(styled);
const say = (text) => console.log(`\n${bold(text)}`);
const number = (value) => value.toLocaleString('en');
const shellWord = (word) =>
  /^[\w=/.-]+$/.test(word) ? word : word.replace(/=(.*)/s, (_, value) => `='${value.replaceAll("'", "'\\''")}'`);

for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

/** Shows one call and its result, and stops the demo if it does not end as `exitCode` says. */
async function showCall(user, tool, args, exitCode = 0) {
  const words = [
    'call',
    tool,
    ...Object.entries(args).map(
      ([key, value]) => `${key}=${typeof value === 'object' ? JSON.stringify(value) : value}`,
    ),
  ];
  console.log(cyan(`$ forgejo-mcp ${words.map(shellWord).join(' ')}`));
  const started = performance.now();
  const { code, stdout, stderr } = await run(words, { env: user.env });
  const result = (code === 0 ? stdout : stderr).trimEnd();
  console.log(
    `${result}\n${faint(`(${number(Buffer.byteLength(result))} bytes, ${Math.round(performance.now() - started)} ms)`)}`,
  );
  if (code !== exitCode) throw new Error(`${tool} ended with exit code ${code}`);
}

const repo = 'demo/shop';
const branch = 'cap-discounts';
const edit = (old_text, new_text) => [{ path: 'src/prices.js', edits: [{ old_text, new_text }] }];

async function demonstrate(binary) {
  say('Starting a throwaway forge, with a user and a small repository.');
  const forge = await startForge(binary, { settings: QUICK_QUEUES });
  const user = await createUser(forge, 'demo');
  const shop = await createShop(user);
  const show = (...call) => showCall(user, ...call);
  console.log('Each call below is a tool that an MCP client would call, and each result is what the model would read.');

  say('1. Which forge is this?');
  await show('get_server_info', {});

  say('2. Report a bug. A misspelt label is an error, not an issue without its label.');
  const report = { repo, title: 'A discount over 100% gives a negative price' };
  await show('create_issue', { ...report, labels: 'bgu' }, 1);
  await show('create_issue', { ...report, labels: 'bug' });
  await show('list_issues', { repo });

  say('3. Find the code, without a clone.');
  await show('search_code', { repo, query: 'function discounted' });
  await show('get_file_content', { repo, path: 'src/prices.js', start_line: 6, end_line: 8 });

  say('4. Edit it, commit to a new branch and open a pull request, in one call. The edit has a mistake.');
  const files = edit('Math.round((amount * (100 - percent)) / 100)', '(amount * Math.max(0, 100 - percent)) / 100');
  await show('commit_changes', {
    repo,
    new_branch: branch,
    message: 'Cap discounts',
    pr_title: 'Cap discounts at 100%',
    files,
  });

  const log = await shop.runChecks(branch);
  say(
    `5. The demo, acting as the runner, ran the tests and sent the forge a log of ${number(log.lines)} lines (${number(log.bytes)} bytes). Why did they fail?`,
  );
  await show('explain_ci_failure', { repo, index: 3 });

  say('6. Mend it, and wait for the checks.');
  await show('commit_changes', {
    repo,
    branch,
    message: 'Round to whole cents',
    files: edit(
      '(amount * Math.max(0, 100 - percent)) / 100',
      'Math.round((amount * Math.max(0, 100 - percent)) / 100)',
    ),
  });
  await shop.runChecks(branch);
  await show('pr_build_wait', { repo, index: 3 });

  await forge.stop();
  say(`${forge.title} is stopped, and its files will be removed.`);
}

const { binaries, whyNone } = await findForgejos();
if (whyNone) say(`This runs on Gitea and not on Forgejo: ${whyNone}.`);
for (const binary of whyNone ? [await findGitea()] : binaries) await demonstrate(binary);
say('The README says how to connect a client to your own forge.');
