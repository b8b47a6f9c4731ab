import { Cluster, POSTGRES_BIN } from './cluster.js';

/** Starts the one cluster in which each suite makes a database of its own. */
export default async function globalSetup() {
  if (POSTGRES_BIN) {
    globalThis.cluster = await Cluster.create();
    process.env.TURNLOG_TEST_POSTGRES_URL = globalThis.cluster.url;
  } else if (process.env.TURNLOG_TEST_NO_SKIP) {
    throw new Error('PostgreSQL is not installed, and no suite may be skipped.');
  }
}
