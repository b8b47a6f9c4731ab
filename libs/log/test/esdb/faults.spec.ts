import { LogUnavailable, START } from '../../src/index.js';
import { entriesOf, newWriter } from '../contract/subject.js';
import { textPayload } from '../writer.js';
import { Storage } from './double-storage.js';
import { type AppendFault, EsdbDouble } from './double.js';
import { entriesAfter, EVERYTHING, until, useOpener, watched } from './support.js';

const open = useOpener();
const doubles: EsdbDouble[] = [];
let double: EsdbDouble;

async function startDouble(storage?: Storage) {
  doubles.push(await EsdbDouble.start({ storage }));
  return doubles.at(-1)!;
}

beforeEach(async () => {
  double = await startDouble();
});
afterEach(() => doubles.splice(0).forEach((each) => each.down()));

const works = (attempt: Promise<unknown>) =>
  attempt.then(
    () => true,
    () => false,
  );

describe('an append whose outcome is unknown', () => {
  it.each<AppendFault>(['reply is an error', 'reply never comes', 'times out unstored'])(
    'is stored once: %s',
    async (fault) => {
      const log = await open(double.url);
      const chunk = newWriter().next(3);
      double.appendFaults.push(fault);
      const position = await log.append(chunk);

      expect(double.appendFaults).toEqual([]);
      expect(await entriesAfter(log, START)).toEqual(entriesOf([chunk]));
      expect(await log.append(chunk)).toBe(position);
    },
  );

  it('is unavailable when every reply is lost, and a later resend stores nothing', async () => {
    const log = await open(double.url);
    const chunk = newWriter().next(3);
    double.appendFaults.push(...Array(20).fill('reply is an error'));
    await expect(log.append(chunk)).rejects.toThrow(LogUnavailable);

    double.appendFaults.length = 0;
    await log.append(chunk);
    expect(await entriesAfter(log, START)).toEqual(entriesOf([chunk]));
  });

  it("settles the log's id all the same", async () => {
    double.appendFaults.push('reply is an error');
    const { id } = await open(double.url);
    expect((await open(double.url)).id).toBe(id);
  });
});

describe('a read', () => {
  it('that breaks halfway is not taken for the end', async () => {
    const log = await open(double.url);
    const chunk = newWriter().next(10);
    await log.append(chunk);

    double.breakReadAfter = 4;
    expect(await log.read(chunk.stream, EVERYTHING)).toEqual(chunk);
    double.breakReadAfter = 4;
    expect(await log.readAll(START, 2 ** 20)).toMatchObject({ chunks: [chunk], isEnd: true });
  });

  it('of large events takes little more than it was asked for, and leaves no call open', async () => {
    const log = await open(double.url);
    const writer = newWriter();
    const size = 512 * 1024;
    for (let count = 0; count < 120; count++) await log.append(writer.next([textPayload(size)]));

    for (const read of [
      async () => [await log.read(writer.stream, { afterSeq: 0, maxBytes: 2 * size })],
      async () => (await log.readAll(START, size)).chunks,
    ]) {
      double.sentBytes = 0;
      expect(await read()).toMatchObject([{ firstSeq: 1, lastSeq: 1 }]);
      await until(() => double.openReads.size === 0);
      // The double itself queues 16 responses ahead of the connection.
      expect(double.sentBytes).toBeLessThan(40 * size);
    }
  });
});

