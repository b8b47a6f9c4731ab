export { acpAgent, type AcpOptions } from './acp/index.js';
export * from './agent.js';
export { fakeAgent } from './fake-agent.js';
export { SessionFolder } from './folder/session-folder.js';
export { DAY_SECONDS, readDrainSeconds, SettingOutOfRange, wholeNumber } from './number-settings.js';
export { runWorker } from './run-worker.js';
export { DEFAULT_MAX_SESSIONS, DEFAULT_PROFILE, MAX_SESSIONS, type RunWorkerOptions } from './settings.js';
export { onStopSignal } from './stop-signal.js';
export { Worker, type WorkerOptions } from './worker.js';
