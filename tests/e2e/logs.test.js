import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { bury, captured, quotedLines } from '../support/failure-logs.js';
import { createRepository, createUser } from '../support/forge.js';
import { connect } from '../support/mcp.js';
import { eventually } from '../support/programs.js';
import { createRunner, workflow } from '../support/runner.js';

const numbered = Array.from({ length: 4000 }, (_, i) => `step ${i + 1} of the naïve build`);
const failure = captured('tuning', 'gcc-undeclared');
const buried = [...failure, ...bury([], 1).lines];
const jobs = {};
let owner, repository, mcp, sha;

before(async () => {
  owner = await createUser();
  repository = await createRepository(owner);
  repository.commit({
    '.gitea/workflows/ci.yml': workflow(['build', 'long', 'silent', 'queued'], { on: ['pull_request'] }),
  });
  sha = repository.commit({ 'sum.c': 'int sum;\n' }, { branch: 'topic' });
  repository.push('main', 'topic');
  await eventually(
    async () =>
      (await repository.api.raw('POST', '/pulls', { title: 'Add sums', head: 'topic', base: 'main' })).status === 201,
    'the push to be noticed',
  );
  const runner = await createRunner(owner, repository);
  for (const name of ['build', 'long', 'silent']) jobs[name] = await runner.take();
  await jobs.build.finish('failure', ['Checking out', ...buried]);
  await jobs.long.finish(
    'success',
    numbered.map((line) => `0%\r\x1b[32m${line}\x1b[0m`),
  );
  await repository.api('POST', `/statuses/${sha}`, {
    state: 'error',
    context: 'coverage',
    description: 'Fell by 3%',
    target_url: 'https://coverage.example.com/1',
  });
  mcp = await connect({ env: owner.env, defaults: { repo: repository.fullName } });
  // Where the API takes no id for a run or job, the tools give a handle.
  const { run_id } = (await mcp.call('build_status', { ref: 'topic' })).failing.find((check) => check.run_id);
  for (const { name, id } of await mcp.all('list_action_run_jobs', { run_id })) jobs[name] = { id, runId: run_id };
});
after(() => mcp.close());

async function follow(first) {
  const pages = [];
  for (let args = first; args; args = pages.at(-1).header.next) pages.push(await mcp.read('get_action_job_logs', args));
  return pages;
}

test('a log is read from its end, clean, and next leads back to its beginning', async () => {
  const pages = await follow({ job_id: jobs.long.id });
  assert.ok(pages.every(({ text }) => Buffer.byteLength(text) <= 20000));
  assert.ok(Buffer.byteLength(pages[0].text) > 19900);
  assert.equal(pages[0].header.start_line, undefined, 'only the end was fetched');
  assert.equal(pages.at(-1).header.start_line, 1);
  assert.equal(
    pages
      .reverse()
      .map(({ text }) => text)
      .join(''),
    `${numbered.join('\n')}\n`,
  );
});

test('offset reads on from a line', async () => {
  const pages = await follow({ job_id: jobs.long.id, offset: 2500 });
  assert.equal(pages.map(({ text }) => text).join(''), `${numbered.slice(2499).join('\n')}\n`);
  assert.equal(pages[0].header.start_line, 2500);
  assert.deepEqual([pages.at(-1).header.end_line, pages.at(-1).header.total_lines], [4000, 4000]);
  const beyond = await mcp.read('get_action_job_logs', { job_id: jobs.long.id, offset: 4001 });
  assert.deepEqual([beyond.header.total_lines, beyond.text], [4000, '']);
});

