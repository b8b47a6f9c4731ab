import { EventEmitter, once } from 'node:events';
import { type Chunk, type EventLog, SeqConflict } from '../../src/index.js';
import { entriesOf, newWriter, type Subject } from './subject.js';

/** Watches a log, and keeps how far each stream was said to reach. */
export async function watching(log: EventLog) {
  const reached = new Map<string, number>();
  const news = new EventEmitter();
  await log.watch((grown) => {
    for (const { stream, lastSeq } of grown) reached.set(stream, Math.max(lastSeq, reached.get(stream) ?? 0));
    news.emit('grown');
  });
  /** Waits to hear of the chunk, and gives the seq that its stream is then known to reach. */
  const heardOf = async ({ stream, lastSeq }: Chunk) => {
    while ((reached.get(stream) ?? 0) < lastSeq) await once(news, 'grown');
    return reached.get(stream);
  };
  return { reached, heardOf };
}

export function describeSharing(subject: Subject) {
  describe('watch', () => {
    it('tells of an append through another connection, which can be read by then', async () => {
      const other = await subject.openAnother();
      const { heardOf } = await watching(subject.log);
      const writer = newWriter();
      for (const count of [1, 3, 1]) {
        const chunk = writer.next(count);
        const appending = other.append(chunk);
        expect(await heardOf(chunk)).toBe(chunk.lastSeq);
        const range = { afterSeq: chunk.firstSeq - 1, throughSeq: chunk.lastSeq, maxBytes: 2 ** 20 };
        expect(await subject.log.read(writer.stream, range)).toEqual(chunk);
        await appending;
      }
    });

    it('tells every watcher how far each stream of a burst reaches, and no further', async () => {
      const others = [await subject.openAnother(), await subject.openAnother()];
      const watchers = [await watching(subject.log), await watching(await subject.openAnother())];
      const write = async (_, index: number) => {
        const writer = newWriter();
        for (let count = 1; count < 6; count++) await others[count % 2].append(writer.next(count));
        const last = writer.next(1 + index);
        await others[index % 2].append(last);
        return last;
      };

      for (const chunk of await Promise.all(Array.from({ length: 12 }, write))) {
        for (const { heardOf } of watchers) expect(await heardOf(chunk)).toBe(chunk.lastSeq);
      }
    });

    it('tells nothing once the log is closed', async () => {
      const [closed, other] = [await subject.openAnother(), await subject.openAnother()];
      const [before, still] = [await watching(closed), await watching(subject.log)];
      await closed.close();

      const chunk = newWriter().next();
      await other.append(chunk);
      await still.heardOf(chunk);
      expect(before.reached.has(chunk.stream)).toBe(false);
    });
  });

  describe('two connections', () => {
    it('have the same id, and answer a resend through the other with its first position', async () => {
      const other = await subject.openAnother();
      expect(other.id).toBe(subject.log.id);

      const writer = newWriter();
      const chunk = writer.next(3);
      const [first, second] = await Promise.all([subject.log.append(chunk), other.append(chunk)]);
      expect(second).toBe(first);
      expect(await subject.linesIn(writer.stream)).toEqual(writer.lines);
    });

    it('let exactly one racing writer win each seq', async () => {
      const logs = [subject.log, await subject.openAnother()];
      let winner = newWriter();
      for (let round = 0; round < 20; round++) {
        const rivals = [winner.rival(), winner.rival()];
        const outcomes = await Promise.allSettled(
          rivals.map((rival, index) => logs[index].append(rival.next(1 + ((round + index) % 3)))),
        );
        const failures = outcomes.filter((outcome) => outcome.status === 'rejected');
        expect(failures).toMatchObject([{ reason: expect.any(SeqConflict) }]);
        winner = rivals[outcomes.findIndex(({ status }) => status === 'fulfilled')];
      }
      expect(await subject.linesIn(winner.stream)).toEqual(winner.lines);
    });

    it('show a follower every append of both once, in the order of their positions', async () => {
      const logs = [await subject.openAnother(), await subject.openAnother()];
      let position = await subject.log.end();
      const stored: { chunk: Chunk; at: bigint }[] = [];
      const seen: string[] = [];
      let isWriting = true;
      const write = async (_, index: number) => {
        const writer = newWriter();
        for (let round = 0; round < 25; round++) {
          const chunk = writer.next(index % 2 === 0 ? 1 : 20);
          const at = await logs[index % 2].append(chunk);
          stored.push({ chunk, at });
        }
      };
      const catchUp = async () => {
        const progress = await subject.follow(position);
        seen.push(...progress.entries);
        position = progress.position;
      };
      const follow = async () => {
        for (; isWriting; await new Promise(setImmediate)) await catchUp();
      };

      const writing = Promise.all(Array.from({ length: 6 }, write));
      await Promise.all([writing.finally(() => (isWriting = false)), follow()]);
      await catchUp();

      stored.sort((a, b) => Number(a.at - b.at));
      expect(seen).toEqual(entriesOf(stored.map(({ chunk }) => chunk)));
    });
  });
}
