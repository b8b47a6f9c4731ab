export type { ServeOptions } from './start/settings.js';
export * from './transfer/commands.js';
export type { Progress } from './transfer/source.js';

// These load Nest, which a backup or a copy has no use for.
export const serve: typeof import('./start/serve.js').serve = async (options) =>
  (await import('./start/serve.js')).serve(options);

export const resetOwnerOnHost: typeof import('./start/reset-owner.js').resetOwnerOnHost = async (options) =>
  (await import('./start/reset-owner.js')).resetOwnerOnHost(options);
