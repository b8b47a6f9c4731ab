import { type Chunk, readCut, START } from '../../src/index.js';
import { textPayload } from '../writer.js';
import { entriesOf, newWriter, type Subject } from './subject.js';

export function describeFollowing(subject: Subject) {
  /** Three streams in turn, with appends from one small event to 40 KB. */
  async function appendMixed() {
    const writers = [newWriter(), newWriter(), newWriter()];
    const chunks = Array.from({ length: 20 }, (_, index) =>
      writers[index % 3].next(
        Array(index % 4 === 1 ? 7 : 1).fill(textPayload(index % 5 === 0 ? 5500 : index)),
      ),
    );
    const before = await subject.log.end();
    const positions = [];
    for (const chunk of chunks) positions.push(await subject.log.append(chunk));
    return { before, chunks, positions };
  }

  describe('readAll', () => {
    it('starts with the first event', async () => {
      const { chunks } = await appendMixed();
      const streams = new Set(chunks.map(({ stream }) => stream));
      const { entries } = await subject.follow(START);
      expect(entries.filter((entry) => streams.has(entry.split(' ')[0]))).toEqual(entriesOf(chunks));
    });

    it.each([1, 700, 10_000, 2 ** 23])(
      'gives every event once, in commit order, in pages of about %i bytes',
      async (maxBytes) => {
        const { before, chunks } = await appendMixed();
        const { entries, pages } = await subject.follow(before, maxBytes);
        expect(entries).toEqual(entriesOf(chunks));

        const sizesOf = (some: readonly Chunk[]) => some.map(({ bytes }) => bytes.length);
        for (const page of pages) {
          const size = sizesOf(page.chunks).reduce((sum, each) => sum + each, 0);
          expect(size).toBeLessThanOrEqual(maxBytes + Math.max(...sizesOf(chunks)));
        }
      },
    );

    it('goes on after the position of any append', async () => {
      const { chunks, positions } = await appendMixed();
      for (const [index, position] of positions.entries()) {
        expect((await subject.follow(position)).entries).toEqual(entriesOf(chunks.slice(index + 1)));
      }
    });

    it('cuts the log at the position of any append', async () => {
      const { before, chunks, positions } = await appendMixed();
      for (const [index, position] of positions.entries()) {
        const read = [];
        for await (const page of readCut(subject.log, position, before)) read.push(...page.chunks);
        expect(entriesOf(read)).toEqual(entriesOf(chunks.slice(0, index + 1)));
      }
    });

    it('reaches the end that the log reports, and finds from there what comes later', async () => {
      const { before, positions } = await appendMixed();
      const end = await subject.log.end();
      expect(end).toBeGreaterThanOrEqual(positions.at(-1)!);
      const { position } = await subject.follow(before);
      expect(position).toBeGreaterThanOrEqual(end);

      const later = newWriter().next(2);
      await subject.log.append(later);
      expect((await subject.follow(end)).entries).toEqual(entriesOf([later]));
      expect((await subject.follow(position)).entries).toEqual(entriesOf([later]));
    });

    it('misses nothing while many writers append, and agrees with their positions', async () => {
      let position = await subject.log.end();
      const stored: { chunk: Chunk; at: bigint }[] = [];
      const seen: string[] = [];
      let isWriting = true;
      const write = async () => {
        const writer = newWriter();
        for (let index = 0; index < 15; index++) {
          const chunk = writer.next(1 + (index % 3));
          const at = await subject.log.append(chunk);
          stored.push({ chunk, at });
        }
      };
      const catchUp = async () => {
        const progress = await subject.follow(position, 2000);
        seen.push(...progress.entries);
        position = progress.position;
      };
      const watch = async () => {
        for (; isWriting; await new Promise(setImmediate)) await catchUp();
      };

      const writing = Promise.all(Array.from({ length: 12 }, write));
      await Promise.all([writing.finally(() => (isWriting = false)), watch()]);
      await catchUp();

      expect(new Set(stored.map(({ at }) => at)).size).toBe(stored.length);
      stored.sort((a, b) => Number(a.at - b.at));
      expect(seen).toEqual(entriesOf(stored.map(({ chunk }) => chunk)));
    });
  });
}
