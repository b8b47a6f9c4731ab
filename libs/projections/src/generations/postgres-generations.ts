import { randomUUID } from 'node:crypto';
import { PrismaPg } from '@prisma/adapter-pg';
import { createPool, exclusively, type Position, START } from '@turnlog/log';
import type pg from 'pg';
import { PrismaClient as PostgresClient } from '../generated/postgresql/client.js';
import { DDL } from '../generated/schema.js';
import type { PrismaClient } from '../generated/sqlite/client.js';
import { quoted, type Row, scriptOf, type Spelling } from './changes.js';
import { type Generation, type GenerationStore, refusingOnFailure, type Snapshot } from './generation.js';

const PREFIX = 'turnlog_';
/** Only what this store named is ever listed, and so dropped. */
const SCHEMA_PATTERN = `^${PREFIX}[0-9a-f]{12}_[0-9a-f]{12}_[0-9a-z]{26}$`;
const CONNECTIONS = 6;
const KEEP_ALIVE_MS = 2000;
const UNDEFINED_TABLE = '42P01';
/** A missing table, column or row, as the server and as Prisma say it. */
const DAMAGE_CODES = [UNDEFINED_TABLE, '42703', 'P2021', 'P2022', 'P2025'];

/** A generation is one schema. Each connection of a node that uses it holds a shared lock on its name. */
export class PostgresGenerations implements GenerationStore {
  /** A node whose database has restarted holds no lock until it has connected again. */
  readonly unusedMs = 60_000;

  constructor(
    private readonly url: string,
    private readonly pool: pg.Pool,
  ) {}

  isDamage(error: unknown): boolean {
    const { code } = ((error as Error).cause ?? error) as { code?: string };
    return DAMAGE_CODES.includes(code!);
  }

  exclusively<Result>(work: () => Promise<Result>): Promise<Result> {
    return exclusively(this.pool, 'turnlog.generations', work);
  }

  async list(): Promise<string[]> {
    const { rows } = await this.pool.query<{ nspname: string }>(
      'SELECT nspname FROM pg_namespace WHERE nspname ~ $1 ORDER BY 1',
      [SCHEMA_PATTERN],
    );
    return rows.map(({ nspname }) => nspname.slice(PREFIX.length));
  }

  // The models use only types that both databases spell alike, so one DDL serves both.
  async create(name: string): Promise<void> {
    await this.pool.query(`CREATE SCHEMA ${PREFIX}${name}; SET LOCAL search_path = ${PREFIX}${name}; ${DDL}`);
  }

  async open(name: string): Promise<Generation> {
    const schema = PREFIX + name;
    const pool = createPool(this.url, 'turnlog read models', CONNECTIONS);
    pool.options.min = 1;
    let reached = START;
    pool.options.onConnect = async (connection) => {
      await connection.query('SELECT pg_advisory_lock_shared(hashtextextended($1, 0))', [schema]);
      if (reached > START) await requireCheckpoint(connection, schema, reached);
    };
    // Both clients come from one models file, so the code is typed against one of them.
    const client = new PostgresClient({
      adapter: new PrismaPg(pool, { schema, disposeExternalPool: true }),
    }) as unknown as PrismaClient;

    return {
      name,
      db: refusingOnFailure(client),
      // Not a Prisma transaction: after a timeout Prisma returns the connection to the pool with it still open.
      async project(batch) {
        const progress = await exclusively(pool, `${schema}.projecting`, (transaction) =>
          keepingAlive(transaction, () =>
            batch(async (changes) => void (await transaction.query(scriptOf(spelling(schema), changes)))),
          ),
        );
        reached = progress.position;
        return progress;
      },
      withSnapshot: (read) => withSnapshot(pool, schema, read),
      close: () => client.$disconnect(),
    };
  }

  async positionOf(name: string): Promise<Position> {
    const { rows } = await this.pool.query<{ position: string }>(
      `SELECT position FROM ${PREFIX}${name}."Checkpoint"`,
    );
    return BigInt(rows[0]!.position);
  }

  async isInUse(name: string): Promise<boolean> {
    const { rows } = await this.pool.query<{ free: boolean }>(
      'SELECT pg_try_advisory_xact_lock(hashtextextended($1, 0)) AS free',
      [PREFIX + name],
    );
    return !rows[0]!.free;
  }

  async drop(name: string): Promise<boolean> {
    if (await this.isInUse(name)) return false;
    await this.pool.query(`DROP SCHEMA IF EXISTS ${PREFIX}${name} CASCADE`);
    return true;
  }
}

/**
 * The server ends a transaction that is idle for long, to free the lock of a frozen node. One that only waits for a
 * slow log must be told from that, or the same batch would be ended at every try.
 */
async function keepingAlive<Result>(
  transaction: pg.PoolClient,
  work: () => Promise<Result>,
): Promise<Result> {
  let ping: Promise<unknown> | undefined;
  const timer = setInterval(() => {
    // A broken connection is told to whoever writes or commits.
    ping ??= Promise.allSettled([transaction.query('SELECT')]).then(() => (ping = undefined));
  }, KEEP_ALIVE_MS);
  try {
    return await work();
  } finally {
    clearInterval(timer);
    await ping;
  }
}

async function withSnapshot<Result>(
  pool: pg.Pool,
  schema: string,
  read: (snapshot: Snapshot) => Promise<Result>,
): Promise<Result> {
  const connection = await pool.connect();
  try {
    // It waits while the other side of a comparison is brought to the same position.
    await connection.query(
      `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL idle_in_transaction_session_timeout = '10min'`,
    );
    return await read({
      ...spelling(schema),
      select: async (sql) => (await connection.query<Row>(sql)).rows,
    });
  } finally {
    await connection.query('ROLLBACK').then(
      () => connection.release(),
      () => connection.release(true),
    );
  }
}

/** After a restore or a failover the same URL can lead to older rows, which this node would take for current. */
async function requireCheckpoint(
  connection: pg.ClientBase,
  schema: string,
  reached: Position,
): Promise<void> {
  const found = await connection
    .query(`SELECT FROM ${schema}."Checkpoint" WHERE position >= ${reached}`)
    .catch((error: pg.DatabaseError) => {
      if (error.code !== UNDEFINED_TABLE) throw error;
    });
  if (!found?.rowCount)
    throw new Error('The read models have gone back in time or are gone. Restart this node, or reproject.');
}

// No parameter: the server's idle timeout does not cover the wait for one, so a node that lost its network
// there would keep its locks. The quote is made after the text, which therefore cannot hold it.
function literal(text: string): string {
  const quote = `$q${randomUUID().replaceAll('-', '')}$`;
  return quote + text + quote;
}

/** The column's type turns digits back into an integer. */
const toJson = (rows: readonly Row[]): string =>
  JSON.stringify(rows, (_, value: unknown) => (typeof value === 'bigint' ? value.toString() : value));

function spelling(schema: string): Spelling {
  return {
    table: (name) => `${schema}."${name}"`,
    selectRows: (table, columns, rows) =>
      `SELECT ${quoted(columns)} FROM json_populate_recordset(NULL::${table}, ${literal(toJson(rows))})`,
  };
}
