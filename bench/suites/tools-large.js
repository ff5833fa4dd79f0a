// Every tool by every way in, on a large project. This takes several minutes.
import { timeEveryTool } from '../support/every-tool.js';

export default () => timeEveryTool('large', { rows: 3000, some: 200, logs: 10 });
