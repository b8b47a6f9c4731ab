import { decide, evolve, Refusal } from '../src/index.js';
import type { Draft, RecordedEvent, RefusalCode, Session, SessionCommand } from '../src/index.js';
import { HOLDER } from './commands.js';

/** Gives a draft what the log would. Each event comes one second after the one before. */
export function recorded(draft: Draft, seq: number): RecordedEvent {
  return {
    sessionId: 'S',
    seq,
    type: draft.type,
    v: 1,
    by: HOLDER,
    turnId: draft.turnId ?? null,
    createdAt: timeOf(seq),
    batch: draft.batch,
    payloadBytes: Buffer.byteLength(draft.payloadJson),
    payload: JSON.parse(draft.payloadJson),
  };
}

export const timeOf = (seq: number) => new Date(Date.UTC(2027, 0, 1, 0, 0, seq)).toISOString();

export function fold(session: Session | null, drafts: readonly Draft[]) {
  return drafts.reduce((state, draft) => evolve(state, recorded(draft, (state?.lastSeq ?? 0) + 1)), session);
}

/** A history is told in commands, so that a test can only start from a state that the rules can reach. */
export function given(...history: (SessionCommand | SessionCommand[])[]) {
  let session: Session | null = null;
  for (const command of history.flat()) {
    const decision = decide(session, command);
    if (decision instanceof Refusal) throw decision;
    session = fold(session, decision);
  }
  return { session: session!, when: (command: SessionCommand) => outcomeOf(session, command) };
}

function outcomeOf(session: Session | null, command: SessionCommand) {
  const decision = decide(session, command);
  return {
    decision,

    /** Exactly these events, each given by its type or by some of its members. Gives the session after them. */
    thenRecorded(...expected: (string | object)[]) {
      if (decision instanceof Refusal) throw decision;
      expect(decision.map((draft) => ({ ...draft, payload: JSON.parse(draft.payloadJson) }))).toMatchObject(
        expected.map((event) => (typeof event === 'string' ? { type: event } : event)),
      );
      return fold(session, decision)!;
    },

    thenNothing() {
      expect(decision).toEqual([]);
    },

    thenRefused(code: RefusalCode, message: string | RegExp = '') {
      expect(decision).toBeInstanceOf(Refusal);
      expect((decision as Refusal).code).toBe(code);
      expect((decision as Refusal).message).toMatch(message);
    },
  };
}
