export type * from './agent.js';
export * from './fake-agent.js';
export * from './worker.js';
