import { FOLDED_SLICE_BYTES, giveWay } from '@turnlog/log';
import { quoted, type Row } from '../generations/changes.js';
import type { Snapshot } from '../generations/generation.js';
import type { Table } from '../projecting/tables.js';

export interface Difference {
  readonly table: string;
  readonly key: Record<string, string>;
  /** `missing` and `extra` say it of the stored row, and name no field. */
  readonly kind: 'differs' | 'missing' | 'extra';
  /** A column, or a path into its JSON, such as `state.usage.costUsd`. */
  readonly field: string | null;
  /** As JSON, cut short. Null where there is no such value. */
  readonly stored: string | null;
  readonly rebuilt: string | null;
}

type Keyed = Pick<Table, 'name' | 'key'>;
type Field = [path: string, stored: unknown, rebuilt: unknown];

const MAX_ROWS_PER_PAGE = 250;
/** A row takes about as long to compare as this much of the log takes to fold. */
const ROW_BYTES = 512;
const MAX_SHOWN_LENGTH = 200;
/** These hold JSON, whose members may come in any order. */
const JSON_COLUMN = 'state';

/** Compares one table of two generations, a page at a time, and gives the number of rows that it should hold. */
export async function compareTable(
  table: Keyed,
  stored: Snapshot,
  rebuilt: Snapshot,
  report: (difference: Difference) => void,
): Promise<number> {
  const found = (row: Row, kind: Difference['kind'], [field, ...values]: Field | [] = []): void => {
    const key = Object.fromEntries(table.key.map((column) => [column, String(row[column])]));
    const [storedValue, rebuiltValue] = values.map(shown);
    report({
      table: table.name,
      key,
      kind,
      field: field ?? null,
      stored: storedValue ?? null,
      rebuilt: rebuiltValue ?? null,
    });
  };

  let rowCount = 0;
  let storedCount = 0;
  for await (const [row, storedRow] of withCounterparts(table, rebuilt, stored)) {
    rowCount++;
    if (!storedRow) found(row, 'missing');
    else {
      storedCount++;
      for (const field of differingFields('', storedRow, row)) found(row, 'differs', field);
    }
  }

  const [all] = await stored.select(`SELECT count(*) AS count FROM ${stored.table(table.name)}`);
  if (Number(all!.count) > storedCount) {
    for await (const [row, rebuiltRow] of withCounterparts(table, stored, rebuilt))
      if (!rebuiltRow) found(row, 'extra');
  }
  return rowCount;
}

/** Every row of one generation, with the row of the same key in the other. */
async function* withCounterparts(
  { name, key }: Keyed,
  one: Snapshot,
  other: Snapshot,
): AsyncGenerator<[Row, Row | undefined]> {
  const keyOf = (row: Row): Row => Object.fromEntries(key.map((column) => [column, row[column]!]));
  const where = (snapshot: Snapshot, operator: string, rows: readonly Row[]): string =>
    `WHERE (${quoted(key)}) ${operator} (${snapshot.selectRows(snapshot.table(name), key, rows.map(keyOf))})`;

  for (let last: Row | undefined; ;) {
    const limit = Math.min(MAX_ROWS_PER_PAGE, Math.ceil((await giveWay(FOLDED_SLICE_BYTES)) / ROW_BYTES));
    const rows = await one.select(
      `SELECT * FROM ${one.table(name)} ${last ? where(one, '>', [last]) : ''} ORDER BY ${quoted(key)} LIMIT ${limit}`,
    );
    if (rows.length === 0) return;
    const counterparts = await other.select(`SELECT * FROM ${other.table(name)} ${where(other, 'IN', rows)}`);
    const idOf = (row: Row): string => key.map((column) => row[column]).join('\n');
    const byId = new Map(counterparts.map((row) => [idOf(row), row]));
    for (const row of rows) yield [row, byId.get(idOf(row))];
    last = rows.at(-1);
  }
}

function* differingFields(path: string, stored: unknown, rebuilt: unknown): Generator<Field> {
  if (stored === rebuilt) return;
  const [left, right] = path === JSON_COLUMN ? [parsed(stored), parsed(rebuilt)] : [stored, rebuilt];
  if (!isObject(left) || !isObject(right) || Array.isArray(left) !== Array.isArray(right))
    return yield [path, left, right];
  for (const member of new Set([...Object.keys(right), ...Object.keys(left)]))
    yield* differingFields(path ? `${path}.${member}` : member, left[member], right[member]);
}

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;

function parsed(text: unknown): unknown {
  try {
    return JSON.parse(text as string);
  } catch {
    return text;
  }
}

function shown(value: unknown): string | undefined {
  const text = typeof value === 'bigint' ? String(value) : (JSON.stringify(value) as string | undefined);
  return text && text.length > MAX_SHOWN_LENGTH ? `${text.slice(0, MAX_SHOWN_LENGTH)}…` : text;
}
