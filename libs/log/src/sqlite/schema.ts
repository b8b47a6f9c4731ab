import type Database from 'libsql';
import { ulid } from 'ulid';
import { UnusableLog } from '../errors.js';
import { FORMAT_VERSION, requireKnownFormat } from '../format.js';

// A row is one append, not one event: a batch then costs one insert, and a replay few rows.
// The index has all that sizing a read needs, so only the rows that are sent are visited.
const TABLES = `
  CREATE TABLE log (id TEXT NOT NULL, format_version INTEGER NOT NULL) STRICT;
  CREATE TABLE appends (
    position INTEGER PRIMARY KEY,
    stream TEXT NOT NULL,
    first_seq INTEGER NOT NULL,
    last_seq INTEGER NOT NULL,
    size INTEGER NOT NULL,
    lines BLOB NOT NULL
  ) STRICT;
  CREATE INDEX appends_by_stream ON appends (stream, last_seq, first_seq, size);`;

/** Creates the tables in an empty file, refuses one that is not ours to write, and returns the log's id. */
export function prepareSchema(db: Database.Database, path: string): string {
  const known = identify(db, path);
  if (known !== undefined) return known;
  const id = ulid();
  db.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL');
  db.exec(`BEGIN; ${TABLES} INSERT INTO log VALUES ('${id}', ${FORMAT_VERSION}); COMMIT`);
  return id;
}

/** The log's id, or undefined for an empty file. */
export function identify(db: Database.Database, path: string): string | undefined {
  const tables = db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").raw().all().flat();
  if (tables.length === 0) return undefined;
  if (!tables.includes('log')) throw new UnusableLog(`${path} is a SQLite database, but not a Turnlog log.`);

  const [id, version] = db.prepare('SELECT id, format_version FROM log').raw().get() as [string, number];
  requireKnownFormat(version, path);
  return id;
}
