import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { createEsdbLog } from '../../../../libs/log/test/esdb/logs.js';
import { createDatabase, hasPostgres, query } from '../../../../libs/log/test/postgres/databases.js';

/** One empty installation on some store. */
export interface Installation {
  /** The settings that point a server at it. */
  env: Record<string, string>;
  /** Throws away every read model, while no server runs. */
  dropReadModels(): Promise<void>;
  destroy(): Promise<void>;
}

export interface Store {
  name: string;
  install(dataDir: string): Promise<Installation>;
}

export const sqlite: Store = {
  name: 'SQLite',
  install: async (dataDir) => ({
    env: {},
    dropReadModels: () => rm(join(dataDir, 'read-models'), { recursive: true }),
    destroy: async () => {},
  }),
};

export async function dropGenerations(url: string) {
  const schemas = await query(url, "SELECT nspname FROM pg_namespace WHERE nspname LIKE 'turnlog\\_%'");
  expect(schemas).not.toEqual([]);
  for (const { nspname } of schemas) await query(url, `DROP SCHEMA ${nspname} CASCADE`);
}

export const postgres: Store = {
  name: 'PostgreSQL',
  async install() {
    const { url, drop } = await createDatabase();
    return {
      env: { TURNLOG_LOG_URL: url, TURNLOG_DATABASE_URL: url },
      dropReadModels: () => dropGenerations(url),
      destroy: drop,
    };
  },
};

/** An installation with its log in an EventStoreDB, and a database of its own. */
export async function installOnEsdb(log: { url: string; destroy(): Promise<void> }): Promise<Installation> {
  const database = await createDatabase();
  return {
    env: { TURNLOG_LOG_URL: log.url, TURNLOG_DATABASE_URL: database.url },
    dropReadModels: () => dropGenerations(database.url),
    destroy: () => database.drop().finally(log.destroy),
  };
}

export const eventStoreDb: Store = {
  name: 'EventStoreDB',
  install: async () => installOnEsdb(await createEsdbLog()),
};

/** `TURNLOG_TEST_STORES=sqlite,postgresql` runs the suites on those alone. */
const isChosen = ({ name }: Store) =>
  process.env.TURNLOG_TEST_STORES?.split(',').includes(name.toLowerCase()) ?? true;

/** The stores that several nodes can share. All keep their read models in PostgreSQL. */
export const sharedStores: Store[] = hasPostgres ? [postgres, eventStoreDb].filter(isChosen) : [];

/** The HTTP suites run once on each: `describe.each(stores)('… on $name', (store) => …)`. */
export const stores: Store[] = [...[sqlite].filter(isChosen), ...sharedStores];

/** Stores that are asked for by name run every suite. */
const unlessChosen = (...usual: Store[]) =>
  process.env.TURNLOG_TEST_STORES ? stores : stores.filter((store) => usual.includes(store));

/** For what depends on the read models and not on the log. EventStoreDB has those of PostgreSQL. */
export const readModelStores = unlessChosen(sqlite, postgres);

/** For what depends on neither. */
export const anyStore = unlessChosen(sqlite);

/** Shows as skipped when none of them is chosen. */
export const describeEachSharedStore =
  sharedStores.length > 0 ? describe.each(sharedStores) : describe.skip.each([postgres, eventStoreDb]);
