import type { Decision, Draft } from '../event.js';
import { Refusal } from '../refusal.js';
import { record } from './events.js';
import { succeed, supersede } from './receipts.js';
import { enter, type Evolvers, type Session } from './state.js';
import { cancelQueuedTurns, endRunningTurn } from './turns.js';

export const LIFECYCLE_STATUSES = ['created', 'active', 'closing', 'closed', 'closed_abnormally'] as const;
export type LifecycleStatus = (typeof LIFECYCLE_STATUSES)[number];

export interface Transition {
  readonly type: 'transition';
  readonly status: LifecycleStatus;
  readonly reason: string | null;
  readonly mayRecover: boolean;
}

const TRANSITIONS: Record<LifecycleStatus, readonly LifecycleStatus[]> = {
  created: ['active', 'closed_abnormally'],
  active: ['closing', 'closed_abnormally'],
  closing: ['closed', 'closed_abnormally'],
  closed: [],
  closed_abnormally: [],
};

export function lifecycleStatus({ phase }: Session): LifecycleStatus {
  return phase in TRANSITIONS ? (phase as LifecycleStatus) : 'active';
}

export function transition(session: Session, { status, reason, mayRecover }: Transition): Decision {
  if (session.phase === 'recovery_required' && !mayRecover) {
    return new Refusal('FORBIDDEN', 'Leaving recovery_required needs the scope sessions:recover.');
  }
  const from = lifecycleStatus(session);
  if (!TRANSITIONS[from].includes(status)) {
    const allowed = TRANSITIONS[from].join(' or ') || 'nowhere: it is final';
    return new Refusal(
      'INVALID_TRANSITION',
      `status cannot go from ${from} to ${status}. It can go to ${allowed}.`,
    );
  }

  const revision = session.revision + 1;
  switch (status) {
    case 'closing':
      if (session.phase === 'stopping') {
        return new Refusal(
          'INVALID_TRANSITION',
          'status cannot go to closing while the session is being terminated.',
        );
      }
      return [...supersede(session, 'a transition to closing'), ...beginClosing(session, revision, reason)];
    case 'closed':
      if (session.runningTurn) {
        return new Refusal(
          'INVALID_TRANSITION',
          `status cannot go to closed while turn ${session.runningTurn.id} runs.`,
        );
      }
      return [
        ...succeed(session, 'close', { admission_state: 'closed' }),
        record('session.closed', { revision, reason, termination_reason: null }),
      ];
    case 'closed_abnormally':
      return closeAbnormally(session, revision, reason);
    default:
      return [record('session.activated', {})];
  }
}

export function beginClosing(session: Session, revision: number, reason: string | null): Draft[] {
  return [record('session.closing', { revision, reason }), ...cancelQueuedTurns(session, 'session_closed')];
}

/** For a session in which no turn runs. Even so, `closing` is logged first. */
export function closeNow(session: Session, revision: number, terminationReason: string | null): Draft[] {
  const closed = record('session.closed', { revision, reason: null, termination_reason: terminationReason });
  return [...beginClosing(session, revision, null), closed];
}

export function closeAbnormally(session: Session, revision: number, reason: string | null): Draft[] {
  return [
    ...supersede(session, 'an abnormal close', { interrupts: true }),
    ...endRunningTurn(session, 'outcome_unknown', 'session_closed'),
    ...cancelQueuedTurns(session, 'session_closed'),
    record('session.closed_abnormally', { revision, termination_reason: reason }),
  ];
}

const closedAs =
  (
    phase: 'closed' | 'closed_abnormally',
  ): Evolvers<'session.closed_abnormally'>['session.closed_abnormally'] =>
  (_, { revision, termination_reason }, event) => ({
    ...enter(phase, event),
    revision,
    closedAt: event.createdAt,
    terminationReason: termination_reason,
    lease: null,
  });

export const lifecycleEvolvers: Evolvers<
  'session.activated' | 'session.closing' | 'session.closed' | 'session.closed_abnormally'
> = {
  'session.activated': (_, __, event) => enter('active', event),
  'session.closing': (_, { revision }, event) => ({ ...enter('closing', event), revision }),
  'session.closed': closedAs('closed'),
  'session.closed_abnormally': closedAs('closed_abnormally'),
};
