import { decide, evolve, receiptChangedBy, Refusal } from '../src/index.js';
import type { Draft, Receipt, RecordedEvent, RefusalCode, Session, SessionCommand } from '../src/index.js';
import { HOLDER } from './commands.js';

export const timeOf = (seq: number) => new Date(Date.UTC(2027, 0, 1, 0, 0, seq)).toISOString();

/** Gives a draft what the log would. Each event comes one second after the one before, plus any time waited. */
export function recorded(draft: Draft, seq: number, waitedSeconds = 0): RecordedEvent {
  return {
    sessionId: 'S',
    seq,
    type: draft.type,
    v: 1,
    by: HOLDER,
    turnId: draft.turnId ?? null,
    createdAt: timeOf(seq + waitedSeconds),
    batch: draft.batch,
    payloadBytes: Buffer.byteLength(draft.payloadJson),
    payload: JSON.parse(draft.payloadJson),
  };
}

/** In a history, lets time pass. No timer fires without a tick. */
export const wait = (seconds: number) => ({ type: 'wait', seconds }) as const;

export type Step = SessionCommand | ReturnType<typeof wait>;

/** A history is told in commands, so that a test can only start from a state that the rules can reach. */
export function given(...history: (Step | Step[])[]) {
  let session: Session | null = null;
  let waited = 0;
  const events: RecordedEvent[] = [];
  const receipts = new Map<number, Receipt>();
  const now = () => Date.parse(timeOf(events.length + 1 + waited));

  for (const step of history.flat()) {
    if (step.type === 'wait') {
      waited += step.seconds;
      continue;
    }
    const decision = decide(session, step, now());
    if (decision instanceof Refusal) throw decision;
    for (const draft of decision) {
      const event = recorded(draft, events.length + 1, waited);
      events.push(event);
      session = evolve(session, event);
      const receipt = receiptChangedBy(session, event);
      if (receipt) receipts.set(receipt.seq, receipt);
    }
  }
  return {
    session: session!,
    when: (command: SessionCommand, at = now()) => outcomeOf(session, command, at, waited),
    /** The receipts of one operation as they stand, oldest first. */
    receipts: (operation: string) => [...receipts.values()].filter((each) => each.operation === operation),
    /** The time, in milliseconds, so many seconds after the last event of this type. */
    after: (type: string, seconds: number) =>
      Date.parse(events.findLast((event) => event.type === type)!.createdAt) + seconds * 1000,
  };
}

function outcomeOf(session: Session | null, command: SessionCommand, now: number, waited: number) {
  const decision = decide(session, command, now);
  return {
    decision,

    /** Exactly these events, each given by its type or by some of its members. Gives the session after them. */
    thenRecorded(...expected: (string | object)[]) {
      if (decision instanceof Refusal) throw decision;
      expect(decision.map((draft) => ({ ...draft, payload: JSON.parse(draft.payloadJson) }))).toMatchObject(
        expected.map((event) => (typeof event === 'string' ? { type: event } : event)),
      );
      return decision.reduce(
        (state, draft) => evolve(state, recorded(draft, (state?.lastSeq ?? 0) + 1, waited)),
        session,
      )!;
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
