/** A receipt's id says where to find it, so ids need no index. */
import type { Session } from './state.js';

export function receiptId(sessionId: string, seq: number): string {
  return `${sessionId}-${seq}`;
}

/** An interrupt that came too late stores nothing, so its receipt is named after the turn. */
export interface LateInterrupt {
  readonly sessionId: string;
  readonly turn: number;
  /** The turn still awaited a recovery decision. That will change the turn, but must not change the receipt. */
  readonly wasUndecided: boolean;
}

export function lateInterruptOf({ id, unknownTurn }: Session, turnId: string): LateInterrupt {
  return { sessionId: id, turn: Number(turnId), wasUndecided: unknownTurn?.id === turnId };
}

export function lateInterruptReceiptId({ sessionId, turn, wasUndecided }: LateInterrupt): string {
  return `${sessionId}-${wasUndecided ? 'U' : 'T'}${turn}`;
}

export function parseReceiptId(id: string): { sessionId: string; seq: number } | LateInterrupt | undefined {
  const [, sessionId, mark, number] = /^(\w+)-([TU]?)([1-9]\d{0,8})$/i.exec(id) ?? [];
  if (!sessionId) return undefined;
  if (!mark) return { sessionId, seq: Number(number) };
  return { sessionId, turn: Number(number), wasUndecided: mark.toUpperCase() === 'U' };
}
