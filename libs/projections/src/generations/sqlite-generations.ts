import { access, mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Client, type Config, createClient } from '@libsql/client/sqlite3';
import { PrismaLibSql } from '@prisma/adapter-libsql';
import type { Position } from '@turnlog/log';
import Database from 'libsql/promise';
import pLimit from 'p-limit';
import { DDL } from '../generated/schema.js';
import { PrismaClient } from '../generated/sqlite/client.js';
import { type Row, scriptOf, type Spelling } from './changes.js';
import { type Generation, type GenerationStore, refusingOnFailure, type Snapshot } from './generation.js';

const BUSY_MS = 5000;

/** The adapter's own client opens a connection for each transaction and never closes it. This one keeps one. */
class OneConnectionAdapter extends PrismaLibSql {
  override createClient({ url }: Config): Client {
    return createClient({ url, intMode: 'bigint', concurrency: 1 });
  }
}

/** A generation is one SQLite file in a folder that can be deleted. */
export class SqliteGenerations implements GenerationStore {
  readonly unusedMs = 0;
  private readonly opened = new Set<string>();
  private readonly oneAtATime = pLimit(1);

  constructor(private readonly folder: string) {}

  isDamage(error: unknown): boolean {
    const { message } = ((error as Error).cause ?? error) as Error;
    return !/locked|busy|unable to open|disk I\/O|disk is full|ENOSPC|EMFILE/i.test(message);
  }

  /** The data folder has one server. */
  exclusively<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.oneAtATime(work);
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
    await db.$queryRawUnsafe(`PRAGMA busy_timeout = ${BUSY_MS}`);
    // Batches are written on the driver's own threads, where they hold up neither reads nor requests.
    // A power cut may lose the last ones, checkpoint and all. They are then projected again.
    const writer = new Database(this.pathOf(name), { timeout: BUSY_MS });
    await writer.exec('PRAGMA synchronous = NORMAL; PRAGMA cache_size = -8192');
    this.opened.add(name);
    return {
      name,
      db: refusingOnFailure(db),
      project: (batch) => batch((changes) => inTransaction(writer, scriptOf(SPELLING, changes))),
      withSnapshot: (read) => this.withSnapshot(name, read),
      close: () => {
        writer.close();
        return db.$disconnect().finally(() => this.opened.delete(name));
      },
    };
  }

  positionOf(name: string): Promise<Position> {
    return this.withSnapshot(
      name,
      async ({ select }) => (await select('SELECT position FROM Checkpoint'))[0]!.position as Position,
    );
  }

  async isInUse(name: string): Promise<boolean> {
    return this.opened.has(name);
  }

  async drop(name: string): Promise<boolean> {
    if (this.opened.has(name)) return false;
    for (const suffix of ['-wal', '-shm', '']) await rm(this.pathOf(name) + suffix, { force: true });
    return true;
  }

  private async withSnapshot<Result>(
    name: string,
    read: (snapshot: Snapshot) => Promise<Result>,
  ): Promise<Result> {
    // Opening would create it.
    await access(this.pathOf(name));
    const client = createClient({ url: this.urlOf(name), intMode: 'bigint' });
    const transaction = await client.transaction('read');
    try {
      return await read({
        ...SPELLING,
        select: async (sql) => (await transaction.execute(sql)).rows as unknown as Row[],
      });
    } finally {
      transaction.close();
      client.close();
    }
  }

  private pathOf(name: string): string {
    return join(this.folder, `${name}.db`);
  }

  private urlOf(name: string): string {
    return pathToFileURL(this.pathOf(name)).href;
  }
}

/** No column holds a NUL, which would end the script: users' text is in JSON or in a title's key. */
function literal(value: Row[string] | undefined): string {
  return typeof value === 'string' ? `'${value.replaceAll("'", "''")}'` : String(value ?? null);
}

const SPELLING: Spelling = {
  table: (name) => `"${name}"`,
  selectRows: (_, columns, rows) =>
    `VALUES ${rows.map((row) => `(${columns.map((column) => literal(row[column])).join()})`).join()}`,
};

async function inTransaction(writer: Database, script: string): Promise<void> {
  try {
    await writer.exec(`BEGIN IMMEDIATE; ${script}; COMMIT`);
  } catch (error) {
    if (writer.inTransaction) await writer.exec('ROLLBACK');
    throw error;
  }
}
