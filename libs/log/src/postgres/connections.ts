import pg from 'pg';
import { resending } from '../resending.js';
import { reasonOf } from './describing.js';
import { createPool } from './pool.js';

/** Throws if a new connection leads anywhere but to the log that was opened. */
export type Admit = (client: pg.ClientBase) => Promise<void>;

type Work<Result> = (client: pg.ClientBase) => Promise<Result>;

/** SQLSTATEs of a connection that broke, a server that stops or starts, and a primary that became a standby. */
const CONNECTION_LOST = /^(08|57P|25006)/;

function isConnectionLost(error: unknown): boolean {
  return !(error instanceof pg.DatabaseError) || CONNECTION_LOST.test(error.code!);
}

/** A pool for statements that are safe to send twice. */
export class Connections {
  private readonly pool: pg.Pool;
  private readonly admitted = new WeakSet<pg.PoolClient>();
  /** Those opened since a connection was last lost. What broke one has likely broken the others, unnoticed. */
  private trusted = new WeakSet<pg.PoolClient>();

  constructor(
    url: string,
    applicationName: string,
    max: number,
    private readonly admit: Admit,
  ) {
    this.pool = createPool(url, applicationName, max);
  }

  async query<Row extends pg.QueryResultRow>(statement: pg.QueryConfig): Promise<Row[]> {
    return (await this.use((client) => client.query<Row>(statement))).rows;
  }

  async use<Result>(work: Work<Result>): Promise<Result> {
    try {
      return await resending(
        () => this.send(work),
        (error) => !this.pool.ending && isConnectionLost(error),
      );
    } catch (cause) {
      throw new Error(reasonOf(cause), { cause });
    }
  }

  close(): Promise<void> {
    return this.pool.end();
  }

  private async send<Result>(work: Work<Result>): Promise<Result> {
    const client = await this.connect();
    try {
      if (!this.admitted.has(client)) {
        await this.admit(client);
        this.admitted.add(client);
        this.trusted.add(client);
      }
      const result = await work(client);
      client.release();
      return result;
    } catch (error) {
      if (this.trusted.has(client) && isConnectionLost(error)) this.trusted = new WeakSet();
      client.release(true);
      throw error;
    }
  }

  private async connect(): Promise<pg.PoolClient> {
    for (;;) {
      const client = await this.pool.connect();
      if (this.trusted.has(client) || !this.admitted.has(client)) return client;
      client.release(true);
    }
  }
}
