import type { ClientFlags } from './client-command.js';
import { safeLine } from './escape.js';
import { print, printJsonLines } from './output.js';

type Cell = string | number | null | undefined;

/** By heading. Text of unknown width on screen, such as a name, goes last. */
export type Columns<Row> = Record<string, (row: Row) => Cell>;

export function printTable<Row>(columns: Columns<Row>, rows: readonly Row[]): Promise<void> {
  const headings = Object.keys(columns);
  const lines = [
    headings,
    ...rows.map((row) => Object.values(columns).map((of) => safeLine(String(of(row) ?? '-')))),
  ];
  const widths = headings.map((_, column) =>
    lines.reduce((most, cells) => Math.max(most, cells[column]!.length), 0),
  );
  const padded = lines.map((cells) => cells.map((cell, column) => cell.padEnd(widths[column]!)).join('  '));
  return print(padded.map((line) => `${line.trimEnd()}\n`).join(''));
}

/** A table, or with --json one object a line. */
export async function printRows<Row>(
  columns: Columns<Row>,
  source: AsyncIterable<Row> | Row[],
  { json }: ClientFlags,
): Promise<void> {
  const rows: Row[] = [];
  for await (const row of source) rows.push(row);
  if (!json) await printTable(columns, rows);
  else if (rows.length > 0) await printJsonLines(rows.map((row) => JSON.stringify(row)));
}
