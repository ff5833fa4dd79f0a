// A caller's own token is for the forge that vouched for it, whatever a reload does afterwards.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { startDaemon } from '../support/daemon.js';
import { replyJson, serve } from '../support/http.js';
import { scratch } from '../support/programs.js';
import { dial, getIssue, headOf, legacy } from '../support/streamable.js';

test('a token that was let in before a reload is not sent to another forge after it', async (t) => {
  const startForge = () => serve((_, response) => replyJson(response, { login: 'alice', number: 1, title: 'Found' }));
  const [first, second] = [await startForge(), await startForge()];
  const file = path.join(scratch(), 'config.json');
  const configure = ({ url }) => fs.writeFileSync(file, JSON.stringify({ connections: { work: { baseUrl: url } } }));
  configure(first);
  const daemon = await startDaemon({ t, args: ['--auth', 'forge-token', '--config', file] });
  const body = JSON.stringify(getIssue(legacy, 1).message);
  for (const [reloads, forge, expected] of [
    [1, first, /Found/],
    [2, second, /expired or was revoked/],
  ]) {
    const connection = await dial(daemon);
    t.after(() => connection.socket.destroy());
    connection.socket.write(
      headOf({ token: 'a'.repeat(40) }, `Content-Length: ${body.length}`, 'Expect: 100-continue'),
    );
    await connection.until(/100 Continue/);
    configure(forge);
    daemon.child.kill('SIGHUP');
    await daemon.logged(new RegExp(`(reloaded the configuration[^]*){${reloads}}`));
    connection.socket.write(body);
    await connection.until(/"result"/);
    assert.match(connection.text(), expected);
  }
  assert.deepEqual(
    second.requests.map(({ url }) => url),
    [],
  );
});
