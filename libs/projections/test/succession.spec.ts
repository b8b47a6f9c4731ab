import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Logger } from '@nestjs/common';
import { createPool, SqliteLog } from '@turnlog/log';
import { createDatabase, hasPostgres } from '../../log/test/postgres/databases.js';
import {
  CheckReadModelsHandler,
  CheckReadModelsQuery,
  ListGenerationsHandler,
  openPostgresGenerations,
  openSqliteGenerations,
  ReadModels,
} from '../src/index.js';
import { sessionWriter } from './session-writer.js';

async function until(probe) {
  while (!(await probe())) await sleep(10);
}

describe.each(hasPostgres ? ['SQLite', 'PostgreSQL'] : ['SQLite'])('generations on %s', (kind) => {
  let folder, log, database, pool, nodes, node;

  async function openNode() {
    const store = database
      ? await openPostgresGenerations(database.url, pool)
      : await openSqliteGenerations(join(folder, 'read-models'));
    nodes.push(await ReadModels.open(log, store));
    return nodes.at(-1);
  }

  beforeEach(async () => {
    jest.spyOn(Logger.prototype, 'log').mockImplementation(() => {});
    jest.spyOn(Logger.prototype, 'error').mockImplementation(() => {});
    folder = await mkdtemp(join(tmpdir(), 'turnlog-'));
    log = await SqliteLog.open(join(folder, 'log.db'));
    database = kind === 'PostgreSQL' && (await createDatabase());
    pool = database && createPool(database.url, 'test', 6);
    nodes = [];
    await writer('A').create();
    node = await openNode();
    await ids();
  });

  afterEach(async () => {
    jest.restoreAllMocks();
    for (const each of nodes) await each.close();
    if (database) await pool.end().then(database.drop);
    await log.close();
    await rm(folder, { recursive: true });
  });

  const writer = (id) => sessionWriter(log, id, (position) => nodes.forEach((each) => each.notice(position)));
  const ids = (on = node) =>
    on.complete(async (db) => (await db.session.findMany({ orderBy: { id: 'asc' } })).map(({ id }) => id));
  const stored = () => node.succession.shelf.store.list();
  const status = async (on = node) => (await new ListGenerationsHandler(log, on).execute()).generations;
  const check = () =>
    new CheckReadModelsHandler(log, node).execute(
      new CheckReadModelsQuery({ signal: new AbortController().signal, onProgress() {} }),
    );

  /** Keeps any rebuild at the start of the log. */
  function holdRebuilds() {
    const readAll = log.readAll.bind(log);
    const held = jest
      .spyOn(log, 'readAll')
      .mockImplementation((after, maxBytes, through) =>
        after < 0 && maxBytes > 1 ? Promise.reject(new Error('held')) : readAll(after, maxBytes, through),
      );
    return () => held.mockRestore();
  }

  it('serves the old one until the new has caught up, and drops it after its last read', async () => {
    const old = node.liveName;
    const release = holdRebuilds();
    await node.succession.reproject();
    await node.succession.reproject();
    await writer('B').create();
    expect(await ids()).toEqual(['A', 'B']);
    await until(async () => (await status())[1].last_error);
    expect(await status()).toMatchObject([
      { name: old, role: 'live', progress: 1, lag_seconds: 0, event_count: 6, last_error: null },
      {
        role: 'building',
        progress: 0,
        last_error: { message: expect.stringContaining('held'), is_resolved: false },
      },
    ]);

    const count = await node.complete(async (db) => {
      release();
      await until(() => node.liveName !== old);
      await node.succession.review();
      expect(await stored()).toContain(old);
      return db.session.count();
    });
    expect([count, await ids()]).toEqual([2, ['A', 'B']]);
    await until(async () => (await stored()).length === 1);
    expect(await status()).toMatchObject([{ role: 'live', last_error: { is_resolved: true } }]);
  });

  it('can be cancelled, once', async () => {
    const old = node.liveName;
    holdRebuilds();
    await node.succession.reproject();
    await node.succession.cancel();
    await expect(node.succession.cancel()).rejects.toMatchObject({ code: 'NOT_REPROJECTING' });
    await until(async () => (await stored()).length === 1);
    expect([node.liveName, await ids()]).toEqual([old, ['A']]);
  });

  it('goes on with a rebuild after a restart, and serves the old one meanwhile', async () => {
    const release = holdRebuilds();
    await node.succession.reproject();
    const before = await status();
    await nodes.pop().close();
    node = await openNode();
    expect(await status()).toMatchObject(before.map(({ name, role }) => ({ name, role })));
    expect(await ids()).toEqual(['A']);
    release();
    await until(() => node.liveName === before[1].name);
  });

  it('finds an idempotency key that the generation before had and this one has not yet', async () => {
    const session = writer('B');
    await session.create();
    await node.succession.live.projector.stop();
    const idempotency = { key: 'k', request: 'r', firstSeq: 4 };
    await session.append([{ type: 'note', payloadJson: '{}' }], { idempotency });
    expect(await node.findKeyedRequest('B', 'k', 'an earlier generation')).toMatchObject(idempotency);
  });

  it('rebuilds by itself when the live one is deleted', async () => {
    const old = node.liveName;
    if (database) await pool.query(`DROP SCHEMA turnlog_${old} CASCADE`);
    else await rm(join(folder, 'read-models'), { recursive: true });
    await until(() => node.liveName !== old);
    expect(await ids()).toEqual(['A']);
  });

  it('names each row and field that differs from the log, and none after a rebuild', async () => {
    await Promise.all(Array.from({ length: 300 }, (_, index) => writer(`S${index}`).create()));
    const talker = writer('T');
    await talker.create();
    await talker.runFirstTurn();
    for (let turn = 2; turn <= 99; turn++) await talker.send({ type: 'sendMessage', message: 'more' });
    expect(await check()).toMatchObject({ differenceCount: 0, rowCount: 2 * 302 + 2 * 400 + 1 });

    await node.complete(async (db) => {
      const { state } = await db.session.findUniqueOrThrow({ where: { id: 'T' } });
      const changed = JSON.parse(state);
      changed.usage.tokenCount = 7;
      await db.session.update({
        where: { id: 'T' },
        data: { status: 'idle', state: JSON.stringify(changed) },
      });
      await db.usage.delete({ where: { sessionId: 'S299' } });
      await db.turn.create({ data: { sessionId: 'T', number: 100, state: '{}' } });
      await db.checkpoint.updateMany({ data: { inputBytes: 1 } });
    });
    expect((await check()).differences).toEqual(
      [
        ['Session', { id: 'T' }, 'differs', 'status', '"idle"', '"queued"'],
        ['Session', { id: 'T' }, 'differs', 'state.usage.tokenCount', '7', '3'],
        ['Turn', { sessionId: 'T', number: '100' }, 'extra', null, null, null],
        ['Usage', { sessionId: 'S299' }, 'missing', null, null, null],
        [
          'Checkpoint',
          { logId: log.id },
          'differs',
          'inputBytes',
          expect.stringMatching(/^"?1"?$/),
          expect.any(String),
        ],
      ].map(([table, key, found, field, was, rebuilt]) => ({
        table,
        key,
        kind: found,
        field,
        stored: was,
        rebuilt,
      })),
    );

    const old = node.liveName;
    await node.succession.reproject();
    await until(() => node.liveName !== old);
    expect((await check()).differences).toEqual([]);
    await until(async () => (await stored()).length === 1);
  });

  it('drops what a check has left behind, but not while it runs', async () => {
    const left = await node.succession.shelf.openForCheck();
    await node.succession.review();
    expect(await stored()).toContain(left.name);
    await left.close();
    await until(async () => (await stored()).length === 1);
    expect(await stored()).toEqual([node.liveName]);
  });

  it('indexes a title of very long characters', async () => {
    const marks = (n) =>
      Array.from({ length: 40 }, (_, at) => String.fromCharCode(0x1dc0 + ((n * 7 + at * at * n) % 58)));
    const session = writer('B');
    await session.create();
    const title = Array.from(
      { length: 80 },
      (_, n) => String.fromCharCode(0x4e00 + n * 97) + marks(n).join(''),
    ).join('');
    await session.append([{ type: 'session.renamed', payloadJson: JSON.stringify({ title }) }]);
    expect(await ids()).toEqual(['A', 'B']);
  });

  it('says that a table is gone', async () => {
    const schema = database ? `turnlog_${node.liveName}.` : '';
    await node.complete((db) => db.$executeRawUnsafe(`DROP TABLE ${schema}"Receipt"`));
    await expect(check()).rejects.toThrow(/damaged: .*Receipt.*Reproject/);
  });

  it('takes the hash for the next event from the log, whatever the row says', async () => {
    const { hash } = await node.fold('A');
    await node.complete((db) => db.session.updateMany({ data: { hash: '00' } }));
    expect((await node.fold('A')).hash).toBe(hash);
  });

  if (kind !== 'PostgreSQL') return;

  it('joins a rebuild that it could not reach at first', async () => {
    const other = await openNode();
    const opening = jest
      .spyOn(other.succession.shelf.store, 'open')
      .mockRejectedValue(new Error('too many clients'));
    const old = node.liveName;
    await node.succession.reproject();
    await until(() => node.liveName !== old && opening.mock.calls.length > 0);
    opening.mockRestore();
    await until(() => other.liveName !== old);
    expect(other.liveName).toBe(node.liveName);
  });

  it('is begun on one node and cancelled on another, and swaps on all', async () => {
    const other = await openNode();
    const old = node.liveName;
    const release = holdRebuilds();
    await node.succession.reproject();
    expect((await status(other)).map(({ role }) => role)).toEqual(['live', 'building']);
    await other.succession.cancel();
    release();
    await until(async () => (await stored()).length === 1);
    expect([node.liveName, other.liveName]).toEqual([old, old]);

    await other.succession.reproject();
    await until(async () => !(await stored()).includes(old));
    expect(await stored()).toEqual([node.liveName]);
    expect([other.liveName, await ids(other)]).toEqual([node.liveName, ['A']]);
  });
});
