import { TurnlogError } from './error.js';

const FIRST_DELAY_MS = 250;
const MAX_DELAY_MS = 5000;
/** A longer `Retry-After` is left to the caller, who finds it in the error. */
const MAX_RETRY_AFTER_MS = 60_000;

export function isWorthRetrying(error: unknown): error is TurnlogError {
  return error instanceof TurnlogError && error.retryable && (error.retryAfterMs ?? 0) <= MAX_RETRY_AFTER_MS;
}

/** Waits before a retry. The jitter keeps clients that failed together from returning together. */
export function backOff(earlierRetries: number, error: TurnlogError, signal?: AbortSignal): Promise<void> {
  const delay = Math.min(FIRST_DELAY_MS * 2 ** earlierRetries, MAX_DELAY_MS) * (0.5 + Math.random() / 2);
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => {
      clearTimeout(timer);
      reject(signal!.reason);
    };
    const timer = setTimeout(
      () => {
        signal?.removeEventListener('abort', abort);
        resolve();
      },
      delay + (error.retryAfterMs ?? 0),
    );
    signal?.addEventListener('abort', abort, { once: true });
  });
}
