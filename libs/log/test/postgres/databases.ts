import { randomUUID } from 'node:crypto';
import pg from 'pg';

const sharedUrl = process.env.TURNLOG_TEST_POSTGRES_URL;

export const hasPostgres = sharedUrl !== undefined;
export const describeWithPostgres = hasPostgres ? describe : describe.skip;

export async function query(url: string, sql: string, values?: unknown[]) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(sql, values)).rows;
  } finally {
    await client.end();
  }
}

/** An empty database in the cluster that all suites share. */
export async function createDatabase() {
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  await query(sharedUrl!, `CREATE DATABASE ${name}`);
  return {
    url: new URL(name, sharedUrl).href,
    drop: async () => void (await query(sharedUrl!, `DROP DATABASE ${name} WITH (FORCE)`)),
  };
}
