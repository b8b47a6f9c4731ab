import fc from 'fast-check';
import { append, create, end, output, running } from '../../test/commands.js';
import { given, recorded } from '../../test/given.js';
import { evolve } from './evolve.js';
import { runView } from './views.js';

describe('folding', () => {
  const { session } = given(create());
  const event = (type: string, v = 1) => ({ ...recorded({ type, payloadJson: '{}' }, 2), v });

  it.each([
    ['type', event('turn.teleported')],
    ['version', event('session.activated', 2)],
  ])('never passes over an engine event of an unknown %s', (_, unknown) =>
    expect(() => evolve(session, unknown)).toThrow(
      expect.objectContaining({ code: 'UNKNOWN_EVENT', status: 503 }),
    ),
  );

  it('starts only from session.created', () => expect(() => evolve(null, event('note'))).toThrow('note v1'));

  it('takes content of any version', () => expect(evolve(session, event('note', 7)).lastSeq).toBe(2));

  it('survives content of any shape, and keeps a state that is plain JSON', () => {
    const key = fc.constantFrom(
      'id',
      'tool_use_id',
      'text',
      'status',
      '__proto__',
      'constructor',
      'toString',
    );
    const value = fc.oneof(
      fc.constantFrom('a', 'b', '\u0000', '\ud800', { toString: 1 }),
      fc.jsonValue({ maxDepth: 2 }),
    );
    const content = fc.record({
      type: fc.constantFrom(
        'tool_use',
        'tool_result',
        'execution.activated',
        'result',
        'constructor',
        'turn',
        'Turn.ended',
      ),
      payloadJson: fc
        .array(fc.tuple(key, value))
        .map((entries) => JSON.stringify(Object.fromEntries(entries))),
    });
    const events = fc.array(content, { minLength: 1, maxLength: 20 });

    fc.assert(
      fc.property(events, events, (fromClient, fromAgent) => {
        const history = [...running(), append(fromClient), output(fromAgent)];
        const during = given(history).session;
        expect(runView(during).status).toBe('running');
        expect(JSON.parse(JSON.stringify(during))).toEqual(during);
        expect(given(history, end('1')).session).toMatchObject({
          openToolCalls: [],
          lastEndedTurn: { status: 'completed' },
        });
      }),
      { seed: 1, numRuns: 200 },
    );
  });
});
