// Real assistants use the entries that `setup` prints. Each has a scratch home, and telemetry and updates off. Its
// proxy is a server on loopback that refuses everything, so it reaches only the scripted model and this program.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { startDaemon } from '../support/daemon.js';
import { createRepository, createUser, writeFiles } from '../support/forge.js';
import { replyJson, serve } from '../support/http.js';
import { run } from '../support/process.js';
import { program, root, scratch } from '../support/programs.js';
import { scriptedModel } from './scripted-model.js';

const installed = (file) => path.join(process.env.CLIENTS, file);
const PLATFORM = `${process.platform}-${process.arch}`;
const PROMPT = 'Follow the script.';

// Each turns an entry and the model's URL into the files, command and variables of one unattended run.
const ASSISTANTS = {
  'claude-code': (entry, model) => ({
    files: { 'entry.json': entry },
    command: installed(`@anthropic-ai/claude-code-${PLATFORM}/claude`),
    args: ['-p', PROMPT, '--mcp-config', 'entry.json', '--allowedTools', 'mcp__forgejo'],
    env: {
      ANTHROPIC_BASE_URL: model,
      ANTHROPIC_API_KEY: 'unused',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_AUTOUPDATER: '1',
      DISABLE_TELEMETRY: '1',
    },
  }),
  codex: (entry, model) => ({
    files: {
      '.codex/config.toml': `model = "scripted"
model_provider = "scripted"
# What Codex keeps of a result for the models that it knows.
tool_output_token_limit = 10000
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false
model_providers.scripted = { name = "scripted", base_url = "${model}/v1", wire_api = "responses" }
${entry}`,
    },
    command: process.execPath,
    args: [installed('@openai/codex/bin/codex.js'), 'exec', '--skip-git-repo-check', PROMPT],
  }),
  opencode: (entry, model) => ({
    files: {
      'opencode.json': JSON.stringify({
        ...JSON.parse(entry),
        autoupdate: false,
        share: 'disabled',
        model: 'anthropic/scripted',
        provider: { anthropic: { models: { scripted: {} }, options: { baseURL: `${model}/v1`, apiKey: 'unused' } } },
      }),
    },
    command: installed(`opencode-${PLATFORM}/bin/opencode`),
    args: ['run', '--pure', PROMPT],
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      npm_config_offline: 'true',
    },
  }),
  gemini: (entry, model) => ({
    files: {
      '.gemini/settings.json': JSON.stringify({
        ...JSON.parse(entry),
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        security: { auth: { selectedType: 'gemini-api-key' }, folderTrust: { enabled: false } },
        tools: { allowed: ['mcp_forgejo_*'] },
      }),
    },
    command: process.execPath,
    args: [installed('@google/gemini-cli/bundle/gemini.js'), '--model', 'scripted', '--prompt', PROMPT],
    env: { GOOGLE_GEMINI_BASE_URL: model, GEMINI_API_KEY: 'unused' },
  }),
};

const refuser = await serve((request, response) => replyJson(response, {}, 403));
const NO_OTHER_HOST = Object.fromEntries(
  Object.entries({ HTTP_PROXY: refuser.url, HTTPS_PROXY: refuser.url, NO_PROXY: '127.0.0.1' }).flatMap((pair) => [
    pair,
    [pair[0].toLowerCase(), pair[1]],
  ]),
);

async function launch({ files = {}, command, args, env }, HOME, variables) {
  writeFiles(HOME, files);
  const running = promisify(execFile)(command, args, {
    cwd: HOME,
    env: { PATH: process.env.PATH, HOME, ...NO_OTHER_HOST, ...env, ...variables },
    timeout: 180000,
  });
  running.child.stdin.end();
  const { stdout, stderr } = await running;
  return stdout + stderr;
}

const user = await createUser();
const lines = Array.from({ length: 3000 }, (_, index) => `\tputs("line ${index + 1} of a long file");`);
const repository = await createRepository(user, { private: true, files: { 'long.c': `${lines.join('\n')}\n` } });
await repository.api('POST', '/issues', { title: 'A private matter' });
const repo = repository.fullName;
const CALLS = [
  ['get_issue', { repo, index: 1 }],
  ['get_file_content', { repo, path: 'long.c' }],
];
const { stdout: window } = await run(['call', CALLS[1][0], '--args', JSON.stringify(CALLS[1][1])], { env: user.env });
const lineNumbers = (text) => text.match(/(?<=line )\d+(?= of a long)/g);

/** Runs the script, checks that both results reached the model whole, and returns the model's last prompt. */
async function converse(t, describeRun, HOME, variables) {
  const model = await scriptedModel(CALLS);
  t.after(model.close);
  const output = await launch(describeRun(model.url), HOME, variables);
  assert.equal(model.results.length, CALLS.length, output);
  assert.match(model.results[0], /A private matter/);
  assert.ok(window.length > 25000, 'the result fills the default budget');
  assert.equal(lineNumbers(model.results[1])?.join(), lineNumbers(window).join(), model.results[1].slice(0, 500));
  return model.prompt;
}

for (const [name, assistant] of Object.entries(ASSISTANTS)) {
  test(`${name} makes calls over stdio, with the token in a variable that the configuration names`, async (t) => {
    const config = { connections: { work: { baseUrl: user.instance.url, tokenEnv: 'WORK_TOKEN' } } };
    const { stdout: entry } = await run(['setup', name], { config });
    const prompt = await converse(t, (model) => assistant(entry, model), scratch(), { WORK_TOKEN: user.token });
    assert.equal(prompt.includes('_list_wiki_pages'), name === 'claude-code');
  });

  test(`${name} makes calls over HTTP`, async (t) => {
    const daemon = await startDaemon({ t, env: user.env });
    const { stdout: entry } = await run(['setup', name, '--url', daemon.url]);
    await converse(t, (model) => assistant(entry, model), scratch(), { FORGEJO_MCP_TOKEN: daemon.token });
  });
}

test('Claude Code installs the plugin, and makes calls with the token that login saved', async (t) => {
  const [HOME, bin] = [scratch(), scratch()];
  fs.symlinkSync(program, path.join(bin, 'forgejo-mcp'));
  assert.equal((await run(['login', user.instance.url], { env: { HOME }, input: user.token })).code, 0);
  const claude = (args, model = refuser.url) => ({ ...ASSISTANTS['claude-code']('', model), files: {}, args });
  const plugin = path.join(root, 'packaging/plugin');
  await launch(claude(['plugin', 'validate', plugin]), HOME);
  await launch(claude(['plugin', 'marketplace', 'add', plugin]), HOME);
  await launch(claude(['plugin', 'install', 'forgejo@forgejo-mcp']), HOME);
  const args = ['-p', PROMPT, '--allowedTools', 'mcp__plugin_forgejo_forgejo'];
  await converse(t, (model) => claude(args, model), HOME, { PATH: `${bin}:${process.env.PATH}` });
});
