import { type ReactNode, useSyncExternalStore } from 'react';

const COUNT = new Intl.NumberFormat();
/** Never rounded up, since an amount may be a lower bound. */
const USD = { style: 'currency', currency: 'USD', roundingMode: 'trunc' } as const;
const DOLLARS = new Intl.NumberFormat(undefined, { ...USD, maximumFractionDigits: 6 });
const TINY_DOLLARS = new Intl.NumberFormat(undefined, { ...USD, maximumSignificantDigits: 2 });
const AGO = new Intl.RelativeTimeFormat('en', { numeric: 'auto', style: 'short' });
const AGO_UNITS = [
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
] as const;
const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];

export const count = (number: number): string => COUNT.format(number);

/** From the wire's decimal string, so that no digit is lost on the way. */
export const dollars = (amount: string): string =>
  (Number(amount) > 0 && Number(amount) < 1e-6 ? TINY_DOLLARS : DOLLARS).format(amount as `${number}`);

export function bytes(size: number): string {
  const power = Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log2(Math.max(1, size)) / 10));
  return `${count(Math.round((size / 1024 ** power) * 10) / 10)} ${BYTE_UNITS[power]}`;
}

const TICK_SECONDS = 20;
const lastTick = (): number => Math.floor(Date.now() / 1000 / TICK_SECONDS) * TICK_SECONDS;

function everyTick(notify: () => void): () => void {
  const timer = setInterval(notify, TICK_SECONDS * 1000);
  return () => clearInterval(timer);
}

/** How long ago, with the exact time on hover. */
export function Ago({ time }: { time: string }): ReactNode {
  const date = new Date(time);
  const seconds = useSyncExternalStore(everyTick, lastTick) - date.getTime() / 1000;
  const [unit, length] = AGO_UNITS.find(([, each]) => seconds >= each) ?? [];
  return (
    <time dateTime={time} title={date.toLocaleString()}>
      {unit ? AGO.format(-Math.floor(seconds / length), unit) : 'just now'}
    </time>
  );
}
