import pg from 'pg';

/** Every wait is bounded, so that a server that is down or frozen gives an error and not a hang. */
export function connectionSettings(url: string, applicationName: string): pg.ClientConfig {
  return {
    connectionString: url,
    fallback_application_name: applicationName,
    keepAlive: true,
    connectionTimeoutMillis: 3000,
    query_timeout: 10_000,
    // A node that freezes in a transaction must not keep its locks from the others.
    idle_in_transaction_session_timeout: 10_000,
  };
}

export function createPool(url: string, applicationName: string, max: number): pg.Pool {
  // A frozen server never answers an idle connection's goodbye, which must not keep the process from ending.
  const pool = new pg.Pool({ ...connectionSettings(url, applicationName), max, allowExitOnIdle: true });
  // Unheard, a broken connection's error would end the process. Whoever is using it is told by their query.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  return pool;
}

/** Runs while no other node runs the same. `CREATE … IF NOT EXISTS` alone is not safe in a race. */
export async function exclusively<Result>(
  pool: pg.Pool,
  lockName: string,
  work: (client: pg.PoolClient) => Promise<Result>,
): Promise<Result> {
  const client = await pool.connect();
  try {
    // At a stricter level, the work would not see what the lock's last holder did.
    // The server gives up on the lock before this client does, or each try would leave a process waiting.
    await client.query(
      `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '8s';
       SELECT pg_advisory_xact_lock(hashtextextended(${pg.escapeLiteral(lockName)}, 0))`,
    );
    const result = await work(client);
    await client.query('COMMIT');
    client.release();
    return result;
  } catch (error) {
    // Closing the connection rolls back, and works whatever state it is in.
    client.release(true);
    throw error;
  }
}
