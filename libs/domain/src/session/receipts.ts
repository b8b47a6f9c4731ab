import type { Turn } from './state.js';

/** How an accepted request ended. */
export interface Receipt {
  /** The seq of the event that accepted the request. */
  readonly seq: number;
  readonly operation: string;
  readonly status: 'accepted' | 'succeeded' | 'failed';
  readonly result: Record<string, unknown> | null;
  readonly error: { readonly code: string; readonly message: string } | null;
}

export function receiptId(sessionId: string, seq: number): string {
  return `${sessionId}-${seq}`;
}

export function parseReceiptId(id: string): { sessionId: string; seq: number } | undefined {
  const match = /^(\w+)-([1-9]\d{0,8})$/.exec(id);
  return match ? { sessionId: match[1]!, seq: Number(match[2]) } : undefined;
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
