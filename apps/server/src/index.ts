export { resetOwnerOnHost } from './start/reset-owner.js';
export { serve } from './start/serve.js';
export type { ServeOptions } from './start/settings.js';
