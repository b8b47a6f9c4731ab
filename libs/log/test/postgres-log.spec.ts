import { PostgresLog } from '../src/index.js';
import { describeEventLogContract } from './event-log-contract.js';
import { createDatabase, describeWithPostgres } from './postgres/databases.js';

describeWithPostgres('on PostgreSQL', () => {
  describeEventLogContract('PostgresLog', async () => {
    const { url, drop } = await createDatabase();
    return { open: () => PostgresLog.open(url), destroy: drop };
  });
});
