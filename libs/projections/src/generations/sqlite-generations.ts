import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Client, type Config, createClient } from '@libsql/client/sqlite3';
import { PrismaLibSql } from '@prisma/adapter-libsql';
import { DDL } from '../generated/schema.js';
import { PrismaClient } from '../generated/sqlite/client.js';
import type { Generation, GenerationStore } from './generation.js';
import { rowsAsJson, upsertStatement } from './upsert.js';

/** The adapter's own client opens a connection for each transaction and never closes it. This one keeps one. */
class OneConnectionAdapter extends PrismaLibSql {
  override createClient({ url }: Config): Client {
    return createClient({ url, intMode: 'bigint', concurrency: 1 });
  }
}

/** A generation is one SQLite file in a folder that can be deleted while no server runs. */
export class SqliteGenerations implements GenerationStore {
  constructor(private readonly folder: string) {}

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
      db,
      async upsert(transaction, table, key, rows) {
        const columns = Object.keys(rows[0]!);
        const select = `SELECT ${columns.map((_, index) => `value ->> ${index}`).join(', ')} FROM json_each(?) WHERE true`;
        await transaction.$executeRawUnsafe(
          upsertStatement(`"${table}"`, key, columns, select),
          rowsAsJson(rows),
        );
      },
      close: () => db.$disconnect(),
    };
  }

  async drop(name: string): Promise<void> {
    for (const suffix of ['-wal', '-shm', '']) await rm(this.pathOf(name) + suffix, { force: true });
  }

  private pathOf(name: string): string {
    return join(this.folder, `${name}.db`);
  }

  private urlOf(name: string): string {
    return pathToFileURL(this.pathOf(name)).href;
  }
}
