import type { Decision, Draft } from '../event.js';
import { Refusal } from '../refusal.js';
import { record } from './events.js';
import type { Evolvers, Session } from './state.js';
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
  return phase === 'recovery_required' ? 'active' : phase;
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
      return [
        record('session.closing', { revision, reason }),
        ...cancelQueuedTurns(session, 'session_closed'),
      ];
    case 'closed':
      if (session.runningTurn) {
        return new Refusal(
          'INVALID_TRANSITION',
          `status cannot go to closed while turn ${session.runningTurn.id} runs.`,
        );
      }
      return [record('session.closed', { revision, reason, termination_reason: null })];
    case 'closed_abnormally':
      return closeAbnormally(session, revision, reason);
    default:
      return [record('session.activated', {})];
  }
}

export function closeAbnormally(session: Session, revision: number, reason: string | null): Draft[] {
  return [
    ...endRunningTurn(session, 'outcome_unknown', 'session_closed'),
    ...cancelQueuedTurns(session, 'session_closed'),
    record('session.closed_abnormally', { revision, termination_reason: reason }),
  ];
}

const closedAs =
  (
    phase: 'closed' | 'closed_abnormally',
  ): Evolvers<'session.closed_abnormally'>['session.closed_abnormally'] =>
  (_, { revision, termination_reason }, { createdAt }) => ({
    phase,
    revision,
    closedAt: createdAt,
    terminationReason: termination_reason,
    recovery: null,
    lease: null,
  });

export const lifecycleEvolvers: Evolvers<
  'session.activated' | 'session.closing' | 'session.closed' | 'session.closed_abnormally'
> = {
  'session.activated': () => ({ phase: 'active' }),
  'session.closing': (_, { revision }) => ({ phase: 'closing', revision, recovery: null }),
  'session.closed': closedAs('closed'),
  'session.closed_abnormally': closedAs('closed_abnormally'),
};
