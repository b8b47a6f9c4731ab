import { randomUUID } from 'node:crypto';
import { query } from './query.js';

export { query };

const sharedUrl = process.env.TURNLOG_TEST_POSTGRES_URL;

export const hasPostgres = sharedUrl !== undefined;
export const describeWithPostgres = hasPostgres ? describe : describe.skip;

/** An empty database in the cluster that all suites share. */
export async function createDatabase(options = '') {
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  await query(sharedUrl!, `CREATE DATABASE ${name} ${options}`);
  return {
    url: new URL(name, sharedUrl).href,
    drop: async () => void (await query(sharedUrl!, `DROP DATABASE ${name} WITH (FORCE)`)),
  };
}
