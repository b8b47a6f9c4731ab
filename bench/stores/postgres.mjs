import { Cluster, POSTGRES_BIN } from '../../libs/log/test/postgres/cluster.js';
import { query } from '../../libs/log/test/postgres/query.js';

let cluster;
let databaseCount = 0;

/** One throw-away cluster for the whole run, with PostgreSQL's default settings: every commit is synced. */
async function clusterUrl() {
  if (!cluster) {
    cluster = await Cluster.create();
    process.on('exit', () => cluster.destroy());
  }
  return cluster.url;
}

export const postgres = {
  id: 'postgres',
  missing: POSTGRES_BIN ? undefined : 'PostgreSQL (initdb) is not installed',

  async describe() {
    const [{ server_version: version }] = await query(await clusterUrl(), 'SHOW server_version');
    return `PostgreSQL ${version.split(' ')[0]}`;
  },

  async allocate() {
    const name = `bench_${++databaseCount}`;
    const adminUrl = await clusterUrl();
    await query(adminUrl, `CREATE DATABASE ${name}`);
    const url = new URL(name, adminUrl).href;
    const size = async () =>
      Number((await query(url, 'SELECT pg_database_size($1) AS size', [name]))[0].size);
    const emptySize = await size();
    return {
      url,
      bytes: async () => (await size()) - emptySize,
      /** Does now what the server would else do in the background, while a clock runs. */
      async settle() {
        await query(url, 'VACUUM ANALYZE');
        await query(url, 'CHECKPOINT');
      },
      drop: () => query(adminUrl, `DROP DATABASE ${name} WITH (FORCE)`),
    };
  },
};
