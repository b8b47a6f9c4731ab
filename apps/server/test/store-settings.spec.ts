import { rm } from 'node:fs/promises';
import { freePort } from '../../../libs/log/test/postgres/cluster.js';
import { createDatabase, describeWithPostgres, query } from '../../../libs/log/test/postgres/databases.js';
import { expectRefusal, NO_WORKER, useServer } from './support/api.js';
import { failedStart, newDataDir, until } from './support/server.js';
import { postgres } from './support/stores.js';

let dataDir;
beforeEach(async () => {
  dataDir = await newDataDir();
});
afterEach(() => rm(dataDir, { recursive: true }));

async function expectOneLine(env, status: number, cause: RegExp) {
  const refusal = await failedStart(dataDir, env);
  expect(refusal).toEqual({ status, lines: [expect.stringMatching(cause)] });
  expect(refusal.lines[0]).not.toContain('s3cret');
}

describe('a wrong store URL gets one line, without the password', () => {
  it.each([
    [{ TURNLOG_LOG_URL: 'mysql://me:s3cret@127.0.0.1/db' }, 2, /TURNLOG_LOG_URL must start with/],
    [{ TURNLOG_DATABASE_URL: 'me:s3cret@127.0.0.1/db' }, 2, /TURNLOG_DATABASE_URL must start with/],
    [{ TURNLOG_LOG_URL: 'esdb://me:s3cret@127.0.0.1:PORT' }, 2, /TURNLOG_DATABASE_URL must name/],
    [{ TURNLOG_LOG_URL: 'postgres://me:s3cret@127.0.0.1:PORT/db' }, 1, /TURNLOG_LOG_URL .*ECONNREFUSED/],
    [
      { TURNLOG_DATABASE_URL: 'POSTGRES://me:s3cret@localhost:PORT/db\r' },
      1,
      /TURNLOG_DATABASE_URL .*ECONNREFUSED/,
    ],
    [
      { TURNLOG_DATABASE_URL: 'postgres://me:s3cret@127.0.0.1:port/db' },
      1,
      /TURNLOG_DATABASE_URL .*not of the form/,
    ],
  ])('%j', async (env, status, cause) => {
    const onFreePort = JSON.stringify(env).replace('PORT', String(await freePort()));
    await expectOneLine(JSON.parse(onFreePort), status, cause);
  });
});

describeWithPostgres('stores that do not belong together', () => {
  const api = useServer(postgres, NO_WORKER);
  const envWith = (changes) => ({ ...api.server.installation.env, ...changes });
  const sessionIds = async () => (await api.overview()).sessions.map(({ id }) => id);

  let other;
  let session;
  beforeAll(async () => {
    session = await api.openSession();
  });
  beforeEach(async () => {
    other = await createDatabase();
  });
  afterEach(async () => {
    await api.server.stop();
    await other.drop();
  });

  it('refuses a node with another database than the running ones, or with another log', async () => {
    await expectOneLine(
      envWith({ TURNLOG_DATABASE_URL: other.url }),
      1,
      /not the database that the other nodes/,
    );
    await expectOneLine(envWith({ TURNLOG_LOG_URL: other.url }), 1, /read models of another event log/);
    expect(await sessionIds()).toEqual([session.id]);
  });

  it('moves to another database when no node objects, and stops a node that could not', async () => {
    await api.server.start(NO_WORKER);
    const mover = await api.server.sibling({ ...NO_WORKER, env: { TURNLOG_DATABASE_URL: other.url } });
    try {
      api.server.process.kill('SIGSTOP');
      await mover.start().finally(() => api.server.process.kill('SIGCONT'));
      await until(() => !api.server.isRunning);
      expect(api.server.output).toContain('not the database that the other nodes');
      const listed = await fetch(`${mover.url}/v1/sessions`, {
        headers: { authorization: `Bearer ${mover.key}` },
      });
      expect((await listed.json()).items).toMatchObject([{ id: session.id }]);
    } finally {
      await mover.destroy();
    }
  });

  it.each([
    ['PostgreSQL', () => other.url],
    ['the data folder', () => ''],
  ])('rebuilds, and says so, when the log is another one in %s', async (_, logUrl) => {
    await api.server.start({ ...NO_WORKER, env: { TURNLOG_LOG_URL: logUrl() } });
    expect(api.server.output).toContain('built from another event log');
    expect(await sessionIds()).toEqual([]);
    const { id } = await api.openSession();
    expect(await sessionIds()).toEqual([id]);
  });
});

describeWithPostgres('a database that cannot be trusted', () => {
  const api = useServer(postgres, NO_WORKER);
  const sql = (text) => query(api.server.installation.env.TURNLOG_LOG_URL, text);

  /** As after a failover to a replica that was behind: rows are missing, and every connection is new. */
  async function expectRefusedUntilRestart(losingRows: string) {
    await sql(
      `${losingRows}; SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`,
    );
    expectRefusal(await api.get('/v1/sessions'), 503, 'STORE_UNAVAILABLE');
    expect((await api.get('/readyz')).status).toBe(503);
    await until(
      async () => (await api.get('/v1/sessions')) && api.server.output.includes('Restart this node'),
    );
    await api.server.restart();
  }

  it('is refused if it is not in UTF-8', async () => {
    const latin = await createDatabase("ENCODING 'LATIN1' TEMPLATE template0");
    await expectOneLine({ TURNLOG_LOG_URL: latin.url }, 1, /encoding is LATIN1/).finally(latin.drop);
  });

  it('serves nothing from read models that went back in time', async () => {
    await api.openSession();
    const before = await api.overview();
    const [{ nspname }] = await sql("SELECT nspname FROM pg_namespace WHERE nspname LIKE 'turnlog\\_%'");
    await expectRefusedUntilRestart(
      `DELETE FROM ${nspname}."Session"; UPDATE ${nspname}."Checkpoint" SET position = -1, stream = NULL`,
    );
    expect(await api.overview()).toEqual(before);
  });

  it('serves nothing from a log that went back in time', async () => {
    const before = await api.overview();
    const { id } = await api.openSession();
    await api.overview();
    await expectRefusedUntilRestart(`DELETE FROM turnlog.appends WHERE stream = 'session-${id}'`);
    expect(await api.overview()).toEqual(before);
  });
});