test('grep finds each match in the whole log once', async () => {
  const { header, text } = await mcp.read('get_action_job_logs', {
    job_id: jobs.long.id,
    grep: 'STEP 7 of',
    context: 1,
  });
  assert.equal(text, `6-${numbered[5]}\n7:${numbered[6]}\n8-${numbered[7]}\n`);
  assert.deepEqual([header.matches, header.total_lines], [1, 4000]);
  const pages = await follow({ job_id: jobs.long.id, grep: '^step \\d*00 ', context: 0, max_chars: 500 });
  assert.ok(pages.length > 2);
  assert.deepEqual(
    pages.flatMap((page) => quotedLines(page.text)).map(({ number }) => number),
    Array.from({ length: 40 }, (_, i) => 100 * (i + 1)),
  );
  assert.match(
    (await mcp.read('get_action_job_logs', { job_id: jobs.long.id, grep: 'step\\|error' })).header.note,
    /write a\|b/,
  );
  assert.match(
    await mcp.fail('get_action_job_logs', { job_id: jobs.long.id, grep: 'sum(' }),
    /not a valid regular expression: missing closing/,
  );
});

test('a job without a log says why', async () => {
  assert.match(await mcp.fail('get_action_job_logs', { job_id: jobs.queued.id }), /\(queued\) has no log/);
  assert.match(
    await mcp.fail('get_action_job_logs', { job_id: jobs.silent.id }),
    /\(in_progress\) has probably written no output/,
  );
  assert.match(await mcp.fail('get_action_job_logs', { job_id: 987654321 }), /987654321|use the job_id that/);
});

for (const [source, argumentsFor] of [
  ['a pull request', () => ({ index: 1 })],
  ['a ref', () => ({ ref: 'topic' })],
  ['a run', () => ({ run_id: jobs.build.runId })],
]) {
  test(`a failure thousands of lines before the end is explained, from ${source}`, async (t) => {
    const { header, text } = await mcp.read('explain_ci_failure', argumentsFor());
    assert.equal(header.sha, sha);
    assert.deepEqual(
      header.failures.flatMap(({ log_lines }) => log_lines ?? []),
      [buried.length + 1],
    );
    assert.equal(header.pending, 2);
    assert.ok(Buffer.byteLength(text) <= 4096);
    const cause = quotedLines(text).find(({ matters }) => matters);
    assert.match(cause.text, /^sum\.c:3:16: error: ‘totl’ undeclared/);
    await t.test('and its job and line lead into the log', async () => {
      assert.deepEqual(
        header.failures.filter(({ job_id }) => job_id).map(({ job_id, log_lines }) => [job_id, log_lines]),
        [[jobs.build.id, buried.length + 1]],
      );
      const there = await mcp.read('get_action_job_logs', {
        job_id: jobs.build.id,
        offset: cause.number,
        max_chars: 200,
      });
      assert.ok(there.text.startsWith(`${cause.text}\n`));
    });
  });
}

test('a check from outside CI gives its description and link', async () => {
  const { failures } = await mcp.call('explain_ci_failure', { index: 1 });
  const { description, html_url, note } = failures.find(({ name }) => name === 'coverage');
  assert.deepEqual([description, html_url, note], ['Fell by 3%', 'https://coverage.example.com/1', undefined]);
});

test('where nothing failed there is nothing to explain', async () => {
  const { conclusion, failures } = await mcp.call('explain_ci_failure', { ref: 'main' });
  assert.deepEqual([conclusion, failures], ['no_checks', []]);
});

test('someone who may not list runs gets the explanation in a public repository, and the reason in a private one', async (t) => {
  const visitor = await createUser();
  const session = await connect({ t, env: visitor.env });
  assert.match(
    (await session.read('explain_ci_failure', { repo: repository.fullName, index: 1 })).text,
    /‘totl’ undeclared/,
  );

  const hidden = await createRepository(owner, {
    private: true,
    files: { '.gitea/workflows/ci.yml': workflow(['build']) },
  });
  await hidden.api('PUT', `/collaborators/${visitor.name}`, { permission: 'write' });
  await (await (await createRunner(owner, hidden)).take()).finish('failure', failure);
  const { failures } = await session.call('explain_ci_failure', { repo: hidden.fullName, ref: 'main' });
  assert.match(failures[0].note, /only in a public repository/);
  assert.match(failures[0].html_url, /\/actions\/runs\/1\/jobs\/0$/);
});
