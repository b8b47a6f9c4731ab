import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { chunkOf, eventsOf, StoredEvent } from '../src/index.js';
import { headOf, Writer } from './writer.js';

const sha256 = (text: string) => createHash('sha256').update(text, 'utf8').digest('hex');

/** The check that anyone can write from the format's description, using none of the product's code. */
function firstBrokenLine(ndjson: string) {
  let previous = '';
  for (const [index, line] of ndjson.split('\n').slice(0, -1).entries()) {
    const [, head, hash, payload] = /^(.*?),"hash":"([0-9a-f]{64})","payload":(.*)}$/s.exec(line)!;
    if (hash !== sha256(previous + head + sha256(payload))) return index + 1;
    previous = hash;
  }
  return null;
}

const DECOY = `,"hash":"${'0'.repeat(64)}","payload":`;
const text = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.constantFrom(DECOY, '\\', '\n', '\0', '\ud800', '\u2028'),
);
const payloadJson = fc.oneof(
  fc.dictionary(text, fc.oneof(text, fc.jsonValue())).map((value) => JSON.stringify(value)),
  fc.constant(`{"a":1${DECOY}{}}`),
);

describe('a line', () => {
  it('is the head, the hash and the payload as it was written', () => {
    const head =
      '{"id":"01JGZ8K3M0BBBBBBBB00000001","sessionId":"01JGZ8K3M0AAAAAAAAAAAAAAAA","seq":1,"type":"note","v":1,' +
      '"actor":{"kind":"user","id":"u"},"by":"system","turnId":null,"createdAt":"2027-01-02T10:00:00.000Z"';
    const payload = '{"n":1915883588174806058,"é":1.10}';

    const { line } = StoredEvent.seal(headOf(1, { id: '01JGZ8K3M0BBBBBBBB00000001' }), payload, '');
    expect(line).toBe(`${head},"hash":"${sha256(head + sha256(payload))}","payload":${payload}}`);
  });

  it('chains and parses back, whatever text its head and payload hold', () => {
    const property = fc.property(fc.array(fc.tuple(text, payloadJson), { minLength: 1 }), (drafts) => {
      const events: StoredEvent[] = [];
      for (const [id, payload] of drafts) {
        const idempotency = { key: id, request: id, firstSeq: 1 };
        const head = headOf(events.length + 1, { actor: { kind: 'agent', id }, batch: 2, idempotency });
        events.push(StoredEvent.seal(head, payload, events.at(-1)?.hash ?? ''));
      }
      const chunk = chunkOf('a', events);

      expect(firstBrokenLine(chunk.bytes.toString())).toBeNull();
      expect(eventsOf(chunk).map(({ line }) => line)).toEqual(events.map(({ line }) => line));
      for (const event of eventsOf(chunk)) {
        const { head, hash, payload, line } = event;
        expect([event.seq, event.batch, event.idempotency]).toEqual([head.seq, head.batch, head.idempotency]);
        expect({ ...head, hash, payload }).toEqual(JSON.parse(line));
      }
    });
    fc.assert(property, { seed: 2027, numRuns: 100 });
  });

  it('is the same whether it is sealed from its head or like the one before', () => {
    const first = StoredEvent.seal(headOf(9, { actor: { kind: 'agent', id: 'é"' } }), '{}', '');
    const head = { ...first.head, id: '01JGZ8K3M0BBBBBBBB0000000A', seq: 10 };
    const like = first.sealLike(head.id, '{"n":2}');
    const { line, storedBytes } = StoredEvent.seal(head, '{"n":2}', first.hash);
    expect([like.line, like.storedBytes, like.head]).toEqual([line, storedBytes, head]);
    expect(StoredEvent.parse(line, first).head).toEqual(head);
  });

  it.each([
    ['a changed payload', ([a, b, c]) => [a, b.replace('"n":2', '"n":9'), c]],
    ['a changed head', ([a, b, c]) => [a, b.replace('"by":"system"', '"by":"key:1"'), c]],
    ['a removed event', ([a, , c]) => [a, c]],
    ['swapped events', ([a, b, c]) => [a, c, b]],
  ])('breaks the chain at %s', (_, change) => {
    const writer = new Writer('a');
    writer.next(['{"n":1}', '{"n":2}', '{"n":3}']);
    expect(firstBrokenLine(`${change(writer.lines).join('\n')}\n`)).toBe(2);
  });

  it('is measured in bytes, not characters', () => {
    const [narrow, wide] = ['{"t":"ab"}', '{"t":"🙂"}'].map((json) => StoredEvent.seal(headOf(1), json, ''));
    expect([narrow.payloadBytes, wide.payloadBytes]).toEqual([10, 12]);
    expect(narrow.storedBytes).toBe(narrow.line.length + 2 * 'note'.length);
    expect(wide.storedBytes).toBe(narrow.storedBytes + 2);
  });
});
