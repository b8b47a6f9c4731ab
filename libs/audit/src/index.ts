export { type Activity, type Deed, readActivity } from './activity.js';
export { type Extension, verifyExtension } from './extension.js';
export { Finding } from './finding.js';
export {
  type ExportOrigin,
  exportedIdOf,
  type Manifest,
  manifestPieces,
  type StreamEnd,
} from './manifest.js';
export type { Identity } from './identities.js';
export { writeNewFile } from './new-file.js';
export { readSession } from './session-state.js';
export { verifyExport } from './verify.js';
