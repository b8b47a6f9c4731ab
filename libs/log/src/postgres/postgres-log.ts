import type pg from 'pg';
import type { Chunk, Range } from '../chunk.js';
import { LogUnavailable, UnusableLog } from '../errors.js';
import { EventLog, type Growth, type LogPage, type Position, type ReadableLog, START } from '../event-log.js';
import { RecentAppends } from '../recent-appends.js';
import { Announcer } from './announcer.js';
import { type Admit, Connections } from './connections.js';
import { describeDatabase, reasonOf } from './describing.js';
import { createPool, exclusively } from './pool.js';
import { PostgresReader } from './postgres-reader.js';
import { PostgresWriter } from './postgres-writer.js';
import { createMissing, identify, requireWritable, survey } from './schema.js';
import { Watcher } from './watcher.js';

const READ_CONNECTIONS = 4;

/** The log in the schema `turnlog` of a PostgreSQL database, which any number of nodes may share. */
export class PostgresLog extends EventLog {
  override readonly keepsCallOrder = true;
  private readonly admit: Admit;
  private readonly readConnections: Connections;
  private readonly reader: PostgresReader;
  private readonly announcer: Announcer;
  private readonly writer: PostgresWriter;
  private readonly recent = new RecentAppends();
  private readonly watchers: Watcher[] = [];
  /** The furthest that this node has seen the log go. */
  private reached = START;
  private isClosed = false;

  private constructor(
    readonly id: string,
    private readonly url: string,
    store: string,
  ) {
    super();
    // After a failover or a restore, the same URL can lead somewhere else.
    this.admit = async (client) => {
      const { reached } = this;
      await requireWritable(client);
      if ((await identify(client, store)) !== id) throw new Error(`${store} now holds another log.`);
      const { rowCount } = await client.query('SELECT FROM turnlog.appends WHERE position >= $1 LIMIT 1', [
        reached,
      ]);
      if (reached > START && !rowCount)
        throw new Error(`${store} has lost events that it once held. Restart this node.`);
    };
    this.readConnections = new Connections(url, 'turnlog-log-read', READ_CONNECTIONS, this.admit);
    this.reader = new PostgresReader(this.readConnections);
    this.announcer = new Announcer(this.readConnections);
    // Its own connection, so that no crowd of readers can hold up a commit.
    this.writer = new PostgresWriter(new Connections(url, 'turnlog-log-write', 1, this.admit), () =>
      this.announcer.announce(),
    );
  }

  static async open(url: string): Promise<PostgresLog> {
    const store = describeDatabase(url);
    const id = await opening(url, async (client) => {
      await createMissing(client);
      return identify(client, store);
    });
    return new PostgresLog(id, url, store);
  }

  /** Undefined if the database holds no log. */
  static async openToRead(url: string): Promise<ReadableLog | undefined> {
    const store = describeDatabase(url);
    const id = await opening(url, async (client) =>
      (await survey(client)).hasLog ? identify(client, store) : undefined,
    );
    return id === undefined ? undefined : new PostgresLog(id, url, store);
  }

  async append(chunk: Chunk): Promise<Position> {
    if (this.isClosed) throw new LogUnavailable('it is closed');
    const position = await this.writer.append(chunk);
    this.recent.remember(position, chunk);
    return this.reach(position);
  }

  read(stream: string, range: Range): Promise<Chunk | null> {
    return this.reading(() => this.reader.read(stream, range));
  }

  readAll(after: Position, maxBytes: number, through?: Position): Promise<LogPage> {
    return this.reading(
      async () => this.recent.take(after, maxBytes, through) ?? this.reader.readAll(after, maxBytes, through),
    );
  }

  async end(): Promise<Position> {
    return this.reach(await this.reading(() => this.reader.end()));
  }

  async watch(listener: (grown: readonly Growth[]) => void): Promise<void> {
    const end = await this.end();
    if (this.isClosed) return;
    this.watchers.push(new Watcher(this.url, this.admit, this.announcer.sender, listener, end));
  }

  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    for (const watcher of this.watchers) watcher.close();
    await this.writer.close();
    await this.announcer.drained();
    await this.readConnections.close();
  }

  private reach(position: Position): Position {
    if (position > this.reached) this.reached = position;
    return position;
  }

  private async reading<Result>(read: () => Promise<Result>): Promise<Result> {
    if (this.isClosed) throw new LogUnavailable('it is closed');
    try {
      return await read();
    } catch (cause) {
      throw new LogUnavailable(cause);
    }
  }
}

async function opening<Result>(
  url: string,
  work: (client: pg.ClientBase) => Promise<Result>,
): Promise<Result> {
  const pool = createPool(url, 'turnlog-log-setup', 1);
  try {
    return await exclusively(pool, 'turnlog.setup', work);
  } catch (cause) {
    if (cause instanceof UnusableLog) throw cause;
    throw new UnusableLog(`${describeDatabase(url)} cannot be opened as an event log: ${reasonOf(cause)}`, {
      cause,
    });
  } finally {
    await pool.end();
  }
}
