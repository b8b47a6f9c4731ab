export type * from './wire.js';
export type * from './worker-protocol.js';
