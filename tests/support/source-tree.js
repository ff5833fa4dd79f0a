// A real source tree of several thousand files on a real forge: this project's node_modules.
import fs from 'node:fs';
import path from 'node:path';
import { createRepository, git } from './forge.js';
import { root } from './programs.js';

/** A repository that holds the tree at main. Its clone has the objects, but no working files. */
export async function pushSourceTree(user) {
  const repository = await createRepository(user);
  const inTree = (...args) =>
    git(repository.clone, `--work-tree=${fs.realpathSync(path.join(root, 'tests/node_modules'))}`, ...args);
  inTree('config', 'core.compression', '1');
  inTree('config', 'pack.window', '0');
  // Every file goes straight into one pack, which is several times faster than a file for each.
  inTree('-c', 'core.bigFileThreshold=1', 'add', '--all', '--force');
  inTree('commit', '-q', '-m', 'Add the tree');
  repository.push();
  return repository;
}
