import { once } from 'node:events';
import { workerClient } from '@turnlog/sdk';
import { retrying } from './retrying.js';
import { readSettings, type RunWorkerOptions } from './settings.js';
import { onStopSignal } from './stop-signal.js';
import { Worker } from './worker.js';

/**
 * Runs an agent against a server, and resolves when the worker has drained. It waits for a server that is
 * away, and rejects if the server refuses the worker.
 */
export async function runWorker<State>(options: RunWorkerOptions<State>): Promise<void> {
  if (options.signal) return runUntil(options.signal, options);

  const stop = new AbortController();
  const stopListening = onStopSignal(() => stop.abort());
  await runUntil(stop.signal, options).finally(stopListening);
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
