// Every tool by every way in, on a small project.
import { timeEveryTool } from '../support/every-tool.js';

export default () => timeEveryTool('small', { rows: 20, some: 5, logs: 1 }, { mostInSeries: 2 });
