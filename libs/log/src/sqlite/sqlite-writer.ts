import { setTimeout as sleep } from 'node:timers/promises';
import Database, { type Statement } from 'libsql/promise';
import type { Chunk } from '../chunk.js';
import type { Position } from '../event-log.js';

export const LOCK_WAIT_MS = 2000;
const LOCK_POLL_MS = 5;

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
    const db = new Database(path, { timeout: LOCK_WAIT_MS });
    await db.exec(SETTINGS);
    const findStored = (await db.prepare(FIND_STORED)).raw();
    const [begin, insertIfNext] = [await db.prepare('BEGIN IMMEDIATE'), await db.prepare(INSERT_IF_NEXT)];
    // SQLite would wait for another program's lock on the main thread.
    await db.exec('PRAGMA busy_timeout = 0');
    return new SqliteWriter(db, begin, insertIfNext, findStored);
  }

  async commit(chunks: readonly Chunk[]): Promise<(Position | null)[]> {
    try {
      const deadline = performance.now() + LOCK_WAIT_MS;
      while (!this.tryToBegin(deadline)) await sleep(LOCK_POLL_MS);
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

  /** False while another program has the write lock and there is time to wait for it. */
  private tryToBegin(deadline: number): boolean {
    try {
      this.begin.run();
      return true;
    } catch (error) {
      const isLocked = (error as { code?: string }).code?.startsWith('SQLITE_BUSY');
      if (isLocked && performance.now() < deadline) return false;
      throw error;
    }
  }

  private insert({ stream, firstSeq, lastSeq, bytes }: Chunk): Position | null {
    const row = [stream, firstSeq, lastSeq, bytes];
    const { changes, lastInsertRowid } = this.insertIfNext.run(row);
    if (changes === 1) return BigInt(lastInsertRowid);
    const resent = this.findStored.get(row);
    return resent ? BigInt(resent[0] as number) : null;
  }
}
