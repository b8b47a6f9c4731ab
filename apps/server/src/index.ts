export { serve } from './start/serve.js';
export type { ServeOptions } from './start/settings.js';
