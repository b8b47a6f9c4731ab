import { EventStoreDBClient, jsonEvent } from '@eventstore/db-client';
import { ulidToUUID } from 'ulid';
import { FORMAT_VERSION } from '../../src/format.js';
import { chunkOf, LogUnavailable, SeqConflict, StoredEvent, UnusableLog } from '../../src/index.js';
import * as streams from '../../src/streams.js';
import { entriesOf, newWriter } from '../contract/subject.js';
import { Writer } from '../writer.js';
import { createEsdbLog, withParameter } from './logs.js';
import { entriesAfter, EVERYTHING, until, useOpener, watched } from './support.js';

// Per-call credentials keep the stock client to plain Append. An insecure server is never sent them.
const ADMIN = { credentials: { username: 'admin', password: 'changeit' } };

const open = useOpener();
let store: Awaited<ReturnType<typeof createEsdbLog>>;
/** Another program on the same server. */
let other: EventStoreDBClient;

beforeEach(async () => {
  store = await createEsdbLog();
  other = EventStoreDBClient.connectionString(store.serverUrl);
});
afterEach(async () => {
  (await other['getChannel']()).close();
  await store.destroy();
});

const otherAppends = (name: string, data: object = {}, count = 1) =>
  other.appendToStream(
    name,
    Array.from({ length: count }, () => jsonEvent({ type: 'other', data })),
    ADMIN,
  );

describe('a line in the store', () => {
  it('is a JSON event of its own type to any client, with a UUID that starts as its ULID', async () => {
    const writer = newWriter();
    await (await open(store.url)).append(writer.next(['{"text":"a"}', '{"text":"b"}']));

    const seen = await other.readStream(store.nameOf(writer.stream)).toArray();
    expect(seen.map(({ event }) => event)).toMatchObject(
      writer.events.map(({ head, line }, index) => ({
        id: expect.stringMatching(`^${ulidToUUID(head.id).toLowerCase().slice(0, -10)}`),
        revision: BigInt(index),
        type: 'note',
        isJson: true,
        data: JSON.parse(line),
      })),
    );
  });

  it.each([
    ['the start of a stored append', ([first]) => [first]],
    ['the end of a stored append', ([, second]) => [second]],
    [
      'the stored ids with other bytes',
      ([first, { head }]) => [first, StoredEvent.seal(head, '{"a":1}', '')],
    ],
  ])('is no resend when it is %s', async (_, choose) => {
    const log = await open(store.url);
    const writer = newWriter();
    const chunk = writer.next(2);
    await log.append(chunk);

    await expect(log.append(chunkOf(writer.stream, choose(writer.events)))).rejects.toThrow(SeqConflict);
    expect(await log.read(writer.stream, EVERYTHING)).toEqual(chunk);
  });
});

describe('a store that is shared', () => {
  it('shows a log every stream that Turnlog names', async () => {
    const log = await open(store.url);
    const before = await log.end();
    const names = Object.entries(streams)
      .filter(([name]) => /stream$/i.test(name))
      .map(([, value]) => (typeof value === 'string' ? value : value('x')!));
    const chunks = names.map((name) => new Writer(name).next());
    for (const chunk of chunks) await log.append(chunk);

    expect(names).toContain('workspace');
    expect(await entriesAfter(log, before)).toEqual(entriesOf(chunks));
    await expect(log.append(new Writer('orders').next())).rejects.toThrow('not among the streams');
  });

  it("hides system events, other programs' streams and other logs from readAll and watch", async () => {
    const log = await open(store.url);
    const neighbour = await open(`${store.url}2`);
    const before = await log.end();
    const lastSeqs = await watched(log);
    const writer = newWriter();

    await neighbour.append(writer.rival().next(3));
    await otherAppends(store.nameOf('orders-1'), {}, 2500);
    await otherAppends(store.nameOf('session-of-another-program'));
    await otherAppends(store.nameOf('workspaces'), JSON.parse(newWriter().next().bytes.toString()));
    await other.setStreamMetadata(store.nameOf(writer.stream), { cacheControl: 1 }, ADMIN);
    const chunk = writer.next(2);
    await log.append(chunk);

    expect(neighbour.id).not.toBe(log.id);
    expect(await entriesAfter(log, before)).toEqual(entriesOf([chunk]));
    await until(() => lastSeqs[writer.stream] === 2);
    expect(lastSeqs).toEqual({ [writer.stream]: 2 });
  });
});

describe('a stream that someone tampered with', () => {
  const truncate = (before: number) => (name: string) =>
    other.setStreamMetadata(name, { truncateBefore: before }, ADMIN);
  const softDelete = (name: string) => other.deleteStream(name);

  async function tampered(tamper: (name: string) => Promise<unknown>) {
    const log = await open(store.url);
    const writer = newWriter();
    await log.append(writer.next(4));
    await tamper(store.nameOf(writer.stream));
    return { log, writer };
  }

  it.each([
    ['truncated', truncate(2)],
    ['truncated to nothing', truncate(4)],
    ['deleted', softDelete],
    ['tombstoned', (name) => other.tombstoneStream(name)],
  ])('is never read as shorter or empty once %s', async (_, tamper) => {
    const { log, writer } = await tampered(tamper);
    for (const range of [{}, { throughSeq: 1 }, { throughSeq: 4, keepNewest: true }]) {
      const reading = log.read(writer.stream, { ...EVERYTHING, ...range });
      await expect(reading).rejects.toThrow(LogUnavailable);
      await expect(reading).rejects.toThrow(/deleted/);
    }
  });

  it('is not started anew once deleted', async () => {
    const { log, writer } = await tampered(softDelete);
    const before = await log.end();
    await expect(log.append(writer.rival(0).next())).rejects.toThrow(LogUnavailable);
    expect(await entriesAfter(log, before)).toEqual([]);
  });

  it("is read up to another program's event, and neither read nor written past it", async () => {
    const { log, writer } = await tampered(otherAppends);
    expect(await log.read(writer.stream, { ...EVERYTHING, throughSeq: 4 })).toMatchObject({ lastSeq: 4 });
    await expect(log.read(writer.stream, EVERYTHING)).rejects.toThrow('lacks seq 5');
    await expect(log.append(writer.next())).rejects.toThrow(SeqConflict);
  });
});

describe("the log's identity", () => {
  it('is the same for nodes that start at once', async () => {
    const logs = await Promise.all(Array.from({ length: 6 }, () => open(store.url)));
    const written = await other.readStream(store.nameOf('turnlog')).toArray();
    expect(written).toHaveLength(1);
    expect(logs.map(({ id }) => id)).toEqual(Array(6).fill(written[0].event.data.id));
  });

  it.each([
    [
      'of a newer format',
      (name) => otherAppends(name, { id: 'x', format_version: FORMAT_VERSION + 1 }),
      'Upgrade Turnlog',
    ],
    ["another program's", (name) => otherAppends(name), 'streamPrefix'],
    ['deleted', (name) => other.deleteStream(name), 'deleted'],
  ])('keeps the log closed when it is %s', async (_, change, message) => {
    await open(store.url);
    await change(store.nameOf('turnlog'));
    const opening = open(store.url);
    await expect(opening).rejects.toThrow(UnusableLog);
    await expect(opening).rejects.toThrow(message);
  });

  it("does not depend on the client's parameters", async () => {
    const named = await open(withParameter(store.url, 'connectionName=second%20node'));
    expect(named.id).toBe((await open(store.url)).id);
  });
});
