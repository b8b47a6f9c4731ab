import fc from 'fast-check';
import { scanEvents } from './payload-scanner.js';

const depthOf = (value) =>
  typeof value === 'object' && value !== null ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;

it('finds each payload as compact text, however the body is spaced', () => {
  const tricky = fc.constantFrom('payload', '"', '\\', '\\"', '{', '}', '[', ',', ' ', '","payload":{');
  const value = fc.oneof(tricky, fc.jsonValue({ stringUnit: 'binary', maxDepth: 4 }));
  const object = fc.dictionary(fc.oneof(tricky, fc.string()), value);
  const event = fc
    .tuple(object, object, object)
    .map(([before, payload, after]) => ({ ...before, ...after, payload }));

  fc.assert(
    fc.property(
      fc.array(event, { minLength: 1 }),
      fc.constantFrom('', ' ', '\t', '\r\n '),
      (events, indent) => {
        const scanned = scanEvents(JSON.stringify(events, null, indent));
        expect(scanned.map(({ payloadJson }) => payloadJson)).toEqual(
          events.map(({ payload }) => JSON.stringify(payload)),
        );
        expect(scanned.map(({ payloadDepth }) => payloadDepth)).toEqual(
          events.map(({ payload }) => depthOf(payload)),
        );
        expect(scanned.map(({ envelope }) => JSON.stringify(JSON.parse(`${envelope}}`)))).toEqual(
          events.map((each) => JSON.stringify({ ...each, payload: {} })),
        );
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

it.each([
  [
    'numbers as written',
    '{"payload": {"n": 1915883588174806058, "e": 1.0E+2}}',
    '{"n":1915883588174806058,"e":1.0E+2}',
  ],
  ['an escaped key', '{"p\\u0061yload":{"a":1}}', '{"a":1}'],
  ['the last of two', '{"payload":{"a":1},"payload":{"b":2}}', '{"b":2}'],
  ['none when the last is no object', '{"payload":{"a":1},"payload":[{}]}', ''],
  ['none in a value or a nested key', '{"type":"payload","actor":{"payload":{}}}', ''],
])('takes %s', (_, text, payloadJson) => {
  expect(scanEvents(text)).toMatchObject([{ payloadJson }]);
});
