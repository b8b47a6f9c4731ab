import type { UsageGroup } from '@turnlog/sdk';

/** Days in UTC. `until` is the day after the last. */
export interface Period {
  id: string;
  label: string;
  since: string;
  until: string;
}

export interface Day extends UsageGroup {
  id: string;
}

const DAY_MS = 86_400_000;
const DAY_NAME = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' });
const NO_USAGE = {
  name: null,
  session_count: 0,
  cost_usd: '0',
  cost_complete: true,
  token_count: 0,
  run_seconds: 0,
};

const dateOf = (time: number): string => new Date(time).toISOString().slice(0, 10);

export const dayName = (date: string): string => DAY_NAME.format(new Date(date));

export function periodsUpToToday(): Period[] {
  const now = new Date();
  const day = (offset: number): string => dateOf(now.getTime() + offset * DAY_MS);
  const month = (offset: number): string =>
    dateOf(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + offset));
  return [
    ...[7, 30, 90, 365].map((days) => ({
      id: `${days}d`,
      label: `Last ${days} days`,
      since: day(1 - days),
      until: day(1),
    })),
    { id: 'month', label: 'This month', since: month(0), until: day(1) },
    { id: 'last-month', label: 'Last month', since: month(-1), until: month(0) },
  ];
}

/** The server leaves out the days with no sessions. */
export function everyDay({ since, until }: Period, groups: UsageGroup[]): Day[] {
  const start = Date.parse(since);
  return Array.from({ length: (Date.parse(until) - start) / DAY_MS }, (_, index) => {
    const id = dateOf(start + index * DAY_MS);
    return { ...NO_USAGE, ...groups.find((group) => group.id === id), id };
  });
}
