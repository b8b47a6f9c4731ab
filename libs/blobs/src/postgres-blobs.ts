import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import type pg from 'pg';
import {
  ABANDONED_AFTER_MS,
  type BlobFacts,
  type BlobSpace,
  BlobStore,
  type OpenBlob,
  unavailable,
} from './blob-store.js';

const PART_BYTES = 1024 * 1024;
const PAGE = 1000;

const IN_SPACE = 'session_id = $1 AND kind = $2';
const FACTS = 'sha256, bytes::float8, stored_at::float8 AS "storedAt"';

const deletingWithParts = (table: string, condition: string): string => `
  WITH gone AS (DELETE FROM turnlog.${table} WHERE ${condition} RETURNING content_id)
  DELETE FROM turnlog.blob_parts WHERE content_id IN (SELECT content_id FROM gone)`;

const REMOVE = deletingWithParts('blobs', `${IN_SPACE} AND sha256 = $3`);
const DISCARD = deletingWithParts('blob_drafts', 'content_id = $1');
// A few at a time, to stay within the time that a query has.
const SWEEP = deletingWithParts(
  'blob_drafts',
  `content_id IN (
    SELECT content_id FROM turnlog.blob_drafts
    WHERE started_at < now() - interval '${ABANDONED_AFTER_MS} milliseconds' LIMIT 4 FOR UPDATE SKIP LOCKED)`,
);

// A blob that is there already keeps its parts, which someone may be reading.
// Earlier parts are counted, since a crash of the server can lose commits that were not synchronous.
const COMMIT = `
  WITH claimed AS (DELETE FROM turnlog.blob_drafts WHERE content_id = $6 RETURNING content_id),
  stored AS (
    INSERT INTO turnlog.blobs SELECT $1, $2, $3, $4, $5, $6
    WHERE $7::integer = (SELECT count(*) FROM turnlog.blob_parts JOIN claimed USING (content_id))
    ON CONFLICT (session_id, kind, sha256) DO UPDATE SET stored_at = greatest(blobs.stored_at, excluded.stored_at)
    RETURNING content_id),
  last_part AS (INSERT INTO turnlog.blob_parts SELECT $6, $7, $8 FROM stored WHERE content_id = $6),
  spare_parts AS (
    DELETE FROM turnlog.blob_parts WHERE content_id = $6 AND NOT EXISTS (SELECT FROM stored WHERE content_id = $6))
  SELECT set_config('synchronous_commit',
    CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, true)
  FROM stored`;

/** Every step is one statement, so no connection or transaction ever waits for a slow peer. It owns the pool. */
export class PostgresBlobs extends BlobStore {
  constructor(private readonly pool: pg.Pool) {
    super();
  }

  async get({ sessionId, kind }: BlobSpace, sha256: string): Promise<OpenBlob | null> {
    const [blob] = await this.rows<{ bytes: number; content_id: string }>(
      `SELECT bytes::float8, content_id FROM turnlog.blobs WHERE ${IN_SPACE} AND sha256 = $3`,
      [sessionId, kind, sha256],
    );
    if (!blob) return null;
    const body = Readable.from(this.partsOf(blob.content_id, blob.bytes), { objectMode: false });
    return { bytes: blob.bytes, body };
  }

  async describe({ sessionId, kind }: BlobSpace, sha256: string): Promise<BlobFacts | null> {
    const sql = `SELECT ${FACTS} FROM turnlog.blobs WHERE ${IN_SPACE} AND sha256 = $3`;
    return (await this.rows<BlobFacts>(sql, [sessionId, kind, sha256]))[0] ?? null;
  }

  async *list({ sessionId, kind }: BlobSpace): AsyncGenerator<BlobFacts> {
    const sql = `SELECT ${FACTS} FROM turnlog.blobs WHERE ${IN_SPACE} AND sha256 > $3 ORDER BY sha256 LIMIT ${PAGE}`;
    for (let after: string | undefined = ''; after !== undefined;) {
      const page: BlobFacts[] = await this.rows(sql, [sessionId, kind, after]);
      yield* page;
      after = page[PAGE - 1]?.sha256;
    }
  }

  async *sessionIds(): AsyncGenerator<string> {
    const sql = `SELECT DISTINCT session_id AS id FROM turnlog.blobs WHERE session_id > $1 ORDER BY 1 LIMIT ${PAGE}`;
    for (let after: string | undefined = ''; after !== undefined;) {
      const page: { id: string }[] = await this.rows(sql, [after]);
      for (const { id } of page) yield id;
      after = page[PAGE - 1]?.id;
    }
  }

  async remove({ sessionId, kind }: BlobSpace, sha256: string): Promise<void> {
    await this.rows(REMOVE, [sessionId, kind, sha256]);
  }

  close(): Promise<void> {
    return this.pool.end();
  }

  protected async write(
    { sessionId, kind }: BlobSpace,
    sha256: string,
    bytes: number,
    body: AsyncIterable<Uint8Array>,
  ): Promise<void> {
    const contentId = randomUUID();
    const isDrafted = bytes > PART_BYTES;
    const part = Buffer.allocUnsafe(Math.min(bytes, PART_BYTES));
    let [number, filled] = [0, 0];
    try {
      if (isDrafted) {
        await this.pool.query(SWEEP);
        await this.pool.query('INSERT INTO turnlog.blob_drafts VALUES ($1)', [contentId]);
      }
      for await (let piece of body) {
        while (piece.length > PART_BYTES - filled) {
          part.set(piece.subarray(0, PART_BYTES - filled), filled);
          piece = piece.subarray(PART_BYTES - filled);
          await this.pool.query('INSERT INTO turnlog.blob_parts VALUES ($1, $2, $3)', [
            contentId,
            number++,
            part,
          ]);
          filled = 0;
        }
        part.set(piece, filled);
        filled += piece.length;
      }
      const values = [
        sessionId,
        kind,
        sha256,
        bytes,
        Date.now(),
        contentId,
        number,
        part.subarray(0, filled),
      ];
      if ((await this.pool.query(COMMIT, values)).rowCount === 0)
        throw new Error('the database lost a part of the upload.');
    } catch (error) {
      // What cannot be discarded now is swept later.
      if (isDrafted) await this.pool.query(DISCARD, [contentId]).catch(() => {});
      throw error;
    }
  }

  private async *partsOf(contentId: string, bytes: number): AsyncGenerator<Buffer> {
    for (let number = 0, left = bytes; left > 0; number++) {
      const [part] = await this.rows<{ content: Buffer }>(
        'SELECT content FROM turnlog.blob_parts WHERE content_id = $1 AND number = $2',
        [contentId, number],
      );
      if (!part) unavailable('the blob was removed while it was read.');
      left -= part.content.length;
      yield part.content;
    }
  }

  private async rows<Row extends object>(sql: string, values: unknown[]): Promise<Row[]> {
    return (await this.pool.query(sql, values).catch(unavailable)).rows as Row[];
  }
}
