import { exclusively } from '@turnlog/log';
import type pg from 'pg';
import { newId } from '../ids.js';

// Heartbeats are unlogged: a crash empties the table, which gives every lease a fresh period.
const TABLES = `
  CREATE SCHEMA IF NOT EXISTS turnlog;
  CREATE TABLE turnlog.database (id text NOT NULL);
  CREATE UNLOGGED TABLE turnlog.heartbeats (
    session_id text, epoch integer, heard_at timestamptz NOT NULL, PRIMARY KEY (session_id, epoch)
  );`;

/** Creates what nodes share outside the log and the generations, and gives the database's id. */
export function prepareSharedDatabase(pool: pg.Pool): Promise<string> {
  return exclusively(pool, 'turnlog.setup', async (client) => {
    const encoding = (await client.query<{ server_encoding: string }>('SHOW server_encoding')).rows[0]!
      .server_encoding;
    if (encoding !== 'UTF8')
      throw new Error(`Its encoding is ${encoding}. Create the database with ENCODING 'UTF8'.`);

    const found = await client.query(
      "SELECT FROM pg_tables WHERE schemaname = 'turnlog' AND tablename = 'database'",
    );
    if (found.rowCount === 0)
      await client.query(`${TABLES} INSERT INTO turnlog.database VALUES ('${newId()}')`);
    return (await client.query<{ id: string }>('SELECT id FROM turnlog.database')).rows[0]!.id;
  });
}
