import Database, { type Statement } from 'libsql/promise';
import type { Chunk } from '../chunk.js';
import type { Position } from '../event-log.js';

// A longer WAL lets one checkpoint cover many rewrites of the same index page. Only the writer may checkpoint:
// before SQLite 3.51.3, a checkpoint beside a write can lose commits (sqlite.org/wal.html#walresetbug).
const SETTINGS = `
  PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
  PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 33554432`;

const INSERT_IF_NEXT = `
  INSERT INTO appends (stream, first_seq, last_seq, size, lines) SELECT ?1, ?2, ?3, length(?4), ?4
  WHERE ?2 = 1 + coalesce((SELECT max(last_seq) FROM appends WHERE stream = ?1), 0)`;

const FIND_STORED = `
  SELECT position FROM appends WHERE stream = ?1 AND first_seq = ?2 AND last_seq = ?3 AND lines = ?4`;

/** The one connection that writes. Readers have their own, so they never see what is not yet committed. */
export class SqliteWriter {
  private constructor(
    private readonly db: Database,
    private readonly begin: Statement,
    private readonly insertIfNext: Statement,
    private readonly findStored: Statement,
  ) {}

  static async open(path: string): Promise<SqliteWriter> {
    const db = new Database(path, { timeout: 2000 });
    await db.exec(SETTINGS);
    const findStored = (await db.prepare(FIND_STORED)).raw();
    return new SqliteWriter(
      db,
      await db.prepare('BEGIN IMMEDIATE'),
      await db.prepare(INSERT_IF_NEXT),
      findStored,
    );
  }

  async commit(chunks: readonly Chunk[]): Promise<(Position | null)[]> {
    try {
      this.begin.run();
      const positions = chunks.map((chunk) => this.insert(chunk));
      // The sync happens off the main thread, which meanwhile gathers the next group.
      await this.db.exec('COMMIT');
      return positions;
    } catch (error) {
      if (this.db.inTransaction) await this.db.exec('ROLLBACK');
      throw error;
    }
  }

  close(): void {
    this.db.close();
  }

  private insert({ stream, firstSeq, lastSeq, bytes }: Chunk): Position | null {
    const row = [stream, firstSeq, lastSeq, bytes];
    const { changes, lastInsertRowid } = this.insertIfNext.run(row);
    if (changes === 1) return BigInt(lastInsertRowid);
    const resent = this.findStored.get(row);
    return resent ? BigInt(resent[0] as number) : null;
  }
}
