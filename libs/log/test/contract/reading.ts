import fc from 'fast-check';
import type { Chunk, Range } from '../../src/index.js';
import { textPayload, Writer } from '../writer.js';
import { linesOf, newWriter, type Subject } from './subject.js';

const PLENTY = 2 ** 23;

const payload = fc
  .tuple(
    fc.oneof({ arbitrary: fc.nat(100), weight: 6 }, { arbitrary: fc.nat(8000), weight: 1 }),
    fc.constantFrom('x', 'é', '🙂'),
  )
  .map(([length, character]) => textPayload(length, character));
const batch = fc.oneof(
  { arbitrary: fc.tuple(payload), weight: 3 },
  { arbitrary: fc.array(payload, { minLength: 2, maxLength: 25, size: 'max' }), weight: 1 },
);
const rangesWithin = (length: number): fc.Arbitrary<Range> => {
  const afterSeq = fc.nat(length + 1);
  const maxBytes = fc.oneof(fc.nat(1500), fc.nat(60_000), fc.constant(PLENTY));
  return fc.oneof(
    fc.record({ afterSeq, maxBytes }),
    fc.record({ afterSeq, maxBytes, throughSeq: fc.nat(length + 5) }),
    fc.record({ afterSeq, maxBytes, throughSeq: fc.nat(length), keepNewest: fc.constant(true) }),
  );
};

/** A store may stop short of `maxBytes`. It may not when all that the range holds fits. */
function expectAnswer(chunk: Chunk | null, range: Range, writer: Writer) {
  const wanted = writer.lines.slice(range.afterSeq, range.throughSeq);
  if (wanted.length === 0) return expect(chunk).toBeNull();

  expect(chunk?.stream).toBe(writer.stream);
  const lines = linesOf(chunk!);
  expect(lines).toEqual(range.keepNewest ? wanted.slice(-lines.length) : wanted.slice(0, lines.length));
  if (lines.length > 1) expect(chunk!.bytes.length).toBeLessThanOrEqual(range.maxBytes);
  if (Buffer.byteLength(`${wanted.join('\n')}\n`) <= range.maxBytes) expect(lines.length).toBe(wanted.length);
}

export function describeReading(subject: Subject) {
  describe('read', () => {
    it('gives null for a stream that was never written', async () => {
      expect(await subject.log.read(newWriter().stream, { afterSeq: 0, maxBytes: PLENTY })).toBeNull();
    });

    it.each([
      ['everything', {}, [1, 9]],
      ['from inside an append', { afterSeq: 2 }, [3, 9]],
      ['up to the inside of an append', { throughSeq: 7 }, [1, 7]],
      ['one event inside an append', { afterSeq: 6, throughSeq: 7 }, [7, 7]],
      ['up to a seq past the end', { afterSeq: 4, throughSeq: 1000 }, [5, 9]],
      ['one event larger than maxBytes', { afterSeq: 1, maxBytes: 1 }, [2, 2]],
      ['one event when no bytes are left', { afterSeq: 1, maxBytes: 0 }, [2, 2]],
      ['the newest event that fits', { throughSeq: 8, maxBytes: 1, keepNewest: true }, [8, 8]],
      ['the newest, but none before afterSeq', { afterSeq: 3, throughSeq: 9, keepNewest: true }, [4, 9]],
      ['nothing at the end', { afterSeq: 9 }, null],
      ['nothing far past the end', { afterSeq: Number.MAX_SAFE_INTEGER }, null],
      ['nothing for an empty range', { afterSeq: 4, throughSeq: 4 }, null],
    ])('gives %s', async (_, range, seqs) => {
      const writer = newWriter();
      for (const count of [4, 1, 4]) await subject.log.append(writer.next(count));

      const chunk = await subject.log.read(writer.stream, { afterSeq: 0, maxBytes: PLENTY, ...range });
      expect(chunk && linesOf(chunk)).toEqual(seqs && writer.lines.slice(seqs[0] - 1, seqs[1]));
    });

    it('gives the whole of a small range that lies between large events of the same appends', async () => {
      const writer = newWriter();
      const large = textPayload(50_000);
      for (const payloads of [[large, '{}'], ['{}'], ['{}', large]])
        await subject.log.append(writer.next(payloads));

      for (const keepNewest of [false, true]) {
        const chunk = await subject.log.read(writer.stream, {
          afterSeq: 1,
          throughSeq: 4,
          maxBytes: 2000,
          keepNewest,
        });
        expect(linesOf(chunk!)).toEqual(writer.lines.slice(1, 4));
      }
    });

    it('answers any range over any mix of batch and line sizes', async () => {
      const batches = fc.array(batch, { minLength: 1, maxLength: 25, size: 'max' });
      const cases = batches.chain((drawn) =>
        fc.tuple(fc.constant(drawn), fc.array(rangesWithin(drawn.flat().length), { minLength: 40 })),
      );
      const property = fc.asyncProperty(cases, async ([drawn, ranges]) => {
        const [writer, neighbour] = [newWriter(), newWriter()];
        for (const payloads of drawn) {
          await Promise.all([
            subject.log.append(writer.next(payloads)),
            subject.log.append(neighbour.next()),
          ]);
        }
        for (const range of ranges) expectAnswer(await subject.log.read(writer.stream, range), range, writer);
      });
      await fc.assert(property, { seed: 2027, numRuns: 25, endOnFailure: true });
    });

    it('keeps apart streams whose names differ only in case or length', async () => {
      const { stream } = newWriter();
      const writers = ['a', 'A', 'ab'].map((suffix) => new Writer(stream + suffix));
      for (const writer of writers) await subject.log.append(writer.next());
      for (const writer of writers) expect(await subject.linesIn(writer.stream)).toEqual(writer.lines);
    });

    it('gives back the exact bytes, by stream and in the order of all', async () => {
      const before = await subject.log.end();
      const chunk = newWriter().next([
        '{"n":1915883588174806058,"f":1.10,"e":1E+400,"z":-0}',
        String.raw`{"nul":"\u0000","lone":"\ud800","escaped":"\u00e9\/\n"}`,
        '{"b":1,"a":2,"a":3,"2":4,"1":5,"__proto__":{"constructor":6}}',
        '{"text":"日本語 🙂 e\u0301 \u2028 \ufeff \u007f"}',
      ]);
      await subject.log.append(chunk);

      expect(await subject.log.read(chunk.stream, { afterSeq: 0, maxBytes: PLENTY })).toEqual(chunk);
      const { pages } = await subject.follow(before);
      const parts = pages.flatMap(({ chunks }) => chunks.map(({ bytes }) => bytes));
      expect(Buffer.concat(parts)).toEqual(chunk.bytes);
    });
  });
}
