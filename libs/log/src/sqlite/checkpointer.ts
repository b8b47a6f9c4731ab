import Database from 'libsql/promise';
import type { Chunk } from '../chunk.js';

const EVERY_BYTES = 3 * 1024 * 1024;
/** A commit also writes the pages of the table and the index that it touched. */
const COMMIT_BYTES = 10 * 1024;

/**
 * Copies the WAL into the database beside the writer. Left to itself, SQLite does all of that within one
 * commit, which every waiting append then sits out. Now that commit finds little left to copy.
 */
export class Checkpointer {
  private bytes = 0;
  private running: Promise<void> | undefined;
  private readonly db: Database;

  constructor(path: string) {
    this.db = new Database(path, {});
  }

  afterCommit(chunks: readonly Chunk[]): void {
    this.bytes += chunks.reduce((sum, { bytes }) => sum + bytes.length, COMMIT_BYTES);
    if (this.bytes < EVERY_BYTES || this.running) return;
    this.bytes = 0;
    this.running = this.db
      .exec('PRAGMA synchronous = FULL; PRAGMA checkpoint_fullfsync = ON; PRAGMA wal_checkpoint(PASSIVE)')
      // The writer's own checkpoint will meet the same fault, and report it.
      .catch(() => {})
      .finally(() => (this.running = undefined));
  }

  async close(): Promise<void> {
    await this.running;
    this.db.close();
  }
}
