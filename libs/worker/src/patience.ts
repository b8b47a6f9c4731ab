export const GAVE_UP = Symbol('gave up');

/** Waits for an agent's work, but no longer than `graceMs` after the signal has told it to stop. */
export function withinGrace<Result>(
  work: Promise<Result>,
  signal: AbortSignal,
  graceMs: number,
): Promise<Result | typeof GAVE_UP> {
  return new Promise((resolve, reject) => {
    let timer: NodeJS.Timeout | undefined;
    const startTimer = (): void => void (timer = setTimeout(resolve, graceMs, GAVE_UP));
    if (signal.aborted) startTimer();
    else signal.addEventListener('abort', startTimer);
    work.then(resolve, reject).finally(() => {
      clearTimeout(timer);
      signal.removeEventListener('abort', startTimer);
    });
  });
}
