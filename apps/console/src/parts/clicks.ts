import { type MouseEvent, useEffect, useState } from 'react';

const SETTLE_MS = 500;

/** The second click of a double click could land on whatever the first one brought up. */
export const onSingleClick =
  (isBusy: boolean, act: () => void) =>
  (click: MouseEvent): void => {
    if (click.detail < 2 && !isBusy) act();
  };

/** False just after `shown` changes, when a click was aimed at what stood there before. */
export function useIsSettled(shown: string): boolean {
  const [settled, setSettled] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setSettled(shown), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [shown]);
  return settled === shown;
}
