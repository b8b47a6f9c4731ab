import { setTimeout as sleep } from 'node:timers/promises';

const MAX_BACKOFF_MS = 2000;

/** Sends a call again for as long as its failure may pass, or until the signal aborts. */
export async function retrying<Result>(call: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await call();
    } catch (error) {
      if ((error as { retryable?: boolean }).retryable !== true) throw error;
      const backoff = Math.min(MAX_BACKOFF_MS, 50 * 2 ** attempt);
      await sleep(backoff * (0.5 + Math.random() / 2), undefined, { signal });
    }
  }
}
