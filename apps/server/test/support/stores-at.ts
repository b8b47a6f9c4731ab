import { query } from '../../../../libs/log/test/postgres/databases.js';
import type { Installation } from './stores.js';

/** An installation in a database that the test looks after itself. The read models follow the log there. */
export const postgresAt = (url: string): Installation => ({
  env: { TURNLOG_LOG_URL: url },
  async dropReadModels() {
    const schemas = await query(url, "SELECT nspname FROM pg_namespace WHERE nspname LIKE 'turnlog\\_%'");
    for (const { nspname } of schemas) await query(url, `DROP SCHEMA ${nspname} CASCADE`);
  },
  destroy: async () => {},
});
