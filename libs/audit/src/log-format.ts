/** Taken past the index of the log, which would load the database drivers. */
export { type ChainEnd, EMPTY_CHAIN, NEWLINE, StoredEvent } from '../../log/src/line.js';
export { sessionIdOf, WORKSPACE_STREAM } from '../../log/src/streams.js';
