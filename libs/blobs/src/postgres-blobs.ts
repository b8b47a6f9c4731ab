import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import type pg from 'pg';
import {
  ABANDONED_AFTER_MS,
  type BlobFacts,
  type BlobSpace,
  BlobStore,
  type CheckedBlob,
  type OpenBlob,
} from './blob-store.js';
import { throwUnavailable } from './errors.js';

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

// A blob that is there already keeps its content id, since someone may be reading it. Parts that differ are mended.
// Earlier parts are counted, since a crash of the server can lose commits that were not synchronous.
// Rows are locked in the order of their hashes, so that two uploads never wait for each other.
const COMMIT = `
  WITH sent AS (
    SELECT * FROM unnest($4::text[], $5::bigint[], $6::uuid[], $7::integer[], $8::integer[], $9::integer[])
      AS sent (sha256, bytes, draft_id, last_number, last_start, last_bytes)),
  claimed AS (DELETE FROM turnlog.blob_drafts WHERE content_id = ANY ($6) RETURNING content_id),
  stored AS (
    INSERT INTO turnlog.blobs SELECT $1, $2, sha256, bytes, $3, draft_id FROM sent
    WHERE last_number = 0 OR last_number = (
      SELECT count(*) FROM turnlog.blob_parts JOIN claimed USING (content_id) WHERE content_id = draft_id)
    ORDER BY sha256
    ON CONFLICT (session_id, kind, sha256)
    DO UPDATE SET bytes = excluded.bytes, stored_at = greatest(blobs.stored_at, excluded.stored_at)
    RETURNING sha256, content_id),
  spare_parts AS (
    DELETE FROM turnlog.blob_parts
    WHERE content_id = ANY (ARRAY(SELECT draft_id FROM sent WHERE last_number > 0 EXCEPT SELECT content_id FROM stored))
    RETURNING content_id AS draft_id, number, content),
  parts AS (
    INSERT INTO turnlog.blob_parts
    SELECT content_id, last_number, substring($10::bytea FROM last_start + 1 FOR last_bytes)
    FROM sent JOIN stored USING (sha256)
    UNION ALL
    SELECT content_id, number, content FROM spare_parts JOIN sent USING (draft_id) JOIN stored USING (sha256)
    ON CONFLICT (content_id, number) DO UPDATE SET content = excluded.content
    WHERE blob_parts.content <> excluded.content)
  SELECT set_config('synchronous_commit',
    CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, true)
  FROM stored`;

const SMALL_BLOBS = `
  SELECT sha256, content FROM turnlog.blobs JOIN turnlog.blob_parts USING (content_id)
  WHERE ${IN_SPACE} AND sha256 = ANY ($3) AND bytes <= $4 AND number = 0`;

/** A blob whose parts are stored but for the last. */
interface Draft {
  readonly sha256: string;
  readonly bytes: number;
  readonly id: string;
  readonly lastNumber: number;
  readonly lastPart: Buffer;
}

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

  override async getSmall(
    { sessionId, kind }: BlobSpace,
    hashes: readonly string[],
    maxBytes: number,
  ): Promise<Map<string, Buffer>> {
    const values = [sessionId, kind, hashes, Math.min(maxBytes, PART_BYTES)];
    const rows = await this.rows<{ sha256: string; content: Buffer }>(SMALL_BLOBS, values);
    return new Map(rows.map(({ sha256, content }) => [sha256, content]));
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

  protected async write(space: BlobSpace, blobs: readonly CheckedBlob[]): Promise<void> {
    const begun: string[] = [];
    // One statement cannot store a hash twice.
    const drafts = new Map<string, Draft>();
    try {
      for (const blob of blobs) {
        const id = randomUUID();
        if (blob.bytes > PART_BYTES) {
          begun.push(id);
          await this.pool.query(SWEEP);
          await this.pool.query('INSERT INTO turnlog.blob_drafts VALUES ($1)', [id]);
        }
        drafts.set(blob.sha256, await this.draft(id, blob));
      }
      await this.commit(space, [...drafts.values()]);
    } catch (error) {
      // What cannot be discarded now is swept later.
      for (const id of begun) await this.pool.query(DISCARD, [id]).catch(() => {});
      throw error;
    }
  }

  private async draft(id: string, { sha256, bytes, body }: CheckedBlob): Promise<Draft> {
    const part = Buffer.allocUnsafe(Math.min(bytes, PART_BYTES));
    let [number, filled] = [0, 0];
    for await (let piece of body) {
      while (piece.length > PART_BYTES - filled) {
        part.set(piece.subarray(0, PART_BYTES - filled), filled);
        piece = piece.subarray(PART_BYTES - filled);
        await this.pool.query('INSERT INTO turnlog.blob_parts VALUES ($1, $2, $3)', [id, number++, part]);
        filled = 0;
      }
      part.set(piece, filled);
      filled += piece.length;
    }
    return { sha256, bytes, id, lastNumber: number, lastPart: part.subarray(0, filled) };
  }

  /** The last parts go as one value, since an array of them would travel as text. */
  private async commit({ sessionId, kind }: BlobSpace, drafts: readonly Draft[]): Promise<void> {
    let end = 0;
    const { rowCount } = await this.pool.query(COMMIT, [
      sessionId,
      kind,
      Date.now(),
      drafts.map(({ sha256 }) => sha256),
      drafts.map(({ bytes }) => bytes),
      drafts.map(({ id }) => id),
      drafts.map(({ lastNumber }) => lastNumber),
      drafts.map(({ lastPart }) => (end += lastPart.length) - lastPart.length),
      drafts.map(({ lastPart }) => lastPart.length),
      Buffer.concat(drafts.map(({ lastPart }) => lastPart)),
    ]);
    if (rowCount !== drafts.length) throw new Error('the database lost a part of the upload.');
  }

  private async *partsOf(contentId: string, bytes: number): AsyncGenerator<Buffer> {
    for (let number = 0, left = bytes; left > 0; number++) {
      const [part] = await this.rows<{ content: Buffer }>(
        'SELECT content FROM turnlog.blob_parts WHERE content_id = $1 AND number = $2',
        [contentId, number],
      );
      if (!part) throwUnavailable('the blob was removed while it was read.');
      left -= part.content.length;
      yield part.content;
    }
  }

  private async rows<Row extends object>(sql: string, values: unknown[]): Promise<Row[]> {
    return (await this.pool.query(sql, values).catch(throwUnavailable)).rows as Row[];
  }
}
