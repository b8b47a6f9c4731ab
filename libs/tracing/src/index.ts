export { WrongTracingSetting } from './settings.js';
export { isTracing, startTracing, type Tracing } from './start.js';
