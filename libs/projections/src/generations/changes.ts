import type { Position } from '@turnlog/log';
import type { Checkpoint, Prisma } from '../generated/sqlite/client.js';

export type Row = Record<string, string | number | bigint | boolean | null>;

export interface TableChanges {
  readonly name: Prisma.ModelName;
  readonly key: readonly string[];
  readonly rows: readonly Row[];
}

/** What one batch writes. */
export interface Changes {
  /** The batch is refused unless the checkpoint is still here. */
  readonly from: Position;
  readonly checkpoint: Checkpoint;
  readonly tables: readonly TableChanges[];
}

/** The little that one database's SQL does not share with the other's. */
export interface Spelling {
  table(name: string): string;
  /** Yields the rows of the JSON array of objects that stands at the statement's one `?`. */
  selectRows(table: string, columns: readonly string[]): string;
}

/** An open transaction. */
export interface Dialect extends Spelling {
  /** Gives the number of rows changed. */
  execute(sql: string, json: string): Promise<number>;
}

const ROWS_PER_STATEMENT = 250;

export const quoted = (names: readonly string[]): string => names.map((name) => `"${name}"`).join(', ');

/** The column's type turns digits back into an integer. */
export const toJson = (rows: readonly Row[]): string =>
  JSON.stringify(rows, (_, value: unknown) => (typeof value === 'bigint' ? value.toString() : value));

/** Many rows in one statement, which costs a thirtieth of Prisma's upsert for each. */
function upsert(dialect: Dialect, { name, key, rows }: TableChanges, condition = ''): Promise<number> {
  const table = dialect.table(name);
  const columns = Object.keys(rows[0]!);
  const updates = columns
    .filter((column) => !key.includes(column))
    .map((column) => `"${column}" = excluded."${column}"`);
  return dialect.execute(
    `INSERT INTO ${table} AS stored (${quoted(columns)}) ${dialect.selectRows(table, columns)}
     ON CONFLICT (${quoted(key)}) DO UPDATE SET ${updates.join(', ')} ${condition}`,
    toJson(rows),
  );
}

export async function writeChanges(dialect: Dialect, { from, checkpoint, tables }: Changes): Promise<void> {
  const moved = await upsert(
    dialect,
    { name: 'Checkpoint', key: ['logId'], rows: [checkpoint] },
    `WHERE stored."position" = ${from}`,
  );
  if (moved !== 1) throw new Error('The checkpoint moved while this batch was folded.');
  for (const table of tables) {
    for (let start = 0; start < table.rows.length; start += ROWS_PER_STATEMENT) {
      await upsert(dialect, { ...table, rows: table.rows.slice(start, start + ROWS_PER_STATEMENT) });
    }
  }
}
