import { setTimeout as sleep } from 'node:timers/promises';

/** Far above any lease, timer or backoff in the run, so that a slow machine is not taken for a stuck product. */
export const PATIENCE_MS = 180_000;

/** Whether `probe` came true in time. The time starts anew for as long as `isExcused`. */
export async function eventually(probe: () => unknown, pauseMs = 100, isExcused = () => false) {
  for (let since = performance.now(); performance.now() - since < PATIENCE_MS; await sleep(pauseMs)) {
    if (await probe()) return true;
    if (isExcused()) since = performance.now();
  }
  return false;
}
