// A real forge of a suite's own.
import { findForgejos, findGitea } from '../../tests/support/forge-programs.js';
import { QUICK_QUEUES, startForge } from '../../tests/support/forge-server.js';

/** The last Forgejo that FORGEJO_BIN lists or, where there is no Forgejo, Gitea. Its `title` says which. */
export async function startRealForge({ https = false } = {}) {
  const binary = (await findForgejos()).binaries.at(-1) ?? (await findGitea());
  return startForge(binary, { https, settings: { ...QUICK_QUEUES, indexer: { ISSUE_INDEXER_TYPE: 'db' } } });
}
