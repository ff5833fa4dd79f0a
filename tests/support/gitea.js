// A Gitea of one's own, for the benchmarks. Tests share their forges: see forge.js.
import { findGitea } from './forge-programs.js';
import { startForge } from './forge-server.js';

export { PASSWORD } from './forge-server.js';

export const startGitea = async (options) => startForge(await findGitea(), options);