describe('a cluster', () => {
  it.each([
    ['a follower', (follower) => follower.url],
    ['all nodes', (follower) => `esdb://${follower.host},${double.host}?tls=false`],
    ['a name to discover', (follower) => `esdb+discover://${follower.host}?tls=false`],
  ])('is read and written at its leader when the URL gives %s', async (_, urlOf) => {
    const follower = await startDouble();
    follower.leader = double;
    const log = await open(urlOf(follower));
    const chunk = newWriter().next(2);
    await log.append(chunk);

    expect(await log.read(chunk.stream, EVERYTHING)).toEqual(chunk);
    expect(await entriesAfter(await open(double.url), START)).toEqual(entriesOf([chunk]));
  });

  it('is followed to a new leader, and never read at the stale old one', async () => {
    const log = await open(double.url);
    const writer = newWriter();
    await log.append(writer.next());

    const successor = await startDouble(double.storage);
    Object.assign(double, { leader: successor, storage: new Storage() });
    await (await open(successor.url)).append(writer.next());
    expect(await log.read(writer.stream, EVERYTHING)).toMatchObject({ lastSeq: 2 });
  });

  it('is searched again when its leader dies', async () => {
    const successor = await startDouble(double.storage);
    successor.leader = double;
    const log = await open(`esdb://${double.host},${successor.host}?tls=false`);
    const lastSeqs = await watched(log);

    double.down();
    successor.leader = undefined;
    const chunk = newWriter().next();
    await until(() => works(log.append(chunk)));
    await until(() => chunk.stream in lastSeqs);
    expect(await entriesAfter(log, START)).toEqual(entriesOf([chunk]));
  });
});

describe('an outage', () => {
  const stop = { start: () => double.down(), end: () => double.up() };
  const freeze = { start: () => (double.isFrozen = true), end: () => (double.isFrozen = false) };

  it.each([
    ['a server that is down', 'esdb', stop],
    ['a server that is frozen', 'esdb', freeze],
    ['a cluster that cannot be discovered', 'esdb+discover', stop],
  ])('of %s fails every method, and passes by itself', async (_, scheme, outage) => {
    const log = await open(`${scheme}://${double.host}?tls=false`);
    const lastSeqs = await watched(log);
    const chunk = newWriter().next();

    outage.start();
    const outcomes = await Promise.allSettled([
      log.append(chunk),
      log.read(chunk.stream, EVERYTHING),
      log.readAll(START, 1000),
      log.end(),
      log.watch(() => {}),
    ]);
    expect(outcomes).toMatchObject(Array(5).fill({ reason: expect.any(LogUnavailable) }));

    await outage.end();
    await until(() => works(log.append(chunk)));
    await until(() => chunk.stream in lastSeqs);
    expect(await entriesAfter(log, START)).toEqual(entriesOf([chunk]));
    await log.close();
    await until(() => double.openReads.size === 0);
  });

  it('that lost the data is not taken for an empty log', async () => {
    const log = await open(double.url);
    double.down();
    await expect(log.end()).rejects.toThrow(LogUnavailable);
    double.storage = new Storage();
    await double.up();

    const chunk = newWriter().next();
    await until(() => log.end().then(Boolean, ({ message }) => message.includes('no longer holds')));
    await expect(log.append(chunk)).rejects.toThrow(`no longer holds log ${log.id}`);
    expect(double.storage.visibleEvents(chunk.stream)).toBeUndefined();
  });

  it('that lost the newest events fails a read from where they were', async () => {
    const log = await open(double.url);
    await expect(log.readAll((await log.end()) + 10_000n, 1000)).rejects.toThrow('ends before position');
  });
});

describe('a watch', () => {
  it('goes on from its last position when its subscription falls silent', async () => {
    const [log, writing] = [await open(double.url), await open(double.url)];
    const told: string[] = [];
    await log.watch((grown) => told.push(...grown.map(({ stream }) => stream)));
    const [before, during] = [newWriter().next(), newWriter().next()];
    await writing.append(before);
    await until(() => told.length > 0);

    double.silenceSubscriptions();
    await writing.append(during);
    await until(() => told.length > 1);
    expect(told).toEqual([before.stream, during.stream]);
    await until(() => double.subscriptions.every(({ isSilent }) => !isSilent));
  });

  it('tells of what was appended elsewhere while it was cut off', async () => {
    const reachable = await startDouble(double.storage);
    const lastSeqs = await watched(await open(double.url));
    double.down();
    const chunk = newWriter().next(70);
    await (await open(reachable.url)).append(chunk);

    await double.up();
    await until(() => lastSeqs[chunk.stream] === 70);
    expect(Object.keys(lastSeqs)).toEqual([chunk.stream]);
  });
});
