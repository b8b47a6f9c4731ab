import type { Decision } from '../event.js';
import { notFound, Refusal } from '../refusal.js';
import { refuseClosed, refuseInState } from './admission.js';
import { record } from './events.js';
import { issueDone, issuePending } from './receipts.js';
import { type Evolvers, findOpenTurn, hasTurn, type Session } from './state.js';

export interface Interrupt {
  readonly type: 'interrupt';
  readonly turnId: string;
}

export interface CancelTurn {
  readonly type: 'cancelTurn';
  readonly turnId: string;
}

const MAX_PENDING_RECEIPTS = 32;

/** Names its turn, so it never touches a later one. For a turn that has ended it records nothing. */
export function interrupt(session: Session, { turnId }: Interrupt): Decision {
  if (!hasTurn(session, turnId)) return notFound('target_turn_id', turnId);
  const turn = findOpenTurn(session, turnId);
  if (!turn) return [];
  const refusal = refuseInState(session, 'turn');
  if (refusal) return refusal;
  if (turn.status === 'queued')
    return new Refusal('TURN_NOT_STARTED', `Turn ${turnId} has not started. Cancel it instead.`);
  if (session.pendingReceipts.length >= MAX_PENDING_RECEIPTS) {
    return new Refusal(
      'QUEUE_LIMIT_EXCEEDED',
      `Turn ${turnId} has been asked to stop ${MAX_PENDING_RECEIPTS} times already.`,
    );
  }
  return [issuePending('interrupt'), record('turn.interrupt_requested', { reason: 'requested' }, turnId)];
}

export function cancelTurn(session: Session, { turnId }: CancelTurn): Decision {
  if (!hasTurn(session, turnId)) return notFound('Turn', turnId);
  const refusal = refuseClosed(session);
  if (refusal) return refusal;
  const turn = findOpenTurn(session, turnId);
  if (turn?.status !== 'queued') {
    return new Refusal(
      'TURN_NOT_QUEUED',
      `Turn ${turnId} has ${turn ? 'started. Interrupt it instead' : 'ended'}.`,
    );
  }
  return [
    issueDone('cancel_turn', { turn_id: turnId, terminal: 'cancelled' }),
    record('turn.ended', { status: 'cancelled', terminal_reason: 'requested' }, turnId),
  ];
}

export const interruptEvolvers: Evolvers<'turn.interrupt_requested'> = {
  // The first stop decides how the turn ends, and starts the worker's time to obey.
  'turn.interrupt_requested': ({ stop }, { reason }, { createdAt }) => ({
    stop: stop ?? { reason, at: createdAt },
  }),
};
