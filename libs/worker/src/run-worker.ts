import { once } from 'node:events';
import { workerClient } from '@turnlog/sdk';
import { retrying } from './retrying.js';
import { readSettings, type RunWorkerOptions } from './settings.js';
import { Worker } from './worker.js';

/** Under npm one Ctrl-C arrives twice, so only a later one ends the process at once. */
const SECOND_INTERRUPT_MS = 500;

/**
 * Runs an agent against a server, and resolves when the worker has drained. It waits for a server that is
 * away, and rejects if the server refuses the worker.
 */
export async function runWorker<State>(options: RunWorkerOptions<State>): Promise<void> {
  if (options.signal) return runUntil(options.signal, options);

  const stop = new AbortController();
  const drain = (): void => {
    stop.abort();
    setTimeout(() => process.off('SIGINT', drain), SECOND_INTERRUPT_MS).unref();
  };
  process.on('SIGTERM', drain).on('SIGINT', drain);
  try {
    await runUntil(stop.signal, options);
  } finally {
    process.off('SIGTERM', drain).off('SIGINT', drain);
  }
}

async function runUntil(signal: AbortSignal, options: RunWorkerOptions): Promise<void> {
  const settings = readSettings(options, process.env);
  const protocol = workerClient(settings);
  // A claim for no session proves the key and takes nothing.
  const greeting = { worker_id: settings.workerId, profiles: settings.profiles, max: 0, wait: 0 };
  try {
    await retrying(() => protocol.claim(greeting, signal), signal, settings.onOutage);
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  if (signal.aborted) return;

  const stopped = once(signal, 'abort');
  await options.onConnected?.();
  const worker = new Worker({ ...settings, protocol });
  await Promise.race([worker.claiming, stopped]).finally(() => worker.stop());
}
