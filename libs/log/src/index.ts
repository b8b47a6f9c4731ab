export * from './chunk.js';
export * from './errors.js';
export * from './event-id.js';
export * from './event-log.js';
export * from './line.js';
export * from './reading.js';
export * from './sqlite/sqlite-log.js';
export * from './streams.js';
