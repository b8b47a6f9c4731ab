import fc from 'fast-check';
import { decodeTime } from 'ulid';
import { eventId, eventIdPrefix, seqOfEventId } from '../src/index.js';

const time = fc.integer({ min: 1, max: 2 ** 48 - 1 });
const seq = fc.integer({ min: 1, max: 2 ** 40 - 2 });

describe('an event id', () => {
  it('is a ULID that carries its time and its seq', () => {
    const property = fc.property(time, seq, (at, n) => {
      const id = eventId(eventIdPrefix(at), n);
      expect(id).toMatch(/^[0-7][0-9A-HJKMNP-TV-Z]{25}$/);
      expect(decodeTime(id)).toBe(at);
      expect(seqOfEventId(id)).toBe(n);
    });
    fc.assert(property, { seed: 2027 });
  });

  it('sorts by seq within an append', () => {
    const prefix = eventIdPrefix(Date.now());
    fc.assert(
      fc.property(seq, (n) => eventId(prefix, n) < eventId(prefix, n + 1)),
      { seed: 2027, examples: [[9], [31], [1023]] },
    );
  });

  it('differs between writers that race for one seq in one millisecond', () => {
    const ids = Array.from({ length: 100 }, () => eventId(eventIdPrefix(1_800_000_000_000), 7));
    expect(new Set(ids).size).toBe(100);
  });

  it.each(['', '7', '0'.repeat(25), '0'.repeat(27), 'U'.repeat(26), `${'0'.repeat(25)}é`])(
    'is not found in %j',
    (text) => expect(seqOfEventId(text)).toBeUndefined(),
  );

  it('is looked for in any text without an error', () => {
    // Some of these letters change length, or become Latin, in upper case.
    const text = fc.string({ unit: fc.constantFrom(...'07Zzsßſﬅ'), minLength: 26, maxLength: 26 });
    fc.assert(
      fc.property(text, (id) => expect(() => seqOfEventId(id)).not.toThrow()),
      { seed: 2027, examples: [['ß'.repeat(26)], [`${'0'.repeat(25)}ß`]] },
    );
  });
});
