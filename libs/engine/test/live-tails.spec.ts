import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { unrestricted } from '@turnlog/domain';
import { eventsOf, SqliteLog } from '@turnlog/log';
import { openSqliteGenerations, ReadModels } from '@turnlog/projections';
import { sessionWriter } from '../../projections/test/session-writer.js';
import { SessionCache } from '../src/sessions/session-cache.js';
import { LiveTails } from '../src/tails/live-tails.js';

let folder, log, readModels, cache, tails, session, leaving;

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'turnlog-'));
  log = await SqliteLog.open(join(folder, 'log.db'));
  readModels = await ReadModels.open(log, await openSqliteGenerations(join(folder, 'read-models')));
  cache = new SessionCache(log, readModels, { publish: (event) => tails.handle(event) } as any);
  tails = new LiveTails(log, cache);
  session = sessionWriter(log, 'A', () => {});
  leaving = new AbortController();
  await session.create();
});

afterEach(async () => {
  leaving.abort();
  await readModels.close();
  await log.close();
  await rm(folder, { recursive: true });
});

/** Gives the last seq. */
async function appendNotes(count) {
  await session.append(Array(count).fill({ type: 'note', payloadJson: '{}' }));
  return (await cache.currentSession(unrestricted('A'))).lastSeq;
}

const follow = (afterSeq) => tails.follow(unrestricted('A'), afterSeq, leaving.signal);

async function readThrough(reader, lastSeq) {
  const chunks = [];
  while (chunks.at(-1)?.lastSeq !== lastSeq) chunks.push((await reader.next()).value);
  return chunks;
}

it('ends every replay with one shared event, so that a waiting reader holds no more', async () => {
  const lastSeq = await appendNotes(1000);
  const ends = [];
  for (const afterSeq of [0, 900, lastSeq - 1]) {
    const chunks = await readThrough(follow(afterSeq), lastSeq);
    const seqs = chunks.flatMap(eventsOf).map(({ seq }) => seq);
    expect(seqs).toEqual(Array.from({ length: lastSeq - afterSeq }, (_, n) => afterSeq + n + 1));
    ends.push(chunks.at(-1));
  }
  expect(new Set(ends).size).toBe(1);
  expect(ends[0].firstSeq).toBe(lastSeq);
  expect(ends[0].bytes.buffer.byteLength).toBeLessThanOrEqual(Buffer.poolSize);
});

it('keeps recent appends until the last reader has had them', async () => {
  let lastSeq = await appendNotes(1);
  const readers = [follow(0), follow(0)];
  for (const reader of readers) await readThrough(reader, lastSeq);
  for (let count = 0; count < 5; count++) lastSeq = await appendNotes(2);

  const kept = [];
  for (const reader of readers) {
    await readThrough(reader, lastSeq);
    void reader.next();
    await setImmediate();
    kept.push(tails['tails'].get('A').recent.size);
  }
  expect(kept).toEqual([6, 1]);
});

it('lets go of a large append once its readers wait or have left', async () => {
  const afterSeq = await appendNotes(1);
  const readers = [follow(0), follow(0)];
  for (const reader of readers) await readThrough(reader, afterSeq);
  const lastSeq = await appendNotes(100);
  for (const reader of readers) await readThrough(reader, lastSeq);

  expect((await readers[0].next()).value.bytes).toHaveLength(0);
  void readers[0].next();
  await setImmediate();
  const { recent } = tails['tails'].get('A');
  expect(recent.has(afterSeq + 1)).toBe(true);
  await readers[1].return(undefined);
  expect(recent.size).toBe(0);
});
