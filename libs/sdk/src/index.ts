export type * from './audit.js';
export { Turnlog } from './client.js';
export type * from './codes.js';
export { BlockedError, TurnlogError } from './error.js';
export type { AppendedBatch, AppendOptions, NewEvent, ReadOptions } from './events.js';
export type {
  CheckLine,
  CheckOptions,
  CheckResult,
  Difference,
  Generation,
  ProjectionStatus,
} from './projections.js';
export type { CallOptions, ClientOptions, ListOptions, WriteOptions } from './transport.js';
export { parseEventLines } from './framing.js';
export type { Output } from './outputs.js';
export type { Reply, RequestContext, RequestHandler } from './request-handling.js';
export { waitForReceipt } from './wait-for-receipt.js';
export { followTurn, waitForTurn } from './wait-for-turn.js';
export type { WaitOptions } from './watch.js';
export type * from './wire.js';
export { workerClient } from './worker-client.js';
export * from './worker-protocol.js';
export type { WorkersStatus, WorkerStatus } from './workers.js';
export type * from './workspace-wire.js';
