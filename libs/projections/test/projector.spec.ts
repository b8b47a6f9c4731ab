import { copyFile, mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Logger } from '@nestjs/common';
import { decide, evolve, unrestricted } from '@turnlog/domain';
import { chunkOf, sessionStream, SqliteLog, StoredEvent } from '@turnlog/log';
import { create, FAKE_PRICE } from '../../domain/test/commands.js';
import { ListTurnsHandler, ListTurnsQuery, ReadModels, openSqliteGenerations } from '../src/index.js';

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

/** Writes one session's stream straight into the log. */
function writer(id) {
  let session = null;
  let hash = '';
  const append = async (drafts, v = 1) => {
    let seq = session?.lastSeq ?? 0;
    const events = drafts.map(({ type, payloadJson, turnId = null }) => {
      const head = {
        id: 'e',
        sessionId: id,
        seq: ++seq,
        type,
        v,
        actor: {},
        by: 'me',
        turnId,
        createdAt: new Date().toISOString(),
      };
      const event = StoredEvent.seal(head, payloadJson, hash);
      hash = event.hash;
      return event;
    });
    if (v === 1) session = events.reduce(evolve, session);
    const position = await log.append(chunkOf(sessionStream(id), events));
    for (const readModels of opened) readModels.notice(position);
  };
  const send = (command) => append(decide(session, command, Date.now()));
  const lease = { epoch: 1, holder: 'me' };
  const usage = { model: 'fake', input_tokens: 1, output_tokens: 1, cached_tokens: 1 };
  return {
    append,
    send,
    create: (message = 'hello') => send(create({ message })),
    async runFirstTurn() {
      await send({ type: 'claim', workerId: 'w' });
      await send({ type: 'startTurn', lease, turnId: '1' });
      await send({
        type: 'appendOutput',
        lease,
        turnId: '1',
        batch: 1,
        events: [{ type: 'assistant', payloadJson: '{}' }],
      });
      await send({
        type: 'endTurn',
        lease,
        turnId: '1',
        status: 'completed',
        reason: null,
        usage,
        price: FAKE_PRICE,
      });
    },
  };
}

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

it('never passes over an event that it does not know', async () => {
  const live = await open();
  const [newer, other] = [writer('A'), writer('B')];
  await newer.create();
  await newer.append([{ type: 'session.renamed', payloadJson: '{}' }], 2);
  await other.create();

  while (live.health.status !== 'failing') await sleep(10);
  await expect(live.fold('A')).rejects.toMatchObject({ code: 'UNKNOWN_EVENT', status: 503 });
  expect((await live.fold('B')).lastSeq).toBe(3);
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
