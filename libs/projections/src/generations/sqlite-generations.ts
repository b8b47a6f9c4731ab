import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Client, type Config, createClient } from '@libsql/client/sqlite3';
import { PrismaLibSql } from '@prisma/adapter-libsql';
import { DDL } from '../generated/schema.js';
import { type Prisma, PrismaClient } from '../generated/sqlite/client.js';
import { type Dialect, writeChanges } from './changes.js';
import { type Generation, type GenerationStore, refusingOnFailure } from './generation.js';

/** The adapter's own client opens a connection for each transaction and never closes it. This one keeps one. */
class OneConnectionAdapter extends PrismaLibSql {
  override createClient({ url }: Config): Client {
    return createClient({ url, intMode: 'bigint', concurrency: 1 });
  }
}

/** A generation is one SQLite file in a folder that can be deleted while no server runs. */
export class SqliteGenerations implements GenerationStore {
  constructor(private readonly folder: string) {}

  /** The data folder has one server. */
  exclusively<Result>(work: () => Promise<Result>): Promise<Result> {
    return work();
  }

  async list(): Promise<string[]> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    const files = await readdir(this.folder);
    return files.filter((file) => file.endsWith('.db')).map((file) => file.slice(0, -'.db'.length));
  }

  async create(name: string): Promise<void> {
    const client = createClient({ url: this.urlOf(name) });
    try {
      await client.executeMultiple(`PRAGMA journal_mode = WAL; BEGIN; ${DDL} COMMIT`);
    } finally {
      client.close();
    }
  }

  async open(name: string): Promise<Generation> {
    const db = new PrismaClient({ adapter: new OneConnectionAdapter({ url: this.urlOf(name) }) });
    // A power cut may lose the last batches, checkpoint and all. They are then projected again.
    await db.$executeRaw`PRAGMA synchronous = NORMAL`;
    return {
      name,
      db: refusingOnFailure(db),
      project: (batch) =>
        batch((changes) =>
          db.$transaction((transaction) => writeChanges(dialect(transaction), changes), { timeout: 60_000 }),
        ),
      close: () => db.$disconnect(),
    };
  }

  async drop(name: string): Promise<boolean> {
    for (const suffix of ['-wal', '-shm', '']) await rm(this.pathOf(name) + suffix, { force: true });
    return true;
  }

  private pathOf(name: string): string {
    return join(this.folder, `${name}.db`);
  }

  private urlOf(name: string): string {
    return pathToFileURL(this.pathOf(name)).href;
  }
}

function dialect(transaction: Prisma.TransactionClient): Dialect {
  return {
    table: (name) => `"${name}"`,
    // Without a WHERE, SQLite would read the upsert's ON as part of a join.
    selectRows: (_, columns) =>
      `SELECT ${columns.map((column) => `value ->> '$.${column}'`).join(', ')} FROM json_each(?) WHERE true`,
    execute: (sql, json) => transaction.$executeRawUnsafe(sql, json),
  };
}
