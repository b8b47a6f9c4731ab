import type { Row } from './generation.js';

const quoted = (names: readonly string[]): string => names.map((name) => `"${name}"`).join(', ');

/** The statement that inserts or replaces what `select` yields. */
export function upsertStatement(
  table: string,
  key: readonly string[],
  columns: string[],
  select: string,
): string {
  const updates = columns
    .filter((name) => !key.includes(name))
    .map((name) => `"${name}" = excluded."${name}"`);
  return `INSERT INTO ${table} (${quoted(columns)}) ${select} ON CONFLICT (${quoted(key)}) DO UPDATE SET ${updates.join(', ')}`;
}

/** The rows as one JSON parameter, an array for each. The column's type turns digits back into an integer. */
export function rowsAsJson(rows: readonly Row[]): string {
  return JSON.stringify(
    rows.map((row) =>
      Object.values(row).map((value) => (typeof value === 'bigint' ? value.toString() : value)),
    ),
  );
}
