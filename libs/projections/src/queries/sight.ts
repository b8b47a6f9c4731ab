import type { Sight, VisibleBy } from '@turnlog/domain';

type Way = Partial<Record<VisibleBy, string | { in: string[] }>>;

/** Up to this many values of a column are each a condition of their own, which an index serves in order. */
const MAX_SEPARATE_VALUES = 4;

/** Conditions on a row, of which any one lets the caller see it. */
export function waysToSee(sight: NonNullable<Sight>): Way[] {
  return Object.entries(sight).flatMap(([column, values]): Way[] =>
    values.length > MAX_SEPARATE_VALUES
      ? [{ [column]: { in: [...values] } }]
      : values.map((value) => ({ [column]: value })),
  );
}
