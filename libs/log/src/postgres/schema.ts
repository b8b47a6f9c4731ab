import type pg from 'pg';
import { ulid } from 'ulid';
import { UnusableLog } from '../errors.js';
import { FORMAT_VERSION, requireKnownFormat } from '../format.js';
import { ROUTINES } from './routines.js';

// A row is one append, not one event: a batch then costs one insert, and a replay few rows.
// Large appends are compressed under the lock that all writers share, where the default method is too slow.
const TABLES = `
  CREATE TABLE turnlog.log (id text NOT NULL, format_version integer NOT NULL);
  CREATE TABLE turnlog.appends (
    position bigint PRIMARY KEY,
    first_seq bigint NOT NULL,
    last_seq bigint NOT NULL,
    size integer NOT NULL,
    stream text COLLATE "C" NOT NULL,
    lines bytea COMPRESSION lz4 NOT NULL,
    UNIQUE (stream, last_seq)
  )`;

// Not to_regclass, whose cache can predate the wait for the lock.
const SURVEY = `
  SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'turnlog') AS "hasSchema",
    EXISTS (SELECT FROM pg_tables WHERE schemaname = 'turnlog' AND tablename = 'log') AS "hasLog"`;

export async function survey(client: pg.ClientBase): Promise<{ hasSchema: boolean; hasLog: boolean }> {
  return (await client.query<{ hasSchema: boolean; hasLog: boolean }>(SURVEY)).rows[0]!;
}

/** Creates what is missing, in the caller's transaction. An existing log needs no right to create. */
export async function createMissing(client: pg.ClientBase): Promise<void> {
  await requireWritable(client);
  const { hasSchema, hasLog } = await survey(client);
  if (hasLog) return;
  if (!hasSchema) await client.query('CREATE SCHEMA turnlog');
  await client.query(
    `${TABLES}; ${ROUTINES}; INSERT INTO turnlog.log VALUES ('${ulid()}', ${FORMAT_VERSION})`,
  );
}

/** Refuses a log that is not ours to write, and returns its id. */
export async function identify(client: pg.ClientBase, store: string): Promise<string> {
  const { rows } = await client.query<{ id: string; format_version: number }>(
    'SELECT id, format_version FROM turnlog.log',
  );
  if (!rows[0]) throw new UnusableLog(`${store} has a table turnlog.log, but no log id in it.`);
  requireKnownFormat(rows[0].format_version, store);
  return rows[0].id;
}

/** A standby would also answer reads with the past. */
export async function requireWritable(client: pg.ClientBase): Promise<void> {
  const { rows } = await client.query<{ transaction_read_only: string }>('SHOW transaction_read_only');
  if (rows[0]!.transaction_read_only === 'on') {
    throw new Error('it is read-only, as a standby is. Connect to the primary.');
  }
}
