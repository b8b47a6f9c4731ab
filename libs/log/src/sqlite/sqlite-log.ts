import { statSync } from 'node:fs';
import Database from 'libsql';
import type { Chunk, Range } from '../chunk.js';
import { LogUnavailable, UnusableLog } from '../errors.js';
import { EventLog, type LogPage, type Position, type ReadableLog } from '../event-log.js';
import { GroupCommit } from '../group-commit.js';
import { RecentAppends } from '../recent-appends.js';
import { identify, prepareSchema } from './schema.js';
import { SqliteReader } from './sqlite-reader.js';
import { LOCK_WAIT_MS, SqliteWriter } from './sqlite-writer.js';

/** The embedded log: one file, in WAL mode, synced at every commit. */
export class SqliteLog extends EventLog {
  override readonly keepsCallOrder = true;
  private readonly commits: GroupCommit;
  private readonly reader: SqliteReader;
  private readonly recent = new RecentAppends();
  private isClosed = false;

  private constructor(
    readonly id: string,
    private readonly db: Database.Database,
    private readonly writer?: SqliteWriter,
  ) {
    super();
    this.reader = new SqliteReader(db);
    this.commits = new GroupCommit(async (chunks) => {
      const positions = await writer!.commit(chunks);
      positions.forEach(
        (position, index) => position !== null && this.recent.remember(position, chunks[index]!),
      );
      return positions;
    });
  }

  static open(path: string): Promise<SqliteLog> {
    return opening(path, async () => {
      const db = connect(path);
      return new SqliteLog(prepareSchema(db, path), db, await SqliteWriter.open(path));
    });
  }

  /** Undefined if there is no log at the path. */
  static openToRead(path: string): Promise<ReadableLog | undefined> {
    return opening(path, async () => {
      if (!statSync(path, { throwIfNoEntry: false })) return undefined;
      const db = connect(path);
      db.exec('PRAGMA query_only = ON');
      const id = identify(db, path);
      if (id !== undefined) return new SqliteLog(id, db);
      db.close();
      return undefined;
    });
  }

  append(chunk: Chunk): Promise<Position> {
    return this.isClosed ? Promise.reject(new LogUnavailable('it is closed')) : this.commits.append(chunk);
  }

  async read(stream: string, range: Range): Promise<Chunk | null> {
    return this.reading(() => this.reader.read(stream, range));
  }

  async readAll(after: Position, maxBytes: number, through?: Position): Promise<LogPage> {
    return this.reading(
      () => this.recent.take(after, maxBytes, through) ?? this.reader.readAll(after, maxBytes, through),
    );
  }

  async end(): Promise<Position> {
    return this.reading(() => this.reader.end());
  }

  /** One server has the file. An owner reset beside it is found by the workspace's own reads. */
  async watch(): Promise<void> {}

  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    await this.commits.drained();
    this.writer?.close();
    try {
      // Leaves everything in the one file, which a person may now copy. It would hold up another writer.
      if (this.writer) this.db.exec('PRAGMA wal_checkpoint(TRUNCATE)');
    } finally {
      this.db.close();
    }
  }

  private reading<Result>(read: () => Result): Result {
    if (this.isClosed) throw new LogUnavailable('it is closed');
    try {
      return read();
    } catch (cause) {
      throw new LogUnavailable(cause);
    }
  }
}

const connect = (path: string): Database.Database => new Database(path, { timeout: LOCK_WAIT_MS });

async function opening<Log>(path: string, open: () => Promise<Log>): Promise<Log> {
  try {
    return await open();
  } catch (cause) {
    if (cause instanceof UnusableLog) throw cause;
    throw new UnusableLog(`${path} cannot be opened as an event log: ${(cause as Error).message}`, { cause });
  }
}
