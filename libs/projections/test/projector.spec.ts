import { copyFile, mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Logger } from '@nestjs/common';
import { unrestricted } from '@turnlog/domain';
import { SqliteLog, StoredEvent } from '@turnlog/log';
import { ListTurnsHandler, ListTurnsQuery, ReadModels, openSqliteGenerations } from '../src/index.js';
import { sessionWriter } from './session-writer.js';

let folder, log, opened, logged;

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'turnlog-'));
  log = await SqliteLog.open(join(folder, 'log.db'));
  opened = [];
  jest.spyOn(Logger.prototype, 'warn').mockImplementation(() => {});
  logged = jest.spyOn(Logger.prototype, 'error').mockImplementation(() => {});
});

afterEach(async () => {
  for (const readModels of opened) await readModels.close();
  await log.close();
  await rm(folder, { recursive: true });
  jest.restoreAllMocks();
});

async function open(name = 'live') {
  const readModels = await ReadModels.open(log, await openSqliteGenerations(join(folder, name)));
  opened.push(readModels);
  return readModels;
}

const closeLast = () => opened.pop().close();

const writer = (id) => sessionWriter(log, id, (position) => opened.forEach((each) => each.notice(position)));

async function rowsOf(readModels) {
  const db = await readModels.current(async (db) => db);
  return {
    sessions: await db.session.findMany({ orderBy: { id: 'asc' } }),
    turns: await db.turn.findMany({ orderBy: [{ sessionId: 'asc' }, { number: 'asc' }] }),
    receipts: await db.receipt.findMany({ orderBy: [{ sessionId: 'asc' }, { seq: 'asc' }] }),
    usage: await db.usage.findMany({ orderBy: { sessionId: 'asc' } }),
  };
}

/** Makes the read models refuse every batch, after it has written some of its rows. */
async function breakProjector(readModels) {
  const db = await readModels.current(async (db) => db);
  await db.$executeRaw`CREATE TRIGGER broken BEFORE INSERT ON Usage BEGIN SELECT RAISE(ABORT, 'broken'); END`;
  return () => db.$executeRaw`DROP TRIGGER broken`;
}

it('lists the messages of turns that lie close together or far apart, in few reads and one at a time', async () => {
  const live = await open();
  const session = writer('A');
  const messages = Array.from({ length: 30 }, (_, n) => `é${n}`.repeat(n % 7 === 3 ? 20_000 : 1));
  await session.create(messages[0]);
  for (const [n, message] of messages.slice(1).entries()) {
    if (n % 10 === 9) await session.append(Array(100).fill({ type: 'note', payloadJson: '{}' }));
    await session.send({ type: 'sendMessage', message });
  }
  await rowsOf(live);

  const read = log.read.bind(log);
  const underWay = [];
  let count = 0;
  jest.spyOn(log, 'read').mockImplementation((...range) => {
    underWay.push(++count);
    return read(...range).finally(() => count--);
  });
  const page = await new ListTurnsHandler(live, log).execute(new ListTurnsQuery(unrestricted('A'), 0, 100));
  expect(page.items.map(({ message }) => message)).toEqual(messages);
  expect(underWay.length).toBeLessThan(15);
  expect(Math.max(...underWay)).toBe(1);
});

it('projects status, revision, nextSeq, turns, receipts and exact usage', async () => {
  const live = await open();
  const session = writer('A');
  await session.create();
  await session.runFirstTurn();
  await session.send({ type: 'transition', status: 'closing', reason: null });

  const { sessions, turns, receipts, usage } = await rowsOf(live);
  expect(sessions).toMatchObject([
    { id: 'A', status: 'stopped', admissionState: 'closing', revision: 1, nextSeq: 11 },
  ]);
  expect(turns.map(({ state }) => JSON.parse(state).status)).toEqual(['completed']);
  expect(receipts.map(({ state }) => JSON.parse(state).status)).toEqual(['succeeded']);
  expect(usage).toMatchObject([
    { costMicrodollars: 18n, costPicodollars: 300_000n, incompleteCount: 0, tokenCount: 3n },
  ]);
});

it('retries after throwing once at event 5 of 10, says so, and ends equal to a rebuild', async () => {
  const session = writer('A');
  await session.create();
  await session.runFirstTurn();
  await session.send({ type: 'rename', title: 'tenth' });

  const parse = StoredEvent.parse;
  const throwing = jest.spyOn(StoredEvent, 'parse').mockImplementation((line) => {
    const event = parse(line);
    if (event.seq !== 5) return event;
    throwing.mockRestore();
    throw new Error('fault at event 5');
  });
  const live = await open();
  const rows = await rowsOf(live);

  expect(rows.sessions).toMatchObject([{ nextSeq: 11 }]);
  expect(live.health).toEqual({ status: 'current', failures: 1 });
  expect(logged).toHaveBeenCalledWith(expect.stringContaining('fault at event 5'));
  expect(rows).toEqual(await rowsOf(await open('rebuilt')));
});

