import { setTimeout as sleep } from 'node:timers/promises';
import { type EventLog, PostgresLog, START } from '../../src/index.js';
import { createDatabase, query } from './databases.js';
import { Proxy } from './proxy.js';

export const everything = { afterSeq: 0, maxBytes: 2 ** 23 };

export const allOf = async (log: EventLog) => (await log.readAll(START, 2 ** 23)).chunks;

export async function until(isSo: () => boolean | Promise<boolean>) {
  while (!(await isSo())) await sleep(10);
}

/** A new database for each test, and whatever the test opens on it. */
export function useDatabase() {
  const cleanups: (() => unknown)[] = [];
  const database = {
    url: '',
    name: '',
    sql: (text: string) => query(database.url, text),
    afterTest: (cleanup: () => unknown) => void cleanups.push(cleanup),
    async open(url?: string) {
      const log = await PostgresLog.open(url ?? database.url);
      cleanups.push(() => log.close());
      return log;
    },
    async proxy() {
      const proxy = await Proxy.to(database.url);
      cleanups.push(() => proxy.close());
      return proxy;
    },
  };

  beforeEach(async () => {
    const { url, drop } = await createDatabase();
    Object.assign(database, { url, name: new URL(url).pathname.slice(1) });
    cleanups.push(drop);
  });
  afterEach(async () => {
    for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
  });
  return database;
}
