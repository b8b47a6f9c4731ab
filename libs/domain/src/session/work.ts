/** What a worker does with a session that it holds. Every command here can be sent twice. */
import type { Decision } from '../event.js';
import { invalidField, Refusal } from '../refusal.js';
import { agentOutput, type Content } from './content.js';
import { record } from './events.js';
import { type LeaseClaim, refuseLostLease } from './leases.js';
import type { Evolvers, Session } from './state.js';
import { endRunningTurn, nextTurn } from './turns.js';
import { type Price, type UsageReport, usageReported } from './usage.js';

export interface StartTurn {
  readonly type: 'startTurn';
  readonly lease: LeaseClaim;
  readonly turnId: string;
}

export interface AppendOutput {
  readonly type: 'appendOutput';
  readonly lease: LeaseClaim;
  readonly turnId: string;
  /** Counts from 1 within the lease. */
  readonly batch: number;
  readonly events: readonly Content[];
}

export interface EndTurn {
  readonly type: 'endTurn';
  readonly lease: LeaseClaim;
  readonly turnId: string;
  readonly status: 'completed' | 'failed' | 'interrupted';
  readonly reason: string | null;
  readonly usage?: UsageReport;
  readonly price?: Price;
}

/** What the holder of the lease should be doing. */
export interface Order {
  readonly action: 'run_turn' | 'idle' | 'release';
  readonly turn_id: string | null;
}

export function orderFor(session: Session): Order {
  const turn = session.runningTurn ?? nextTurn(session);
  if (turn) return { action: 'run_turn', turn_id: turn.id };
  return { action: session.phase === 'active' ? 'idle' : 'release', turn_id: null };
}

function notRunning(turnId: string): Refusal {
  return new Refusal('TURN_NOT_RUNNING', `Turn ${turnId} is not the running turn.`);
}

/** Starts nothing if the turn was cancelled since the worker was told to start it. */
export function startTurn(session: Session, { lease, turnId }: StartTurn): Decision {
  const isNext = nextTurn(session)?.id === turnId;
  return (
    refuseLostLease(session, lease) ??
    (isNext ? [record('turn.started', { epoch: lease.epoch }, turnId)] : [])
  );
}

export function appendOutput(session: Session, { lease, turnId, batch, events }: AppendOutput): Decision {
  const lost = refuseLostLease(session, lease);
  if (lost) return lost;
  const expectedBatch = session.lease!.lastBatch + 1;
  if (batch < expectedBatch) return [];
  if (batch > expectedBatch) return invalidField('batch', `must be ${expectedBatch}, the next in order.`);
  if (session.runningTurn?.id !== turnId) return notRunning(turnId);

  const drafts = agentOutput(session, turnId, events);
  if (drafts instanceof Refusal) return drafts;
  return drafts.map((draft, index) => (index === drafts.length - 1 ? { ...draft, batch } : draft));
}

export function endTurn(
  session: Session,
  { lease, turnId, status, reason, usage, price }: EndTurn,
): Decision {
  const lost = refuseLostLease(session, lease);
  if (lost) return lost;
  const turn = session.runningTurn;
  if (turn?.id !== turnId) return hasEnded(session, turnId) ? [] : notRunning(turnId);
  return [
    ...(usage ? [usageReported(turn, usage, price)] : []),
    record('checkpoint.committed', { revision: (session.checkpointRevision ?? -1) + 1 }, turnId),
    ...endRunningTurn(session, status, reason),
  ];
}

function hasEnded({ turnCount, queuedTurns }: Session, turnId: string): boolean {
  return Number(turnId) <= turnCount && !queuedTurns.some(({ id }) => id === turnId);
}

export const checkpointEvolvers: Evolvers<'checkpoint.committed'> = {
  'checkpoint.committed': (_, { revision }) => ({ checkpointRevision: revision }),
};