it('keeps reads of one session current, and refuses lists, while the projector fails', async () => {
  const live = await open();
  const session = writer('A');
  await session.create();
  const mend = await breakProjector(live);
  await session.runFirstTurn();
  await session.send({ type: 'sendMessage', message: 'second' });

  await expect(live.current(async (db) => db)).rejects.toMatchObject({ code: 'READ_MODELS_BEHIND' });
  expect(live.health.status).toBe('failing');
  expect(await live.fold('A')).toMatchObject({ projectedSeq: 3, lastSeq: 10 });
  const { items } = await new ListTurnsHandler(live, log).execute(
    new ListTurnsQuery(unrestricted('A'), 0, 10),
  );
  expect(items).toMatchObject([
    { status: 'completed', message: 'hello' },
    { status: 'queued', message: 'second' },
  ]);

  await mend();
  expect(await rowsOf(live)).toEqual(await rowsOf(await open('rebuilt')));
});

it('never passes over an event that it does not know, and goes on with other sessions', async () => {
  const live = await open();
  const claimable = () =>
    opened[0].current((db) =>
      db.session.findMany({ where: { claimableSince: { gte: 0 } }, select: { id: true } }),
    );
  const newer = writer('A');
  await newer.create();
  await newer.append([{ type: 'session.renamed', payloadJson: '{}' }], { v: 2 });
  await writer('B').create();
  expect(await claimable()).toEqual([{ id: 'B' }]);
  expect(live.health.status).toBe('failing');
  expect(logged).toHaveBeenCalledWith(expect.stringContaining('Event 4 of A is session.renamed v2'));

  await closeLast();
  const reopened = await open();
  await newer.append([{ type: 'note', payloadJson: '{}' }]);
  await writer('C').create();
  expect(await claimable()).toEqual([{ id: 'B' }, { id: 'C' }]);
  await expect(reopened.fold('A')).rejects.toMatchObject({ code: 'UNKNOWN_EVENT', status: 503 });
  await expect(reopened.complete((db) => db.session.count())).rejects.toMatchObject({
    code: 'UNKNOWN_EVENT',
  });
  expect((await reopened.fold('B')).lastSeq).toBe(3);
});

it('projects more sessions than one batch holds', async () => {
  await Promise.all(Array.from({ length: 3000 }, (_, index) => writer(`S${index}`).create()));
  const db = await (await open()).current(async (db) => db);
  expect([await db.session.count(), await db.turn.count(), await db.usage.count()]).toEqual([
    3000, 3000, 3000,
  ]);
});

describe('a generation', () => {
  const files = async () => (await readdir(join(folder, 'live'))).filter((name) => name.endsWith('.db'));

  async function builtOn(id) {
    await writer(id).create();
    await (await open()).current(async (db) => db);
    await closeLast();
    return files();
  }

  async function reopenLog(name) {
    await log.close();
    log = await SqliteLog.open(join(folder, name));
  }

  const idsAfterOpening = async () => (await rowsOf(await open())).sessions.map(({ id }) => id);

  it('is kept across a restart', async () => {
    const before = await builtOn('A');
    expect(await idsAfterOpening()).toEqual(['A']);
    expect(await files()).toEqual(before);
  });

  it('is discarded for another log', async () => {
    await builtOn('A');
    await reopenLog('other.db');
    await writer('B').create();
    expect(await idsAfterOpening()).toEqual(['B']);
    expect(await files()).toHaveLength(1);
  });

  it('is discarded when the log was put back to an earlier copy and went another way', async () => {
    await reopenLog('log.db');
    await copyFile(join(folder, 'log.db'), join(folder, 'copy.db'));
    await builtOn('A');
    await reopenLog('copy.db');
    await writer('A').create('another way');
    expect((await rowsOf(await open())).sessions).toMatchObject([{ titleKey: 'another way' }]);
  });

  it('is replaced when its file is damaged', async () => {
    const [name] = await builtOn('A');
    const path = join(folder, 'live', name);
    for (const suffix of ['', '-wal', '-shm']) await rm(path + suffix, { force: true });
    await writeFile(path, 'not a database '.repeat(1000));
    expect(await idsAfterOpening()).toEqual(['A']);
  });
});

it('sums a cost beyond any column as incomplete, and goes on', async () => {
  const live = await open();
  const session = writer('A');
  await session.create();
  await session.runFirstTurn();
  const usage = { model: 'm', input_tokens: 0, output_tokens: 0, cached_tokens: 0, cost_usd: '9'.repeat(20) };
  await session.append([{ type: 'usage.reported', payloadJson: JSON.stringify(usage) }]);
  expect((await rowsOf(live)).usage).toMatchObject([{ costMicrodollars: 10n ** 15n, incompleteCount: 1 }]);
});
