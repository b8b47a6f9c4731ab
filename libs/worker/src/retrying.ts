import { setTimeout as sleep } from 'node:timers/promises';
import { asFailure } from './failures.js';

export const POLL_SECONDS = 30;
const MAX_BACKOFF_MS = 2000;
/** A 500 may be a passing fault, or one that the same call meets every time. */
const MAX_RETRIES_OF_500 = 4;
const MIN_POLL_MS = 500;

/** Sends a call again for as long as its failure may pass, or until the signal aborts. */
export async function retrying<Result>(
  call: () => Promise<Result>,
  signal: AbortSignal,
  onOutage?: (error: Error) => void,
): Promise<Result> {
  for (let attempt = 0, faults = 0; ; attempt++) {
    try {
      return await call();
    } catch (error) {
      const { retryable, status } = asFailure(error);
      if (!retryable && !(status === 500 && faults++ < MAX_RETRIES_OF_500)) throw error;
      if (attempt === 0) onOutage?.(error as Error);
      const backoff = Math.min(MAX_BACKOFF_MS, 50 * 2 ** attempt);
      await sleep(backoff * (0.5 + Math.random() / 2), undefined, { signal });
    }
  }
}

/** Repeats a long poll until it gives news. A stopping server answers at once with none, hence the pause. */
export async function polling<News>(
  poll: () => Promise<News | null>,
  signal: AbortSignal,
  onOutage?: (error: Error) => void,
): Promise<News> {
  for (;;) {
    const notBefore = performance.now() + MIN_POLL_MS;
    const news = await retrying(poll, signal, onOutage);
    if (news !== null) return news;
    await sleep(Math.max(0, notBefore - performance.now()), undefined, { signal });
  }
}
