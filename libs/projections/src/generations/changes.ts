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
  /** A statement that yields these columns of these rows. */
  selectRows(table: string, columns: readonly string[], rows: readonly Row[]): string;
}

const ROWS_PER_STATEMENT = 250;

export const quoted = (names: readonly string[]): string => names.map((name) => `"${name}"`).join(', ');

/** Many rows in one statement, which costs a thirtieth of Prisma's upsert for each. */
function upsert(spelling: Spelling, { name, key, rows }: TableChanges): string {
  const table = spelling.table(name);
  const columns = Object.keys(rows[0]!);
  const updates = columns
    .filter((column) => !key.includes(column))
    .map((column) => `"${column}" = excluded."${column}"`);
  return `INSERT INTO ${table} (${quoted(columns)}) ${spelling.selectRows(table, columns, rows)}
    ON CONFLICT (${quoted(key)}) DO UPDATE SET ${updates.join(', ')}`;
}

/** One script, so that the database works through it while this thread folds the next batch. */
export function scriptOf(spelling: Spelling, { from, checkpoint, tables }: Changes): string {
  const statements = [
    // The column takes no null, so this fails if the checkpoint has moved.
    `UPDATE ${spelling.table('Checkpoint')} SET "position" = NULL WHERE "position" <> ${from}`,
    upsert(spelling, { name: 'Checkpoint', key: ['logId'], rows: [checkpoint] }),
  ];
  for (const table of tables) {
    for (let start = 0; start < table.rows.length; start += ROWS_PER_STATEMENT)
      statements.push(
        upsert(spelling, { ...table, rows: table.rows.slice(start, start + ROWS_PER_STATEMENT) }),
      );
  }
  return statements.join(';\n');
}
