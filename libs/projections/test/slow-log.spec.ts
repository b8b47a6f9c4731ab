import { setTimeout as sleep } from 'node:timers/promises';
import { createPool } from '@turnlog/log';
import { createDatabase, describeWithPostgres } from '../../log/test/postgres/databases.js';
import { openPostgresGenerations } from '../src/index.js';

describeWithPostgres('a batch of read models on PostgreSQL', () => {
  it('is committed although the log kept it waiting for longer than a transaction may be idle', async () => {
    const database = await createDatabase();
    const pool = createPool(database.url, 'test', 1);
    const store = await openPostgresGenerations(database.url, pool);
    await store.create('slow');
    const generation = await store.open('slow');
    try {
      const { rows } = await pool.query(
        "SELECT setting FROM pg_settings WHERE name = 'idle_in_transaction_session_timeout'",
      );
      const progress = { position: 1n };
      expect(await generation.project(() => sleep(Number(rows[0].setting) + 500, progress))).toBe(progress);
    } finally {
      await generation.close();
      await pool.end().then(database.drop);
    }
  });
});
