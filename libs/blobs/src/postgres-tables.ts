import type pg from 'pg';

// A part belongs to a draft until its blob's row takes it over. Compressing parts would slow every upload.
const TABLES = `
  CREATE TABLE turnlog.blobs (
    session_id text COLLATE "C",
    kind text COLLATE "C",
    sha256 text COLLATE "C",
    bytes bigint NOT NULL,
    stored_at bigint NOT NULL,
    content_id uuid NOT NULL,
    PRIMARY KEY (session_id, kind, sha256)
  );
  CREATE TABLE turnlog.blob_drafts (content_id uuid PRIMARY KEY, started_at timestamptz NOT NULL DEFAULT now());
  CREATE TABLE turnlog.blob_parts (
    content_id uuid,
    number integer,
    content bytea NOT NULL,
    PRIMARY KEY (content_id, number)
  );
  ALTER TABLE turnlog.blob_parts ALTER content SET STORAGE EXTERNAL`;

export async function hasBlobTables(client: pg.Pool | pg.ClientBase): Promise<boolean> {
  const found = await client.query(
    "SELECT FROM pg_tables WHERE schemaname = 'turnlog' AND tablename = 'blobs'",
  );
  return found.rowCount === 1;
}

/** The caller keeps other nodes from doing the same meanwhile. What exists needs no right to create. */
export async function createBlobTables(client: pg.ClientBase): Promise<void> {
  if (await hasBlobTables(client)) return;
  const schema = await client.query("SELECT FROM pg_namespace WHERE nspname = 'turnlog'");
  if (schema.rowCount === 0) await client.query('CREATE SCHEMA turnlog');
  await client.query(TABLES);
}
