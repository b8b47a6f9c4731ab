import type { Draft, RecordedEvent } from '../event.js';
import { currentPayload } from '../upcasters.js';
import { type EnginePayloads, record, recordByEngine } from './events.js';
import { type Evolvers, findTurn, type PendingReceipt, type Session, type Turn } from './state.js';

type Result = Record<string, unknown>;

/** How an accepted request ended. */
export interface Receipt {
  /** The seq of the event that accepted the request. */
  readonly seq: number;
  readonly operation: string;
  readonly status: 'accepted' | 'succeeded' | 'failed';
  readonly result: Result | null;
  readonly error: { readonly code: string; readonly message: string } | null;
}

export function interruptResult(turnId: string, terminal: string, isNoOp: boolean): Result {
  return { turn_id: turnId, terminal, no_op: isNoOp };
}

/** The receipt of a request that takes time. It is the first event of the request. */
export function issuePending(operation: PendingReceipt['operation']): Draft {
  return record('receipt.issued', { operation, result: null });
}

/** The receipt of a request that is done with the events that follow. */
export function issueDone(operation: string, result: Result): Draft {
  return record('receipt.issued', { operation, result });
}

export function isPending({ pendingReceipts }: Session, operation: PendingReceipt['operation']): boolean {
  return pendingReceipts.some((pending) => pending.operation === operation);
}

function settled({ seq, operation }: PendingReceipt, result: Result | null, error: Receipt['error']): Draft {
  return recordByEngine('receipt.settled', { receipt_seq: seq, operation, result, error });
}

export function succeed(
  { pendingReceipts }: Session,
  operation: PendingReceipt['operation'],
  result: Result,
): Draft[] {
  return pendingReceipts
    .filter((pending) => pending.operation === operation)
    .map((pending) => settled(pending, result, null));
}

/** Fails the pending pause, resume, terminate or close, and with `interrupts` those too. */
export function supersede({ pendingReceipts }: Session, by: string, { interrupts = false } = {}): Draft[] {
  const error = { code: 'CONTROL_SUPERSEDED', message: `It was overtaken by ${by}.` };
  return pendingReceipts
    .filter(({ operation }) => interrupts || operation !== 'interrupt')
    .map((pending) => settled(pending, null, error));
}

/** A message's receipt settles with its turn, and succeeds only if the turn completes. */
export function messageReceipt(turn: Turn): Receipt {
  const request = { seq: turn.messageSeq, operation: turn.opensSession ? 'create_session' : 'send_message' };
  if (turn.endedAt === null) return { ...request, status: 'accepted', result: null, error: null };

  const result = { turn_id: turn.id, status: turn.status };
  if (turn.status === 'completed') return { ...request, status: 'succeeded', result, error: null };
  const message = `Turn ${turn.id} ended ${turn.status}${turn.terminalReason ? `: ${turn.terminalReason}` : '.'}`;
  return {
    ...request,
    status: 'failed',
    result,
    error: { code: `TURN_${turn.status.toUpperCase()}`, message },
  };
}

/** The receipt that an event issues or settles. `session` is the state after it. */
export function receiptChangedBy(session: Session, event: RecordedEvent): Receipt | undefined {
  switch (event.type) {
    case 'turn.queued':
    case 'turn.ended':
      return messageReceipt(findTurn(session, event.turnId)!);
    case 'receipt.issued': {
      const { operation, result } = currentPayload(event) as EnginePayloads['receipt.issued'];
      return { seq: event.seq, operation, status: result ? 'succeeded' : 'accepted', result, error: null };
    }
    case 'receipt.settled': {
      const {
        receipt_seq: seq,
        operation,
        result,
        error,
      } = currentPayload(event) as EnginePayloads['receipt.settled'];
      return { seq, operation, status: error ? 'failed' : 'succeeded', result, error };
    }
    default:
      return undefined;
  }
}

export const receiptEvolvers: Evolvers<'receipt.issued' | 'receipt.settled'> = {
  'receipt.issued': ({ pendingReceipts }, { operation, result }, { seq }) =>
    result ? {} : { pendingReceipts: [...pendingReceipts, { seq, operation } as PendingReceipt] },
  'receipt.settled': ({ pendingReceipts }, { receipt_seq }) => ({
    pendingReceipts: pendingReceipts.filter(({ seq }) => seq !== receipt_seq),
  }),
};
