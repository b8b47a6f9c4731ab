export type { GenerationStore } from './generations/generation.js';
export * from './generations/stores.js';
export * from './projecting/session-fold.js';
export type { ProjectorHealth } from './projector.js';
export * from './queries/get-receipt.query.js';
export * from './queries/list-sessions.query.js';
export * from './queries/list-turns.query.js';
export * from './read-models.js';
export * from './queries/sum-usage.query.js';
