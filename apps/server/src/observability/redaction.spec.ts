import { recordOf, redacted } from './redaction.js';

const thrownBy = (act: () => unknown) => {
  try {
    return act();
  } catch (error) {
    return error;
  }
};

it.each([
  ['text that is no JSON', thrownBy(() => JSON.parse('{"a": "b", hunter2'))],
  ['text that is no number', thrownBy(() => BigInt('hunter2'))],
  ['a quoted argument', thrownBy(() => Buffer.alloc('hunter2' as never))],
  ['quotes within quotes', new Error('invalid input syntax for type bigint: "a" hunter2 "b"')],
  ['a quote that is not closed', new Error('near "hunter2')],
  ['a text too long to keep', new Error(`near "a" ${'hunter2 '.repeat(500)}"`)],
  ['a URL with a password', new Error('no route to postgres://ann:hunter2@x@127.0.0.1/db')],
  ['a URL with a query', new Error('no route to postgres://127.0.0.1/db?password=hunter2')],
  ['lines that look like frames', new Error('near "\n    at hunter2"')],
  ['other members', Object.assign(new Error('failed'), { detail: 'hunter2' })],
  ['causes', new Error('failed', { cause: new AggregateError([new Error('near "hunter2"')]) })],
  ['a thrown object', { payload: 'hunter2' }],
])('keeps nothing of %s', (_, error) => expect(JSON.stringify(recordOf(error))).not.toContain('hunter2'));

it('keeps what finds the fault', () => {
  const cause = Object.assign(new Error('connect ECONNREFUSED 127.0.0.1:5432'), { code: 'ECONNREFUSED' });
  expect(recordOf(new TypeError("The agent's turn failed", { cause }))).toEqual({
    message: "TypeError: The agent's turn failed",
    stack: expect.arrayContaining([expect.stringContaining('redaction.spec.ts')]),
    causes: [{ message: 'Error: connect ECONNREFUSED 127.0.0.1:5432', code: 'ECONNREFUSED' }],
  });
  expect(redacted('postgres://ann:pw@127.0.0.1/db: relation "x" does not exist')).toBe(
    'postgres://127.0.0.1/db: relation "…" does not exist',
  );
});
