import fc from 'fast-check';
import {
  append,
  content,
  create,
  DEFAULT_LIMITS,
  end,
  moveTo,
  output,
  running,
  send,
  toolResult,
  toolUse,
} from '../../test/commands.js';
import { given } from '../../test/given.js';
import type { Draft } from '../event.js';
import { attention } from './status.js';

const note = content('note');

describe('appending content', () => {
  it('keeps the payload as it was written, and activates nothing', () => {
    const event = { type: 'note', payloadJson: '{"n":1915883588174806058,"x":1.0}' };
    expect(
      given(create())
        .when(append([event]))
        .thenRecorded(event).phase,
    ).toBe('created');
  });

  it('can be guarded by the next seq', () => {
    given(create())
      .when(append([note], 2))
      .thenRecorded('note');
    given(create())
      .when(append([note], 1))
      .thenRefused('SEQ_CONFLICT', 'nextSeq is 2');
  });

  it('cannot activate execution in a consultiva session', () => {
    const events = [note, content('execution.activated')];
    given(create({ kind: 'consultiva' }))
      .when(append(events))
      .thenRefused('KIND_CANNOT_EXECUTE');
    given(running({ kind: 'consultiva' }))
      .when(output(events))
      .thenRefused('KIND_CANNOT_EXECUTE');
    given(create()).when(append(events)).thenRecorded('note', 'execution.activated');
  });
});

describe('the transcript limit', () => {
  const filledTo = (bytes: number) => [
    create({ limits: { transcript_limit_bytes: 100 } }),
    append([content('note', { t: 'x'.repeat(bytes - '{"t":""}'.length) })]),
  ];

  it.each([
    [79, null],
    [80, { code: 'TRANSCRIPT_LIMIT', reason: 'near_limit' }],
    [100, { code: 'TRANSCRIPT_LIMIT', reason: 'over_limit' }],
  ])('at %i%% asks for attention %j', (bytes, expected) =>
    expect(attention(given(filledTo(bytes)).session)).toEqual(expected),
  );

  it('refuses new input once it is reached', () => {
    given(filledTo(99))
      .when(append([note]))
      .thenRecorded('note');
    given(filledTo(100))
      .when(append([note]))
      .thenRefused('TRANSCRIPT_LIMIT');
    given(filledTo(100)).when(send()).thenRefused('TRANSCRIPT_LIMIT');
  });

  it('lets the running turn go on', () => {
    given(running({ limits: { transcript_limit_bytes: 1 } }))
      .when(output([note]))
      .thenRecorded('note');
  });
});

describe("an agent's output", () => {
  it('is stored once however often a batch is sent', () =>
    given(running(), output([note, note]))
      .when(output([note, note]))
      .thenNothing());

  it('cannot skip a batch', () =>
    given(running(), output([note]))
      .when(output([note], { batch: 3 }))
      .thenRefused('VALIDATION_FAILED', 'batch must be 2'));

  it('belongs to the running turn', () => {
    given(running())
      .when(output([note]))
      .thenRecorded({ type: 'note', turnId: '1' });
    given(running(), end('1'))
      .when(output([note]))
      .thenRefused('TURN_NOT_RUNNING');
  });

  it("activates execution before the session's first tool call only", () => {
    const calls = output([note, toolUse('a'), toolUse('b')]);
    given(running())
      .when(calls)
      .thenRecorded('note', { type: 'execution.activated', byEngine: true }, 'tool_use', 'tool_use');
    given(running(), calls)
      .when(output([toolUse('c')], { batch: 2 }))
      .thenRecorded('tool_use');
    given(running({ kind: 'consultiva' }))
      .when(calls)
      .thenRecorded('note', 'tool_use', 'tool_use');
  });
});

describe("a turn's ending", () => {
  it('gives each unanswered tool call an error result', () => {
    given(running(), output([toolUse('a'), toolUse('b'), toolUse('b'), toolResult('a')]))
      .when(end('1'))
      .thenRecorded(
        'checkpoint.committed',
        {
          type: 'tool_result',
          turnId: '1',
          byEngine: true,
          payload: { tool_use_id: 'b', is_error: true },
        },
        'turn.ended',
      );
  });

  it('leaves alone the calls that a client appended', () => {
    given(running(), append([toolUse('a')]))
      .when(end('1'))
      .thenRecorded('checkpoint.committed', 'turn.ended');
  });

  it('is kept small by a cap on open tool calls', () => {
    const calls = Array.from({ length: 256 }, (_, index) => toolUse(`call-${index}`));
    const full = given(running(), output(calls));
    full.when(output([toolUse('more')], { batch: 2 })).thenRefused('TOO_MANY_OPEN_TOOL_CALLS');
    full
      .when(output([toolResult('call-0'), toolUse('more')], { batch: 2 }))
      .thenRecorded('tool_result', 'tool_use');
  });

  it('fits in one append, whatever the agent left open', () => {
    // More than the rest of a line takes: ids, actor, caller, time, hash and idempotency stamp.
    const ENVELOPE_BYTES = 1000;
    const queue = Array.from({ length: DEFAULT_LIMITS.queued_input_limit }, () => send());
    // A control character and a lone surrogate each take six bytes in JSON.
    const filler = fc.constantFrom('x', '語', '\u0000', '\ud800');
    const idLength = fc.oneof(fc.integer({ min: 250, max: 260 }), fc.integer({ min: 1, max: 3000 }));

    fc.assert(
      fc.property(filler, idLength, (character, length) => {
        const history = given(running(), queue);
        const calls = Array.from({ length: 1000 }, (_, index) =>
          toolUse(String(index).padEnd(length, character)),
        );
        const accepted = acceptedPrefix(calls, (events) =>
          Array.isArray(history.when(output(events)).decision),
        );
        const ending = given(running(), queue, output(accepted)).when(moveTo('closed_abnormally'))
          .decision as Draft[];
        const bytes = ending.reduce(
          (sum, { payloadJson }) => sum + ENVELOPE_BYTES + Buffer.byteLength(payloadJson),
          0,
        );
        expect(bytes).toBeLessThanOrEqual(1_000_000);
        expect(ending.length).toBeLessThanOrEqual(1000);
      }),
      { seed: 1, numRuns: 12, examples: [['\u0000', 256]] },
    );
  });
});

/** The longest start of `items` that `accepts` takes. */
function acceptedPrefix<Item>(items: Item[], accepts: (items: Item[]) => boolean) {
  let length = 0;
  for (let step = 1024; step >= 1; step /= 2) if (accepts(items.slice(0, length + step))) length += step;
  return items.slice(0, length);
}
