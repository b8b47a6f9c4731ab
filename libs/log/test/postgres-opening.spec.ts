import { FORMAT_VERSION } from '../src/format.js';
import { LogUnavailable, PostgresLog, reasonOf, START, UnusableLog } from '../src/index.js';
import { freePort } from './postgres/cluster.js';
import { describeWithPostgres } from './postgres/databases.js';
import { allOf, everything, useDatabase } from './postgres/fixture.js';
import { Writer } from './writer.js';

async function refusalOf(url: string) {
  const error = await PostgresLog.open(url).catch((reason) => reason);
  expect(error).toBeInstanceOf(UnusableLog);
  expect(error.message).not.toMatch(/secret|\n/);
  return error.message;
}

describe('a PostgreSQL URL that leads nowhere', () => {
  it.each([
    ['postgres://me:secret@127.0.0.1:PORT/logs', 'postgres://me@127.0.0.1:PORT/logs'],
    ['postgresql://127.0.0.1:PORT/logs?user=me&password=secret', 'postgresql://127.0.0.1:PORT/logs'],
  ])('is named without its password: %s', async (url, shown) => {
    const port = String(await freePort());
    expect(await refusalOf(url.replace('PORT', port))).toBe(
      `${shown} cannot be opened as an event log: connect ECONNREFUSED 127.0.0.1:PORT`.replaceAll(
        'PORT',
        port,
      ),
    );
  });

  it.each(['secret', 'postgres://me:a/secret@/logs', 'postgres://me:secret@127.0.0.1:port/logs'])(
    'is not repeated when it is malformed: %s',
    async (url) => expect(await refusalOf(url)).toContain('is not of the form postgres://'),
  );

  it.each([...'/?#'])('is not repeated when a %s makes a password pass for a port', async (delimiter) => {
    const url = `postgres://127.0.0.1:${await freePort()}${delimiter}secret@127.0.0.1/logs`;
    expect(await refusalOf(url)).toContain('Percent-encode');
  });

  it('gives the failure at each of its addresses', () => {
    expect(reasonOf(new AggregateError([new Error('one'), new Error('two')]))).toBe('one, two');
  });
});

describeWithPostgres('opening a log on PostgreSQL', () => {
  const database = useDatabase();
  const setDefault = (setting: string) => database.sql(`ALTER DATABASE ${database.name} SET ${setting}`);
  const withPassword = (changes: Partial<URL>) =>
    Object.assign(new URL(database.url), { password: 'secret' }, changes).href;

  it('starts empty', async () => {
    const log = await database.open();
    expect(await log.end()).toBe(START);
    expect(await log.readAll(START, 1000)).toEqual({ chunks: [], position: START, isEnd: true });
    expect(await log.read('no\0name', everything)).toBeNull();
  });

  it.each(['read committed', 'serializable'])(
    'gives one log to several that open it first, and write, at once, with %s as the default',
    async (level) => {
      await setDefault(`default_transaction_isolation = '${level}'`);
      const logs = await Promise.all(Array.from({ length: 6 }, () => database.open()));
      expect(await database.sql('SELECT id FROM turnlog.log')).toEqual([{ id: logs[0].id }]);
      expect(new Set(logs.map(({ id }) => id)).size).toBe(1);

      const write = async (log: PostgresLog, index: number) => {
        const writer = new Writer(`stream-${index}`);
        for (let count = 0; count < 10; count++) await log.append(writer.next());
      };
      await Promise.all(logs.map(write));
      expect(await allOf(logs[0])).toHaveLength(60);
    },
  );

  it('takes a stream name as text', async () => {
    const log = await database.open();
    const chunk = new Writer(String.raw`a\', 0, 9, 9, false) -- "{é},$$`).next();
    await log.append(chunk);
    expect(await log.read(chunk.stream, everything)).toEqual(chunk);
    expect(await allOf(log)).toEqual([chunk]);
  });

  it('shares its schema with other tables', async () => {
    await database.sql('CREATE SCHEMA turnlog; CREATE TABLE turnlog.other (id text)');
    expect(await (await database.open()).end()).toBe(START);
  });

  it('needs only to read and insert once the log exists', async () => {
    await database.open();
    const role = database.name;
    await database.sql(`
      CREATE ROLE ${role} LOGIN; GRANT USAGE ON SCHEMA turnlog TO ${role};
      GRANT SELECT ON turnlog.log TO ${role}; GRANT SELECT, INSERT ON turnlog.appends TO ${role}`);
    const log = await database.open(withPassword({ username: role }));
    const chunk = new Writer('a').next();
    await log.append(chunk);
    expect(await allOf(log)).toEqual([chunk]);
  });

  it.each([
    ['off', 'on'],
    ['remote_apply', 'remote_apply'],
  ])('commits with synchronous_commit %s as %s', async (configured, used) => {
    await setDefault(`synchronous_commit = ${configured}`);
    const log = await database.open();
    await database.sql(`
      CREATE TABLE seen (setting text);
      CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN INSERT INTO seen VALUES (current_setting('synchronous_commit')); RETURN NULL; END $$;
      CREATE CONSTRAINT TRIGGER note AFTER INSERT ON turnlog.appends INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION note()`);
    await log.append(new Writer('a').next());
    expect(await database.sql('SELECT setting FROM seen')).toEqual([{ setting: used }]);
  });

  it('refuses what a newer build wrote, and changes nothing', async () => {
    await database.open();
    await database.sql(
      'UPDATE turnlog.log SET format_version = format_version + 1; DROP TABLE turnlog.appends CASCADE',
    );
    expect(await refusalOf(database.url)).toContain(`has format version ${FORMAT_VERSION + 1}`);
    expect(await database.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'turnlog'")).toEqual([
      { tablename: 'log' },
    ]);
  });

  it('refuses a database that is read-only', async () => {
    await database.open();
    await setDefault('default_transaction_read_only = on');
    expect(await refusalOf(database.url)).toContain('it is read-only');
  });

  it.each([
    [{ pathname: '/missing' }, 'database "missing" does not exist'],
    [{ username: 'stranger' }, 'role "stranger" does not exist'],
  ])('says what is wrong with %j', async (changes, reason) => {
    expect(await refusalOf(withPassword(changes))).toContain(reason);
  });

  it('does not go on with another log that has taken its place', async () => {
    const log = await database.open();
    await database.sql('DROP SCHEMA turnlog CASCADE');
    const other = await database.open();

    const appending = log.append(new Writer('a').next());
    await expect(appending).rejects.toThrow(LogUnavailable);
    await expect(appending).rejects.toThrow('now holds another log');
    expect(await other.end()).toBe(START);
  });
});
