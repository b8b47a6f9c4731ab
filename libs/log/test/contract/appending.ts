import { MAX_APPEND_BYTES, SeqConflict } from '../../src/index.js';
import { textPayload } from '../writer.js';
import { entriesOf, newWriter, type Subject } from './subject.js';

export function describeAppending(subject: Subject) {
  describe('append', () => {
    it('stores consecutive chunks at rising positions', async () => {
      const writer = newWriter();
      let previous = await subject.log.end();
      for (const count of [1, 3, 1]) {
        const position = await subject.log.append(writer.next(count));
        expect(position).toBeGreaterThan(previous);
        previous = position;
      }
      expect(await subject.linesIn(writer.stream)).toEqual(writer.lines);
    });

    it.each([
      ['a second start', 0, 1],
      ['a stale seq', 2, 1],
      ['a batch that starts inside the stream and ends past it', 1, 5],
      ['a batch over the same seqs as a stored one', 0, 3],
    ])('refuses %s, and stores none of it', async (_, seenCount, count) => {
      const writer = newWriter();
      const position = await subject.log.append(writer.next(3));

      await expect(subject.log.append(writer.rival(seenCount).next(count))).rejects.toThrow(SeqConflict);
      expect(await subject.linesIn(writer.stream)).toEqual(writer.lines);
      expect((await subject.follow(position)).entries).toEqual([]);
    });

    it('refuses a gap, in a new stream and in an old one, until it is filled', async () => {
      const writer = newWriter();
      const [first, second, third] = [writer.next(), writer.next(), writer.next()];

      await expect(subject.log.append(second)).rejects.toThrow(SeqConflict);
      await subject.log.append(first);
      await expect(subject.log.append(third)).rejects.toThrow(SeqConflict);
      await subject.log.append(second);
      await subject.log.append(third);
      expect(await subject.linesIn(writer.stream)).toEqual(writer.lines);
    });

    it('answers a resent chunk with its first position, however far the stream has moved', async () => {
      const writer = newWriter();
      const chunks = [writer.next(), writer.next(4), writer.next(2)];
      const positions = [];
      for (const chunk of chunks) positions.push(await subject.log.append(chunk));

      for (const [index, chunk] of chunks.entries()) {
        expect(await subject.log.append(chunk)).toBe(positions[index]);
      }
      expect(await subject.linesIn(writer.stream)).toEqual(writer.lines);
      expect((await subject.follow(positions.at(-1)!)).entries).toEqual([]);
    });

    it('stores a chunk once when the resend overlaps the first try', async () => {
      const writer = newWriter();
      const chunk = writer.next(2);
      const [first, second] = await Promise.all([subject.log.append(chunk), subject.log.append(chunk)]);
      expect(second).toBe(first);
      expect(await subject.linesIn(writer.stream)).toEqual(writer.lines);
    });

    it('lets exactly one of many racing writers win each seq', async () => {
      let winner = newWriter();
      for (let round = 0; round < 5; round++) {
        const rivals = Array.from({ length: 8 }, () => winner.rival());
        const outcomes = await Promise.allSettled(
          rivals.map((rival, index) => subject.log.append(rival.next(1 + (index % 3)))),
        );
        const failures = outcomes.filter((outcome) => outcome.status === 'rejected');
        expect(failures.map(({ reason }) => reason)).toEqual(Array(7).fill(expect.any(SeqConflict)));
        winner = rivals[outcomes.findIndex(({ status }) => status === 'fulfilled')];
      }
      expect(await subject.linesIn(winner.stream)).toEqual(winner.lines);
    });

    it('fails only the conflicting one of appends made together', async () => {
      const taken = newWriter();
      const before = await subject.log.append(taken.next());
      const chunks = [newWriter().next(2), taken.rival(0).next(2), newWriter().next()];

      const outcomes = await Promise.allSettled(chunks.map((chunk) => subject.log.append(chunk)));
      expect(outcomes).toMatchObject([
        { status: 'fulfilled' },
        { reason: expect.any(SeqConflict) },
        { status: 'fulfilled' },
      ]);
      const { entries } = await subject.follow(before);
      expect(entries.sort()).toEqual(entriesOf([chunks[0], chunks[2]]).sort());
    });

    it('never shows a reader of the stream part of a batch', async () => {
      const writer = newWriter();
      let isWriting = true;
      const write = async () => {
        for (let batch = 0; batch < 10; batch++) await subject.log.append(writer.next(50));
      };
      const watch = async () => {
        for (; isWriting; await new Promise(setImmediate)) {
          const chunk = await subject.log.read(writer.stream, { afterSeq: 0, maxBytes: 2 ** 23 });
          expect((chunk?.lastSeq ?? 0) % 50).toBe(0);
        }
      };
      await Promise.all([write().finally(() => (isWriting = false)), watch()]);
    });

    it.each([
      ['two huge events', 2],
      ['a thousand events', 1000],
    ])('takes the largest append, as %s', async (_, count) => {
      const storedBytes = ({ events }) => events.reduce((sum, event) => sum + event.storedBytes, 0);
      const bare = newWriter();
      bare.next(Array(count).fill(textPayload(0)));
      const room = MAX_APPEND_BYTES - storedBytes(bare);
      const writer = newWriter();
      const chunk = writer.next(
        Array.from({ length: count }, (_, index) => textPayload(Math.floor((room + index) / count))),
      );
      expect(storedBytes(writer)).toBe(MAX_APPEND_BYTES);

      const before = await subject.log.end();
      await subject.log.append(chunk);
      expect(await subject.linesIn(writer.stream)).toEqual(writer.lines);
      expect((await subject.follow(before)).entries).toEqual(entriesOf([chunk]));
    });
  });
}
