// The configuration that gh and glab leave after a login.
import fs from 'node:fs';
import path from 'node:path';
import { writeFiles } from './forge.js';

/** `home` is the program's XDG_CONFIG_HOME. */
export function logIn(program, home, host, token) {
  const files = {
    gh: {
      'gh/hosts.yml': `"${host}":\n  user: me\n  oauth_token: ${token}\n  users:\n    me:\n      oauth_token: ${token}\n`,
      'gh/config.yml': 'version: "1"\n',
    },
    glab: {
      'glab-cli/config.yml': `check_update: false\ntelemetry: false\nhosts:\n  "${host}":\n    token: ${token}\n`,
    },
  }[program];
  writeFiles(home, files);
  for (const file of Object.keys(files)) fs.chmodSync(path.join(home, file), 0o600);
}
