export { Turnlog } from './client.js';
export { TurnlogError } from './error.js';
export type { AppendedBatch, AppendOptions, NewEvent, ReadOptions } from './events.js';
export type { CallOptions, ClientOptions, ListOptions, WriteOptions } from './transport.js';
export { followTurn, waitForTurn } from './wait-for-turn.js';
export type * from './wire.js';
export { workerClient } from './worker-client.js';
export type * from './worker-protocol.js';
