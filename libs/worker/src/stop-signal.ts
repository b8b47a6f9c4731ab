/** Under npm one Ctrl-C arrives twice, so only a later one counts as the second. */
const SECOND_INTERRUPT_MS = 500;

/**
 * Calls `drain` on SIGTERM or Ctrl-C. A second Ctrl-C goes to `stopAtOnce`, or else ends the process as Node does.
 * Gives the function that stops listening for the first.
 */
export function onStopSignal(drain: (signal: NodeJS.Signals) => void, stopAtOnce?: () => void): () => void {
  const listener = (signal: NodeJS.Signals): void => {
    drain(signal);
    setTimeout(() => {
      if (stopAtOnce) process.on('SIGINT', stopAtOnce);
      process.off('SIGINT', listener);
    }, SECOND_INTERRUPT_MS).unref();
  };
  process.on('SIGTERM', listener).on('SIGINT', listener);
  return () => process.off('SIGTERM', listener).off('SIGINT', listener);
}
