import pg from 'pg';
import { type EventLog, LogUnavailable, SeqConflict, START } from '../src/index.js';
import { watching } from './contract/sharing.js';
import { describeWithPostgres } from './postgres/databases.js';
import { allOf, everything, until, useDatabase } from './postgres/fixture.js';
import { textPayload, Writer } from './writer.js';

const unavailable = { reason: expect.any(LogUnavailable) };
const fillPool = (log: EventLog) => Promise.all(Array.from({ length: 20 }, () => log.end()));

describeWithPostgres('the PostgreSQL log under faults', () => {
  const database = useDatabase();

  /** The commit of the stream `slow` waits for the test, and then does what it is given. */
  async function holdSlowCommits(ending: string) {
    const holder = new pg.Client(database.url);
    await holder.connect();
    database.afterTest(() => holder.end());
    await holder.query(`
      SELECT pg_advisory_lock(1);
      CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN PERFORM pg_advisory_xact_lock(1); ${ending}; END $$;
      CREATE CONSTRAINT TRIGGER hold AFTER INSERT ON turnlog.appends INITIALLY DEFERRED
        FOR EACH ROW WHEN (new.stream = 'slow') EXECUTE FUNCTION hold()`);
    const waiters = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`;
    return {
      untilWaiting: (count: number) => until(async () => (await holder.query(waiters)).rowCount === count),
      release: () => holder.query('SELECT pg_advisory_unlock(1)'),
    };
  }

  it.each([
    ['commits late', 'RETURN NULL', true],
    ['rolls back', "RAISE 'no room'", false],
  ])('skips nothing and goes on when an earlier append %s', async (_, ending, isStored) => {
    const [first, second, follower] = [await database.open(), await database.open(), await database.open()];
    const { heardOf, reached } = await watching(follower);
    const commits = await holdSlowCommits(ending);
    const [slow, later] = [new Writer('slow').next(2), new Writer('later').next()];

    const slowOutcome = Promise.allSettled([first.append(slow)]);
    await commits.untilWaiting(1);
    const appendingLater = second.append(later);
    await commits.untilWaiting(2);
    expect(await follower.readAll(START, 2 ** 20)).toEqual({ chunks: [], position: START, isEnd: true });

    await commits.release();
    await appendingLater;
    expect(await slowOutcome).toMatchObject([isStored ? { status: 'fulfilled' } : unavailable]);
    expect(await allOf(follower)).toEqual(isStored ? [slow, later] : [later]);
    await heardOf(later);
    expect(reached.has('slow')).toBe(isStored);
  });

  it('lets others write while a node is frozen in the middle of sending an append', async () => {
    const proxy = await database.proxy();
    const [frozen, other] = [await database.open(proxy.url), await database.open()];
    const [stalled, later] = [new Writer('a').next(), new Writer('b').next()];
    proxy.stallsNextAppend = true;
    const appending = frozen.append(stalled);
    await until(async () => (await other.end()) !== START);

    await other.append(later);
    expect(await allOf(other)).toEqual([stalled, later]);
    proxy.cutConnections();
    await appending;
  });

  it('stores a group once when its reply is lost, and still tells its conflict apart', async () => {
    const proxy = await database.proxy();
    const log = await database.open(proxy.url);
    const chunks = [new Writer('a').next(2), new Writer('a').next(2), new Writer('b').next()];
    proxy.repliesToLose = 2;

    const outcomes = await Promise.allSettled(chunks.map((chunk) => log.append(chunk)));
    expect(proxy.repliesToLose).toBe(0);
    expect(outcomes).toMatchObject([{ value: 1n }, { reason: expect.any(SeqConflict) }, { value: 2n }]);
    expect(await allOf(log)).toEqual([chunks[0], chunks[2]]);
  });

  it('gives up when every reply is lost, and knows the append when it comes again', async () => {
    const proxy = await database.proxy();
    const log = await database.open(proxy.url);
    const chunk = new Writer('a').next();
    proxy.repliesToLose = Infinity;
    await expect(log.append(chunk)).rejects.toThrow(LogUnavailable);

    proxy.repliesToLose = 0;
    expect(await log.append(chunk)).toBe(await log.end());
    expect(await allOf(log)).toEqual([chunk]);
  });

  it('finds appends whose notifications are lost', async () => {
    const proxy = await database.proxy();
    proxy.losesNotifications = true;
    const { heardOf } = await watching(await database.open(proxy.url));
    const other = await database.open();
    const writer = new Writer('a');
    while (proxy.notificationCount < 2) {
      const chunk = writer.next();
      await other.append(chunk);
      expect(await heardOf(chunk)).toBe(chunk.lastSeq);
    }
  });

  it('tells of more appends at once than one look takes in', async () => {
    const { heardOf, reached } = await watching(await database.open());
    await database.sql(`
      INSERT INTO turnlog.appends SELECT n, 1, 1, 0, 'stream-' || n, '' FROM generate_series(1, 25000) n`);
    await heardOf(new Writer('stream-25000').next());
    expect(reached.size).toBe(25_000);
  });

  it('shows no error when all its connections have gone stale', async () => {
    const proxy = await database.proxy();
    const log = await database.open(proxy.url);
    const writer = new Writer('a');
    await Promise.all([log.append(writer.next()), fillPool(log)]);

    proxy.forgetConnections();
    expect(await log.end()).toBe(1n);
    expect(await log.append(writer.next())).toBe(2n);
  });

  it('fails every call while the server is frozen, however many wait, and then recovers', async () => {
    const proxy = await database.proxy();
    const [log, other] = [await database.open(proxy.url), await database.open()];
    const { heardOf } = await watching(log);
    const [first, meanwhile] = [new Writer('first').next(), new Writer('meanwhile').next()];
    await other.append(first);
    await Promise.all([heardOf(first), log.append(first), fillPool(log)]);

    proxy.freeze();
    await other.append(meanwhile);
    // So many groups that a timeout for each in turn would outlast the test.
    const large = new Writer('large').next([textPayload(900_000)]);
    const outcomes = await Promise.allSettled([
      ...Array.from({ length: 100 }, () => log.append(large)),
      ...Array.from({ length: 20 }, () => log.read('first', everything)),
      log.readAll(START, 1000),
      log.end(),
      log.watch(() => {}),
    ]);
    expect(outcomes).toMatchObject(Array(outcomes.length).fill(unavailable));

    proxy.thaw();
    const after = new Writer('after').next();
    await log.append(after);
    expect(await allOf(log)).toEqual([first, meanwhile, after]);
    await heardOf(meanwhile);
  });
});
