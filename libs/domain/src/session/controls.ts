/** Pause, resume, terminate and close. Each enters a passing state, which ends when nothing is left to wait for. */
import type { Decision, Draft } from '../event.js';
import {
  activateIfNew,
  type Control,
  refuseClosed,
  refuseInState,
  refuseStaleRevision,
} from './admission.js';
import { record, recordByEngine } from './events.js';
import { beginClosing, closeAbnormally } from './lifecycle.js';
import { isPending, issueDone, issuePending, succeed, supersede } from './receipts.js';
import { enter, type Evolvers, type Session } from './state.js';
import { cancelQueuedTurns, endRunningTurn } from './turns.js';

export interface ApplyControl {
  readonly type: 'control';
  readonly control: Control;
  readonly expectedRevision: number;
  readonly reason: string | null;
}

export function applyControl(
  session: Session,
  { control, expectedRevision, reason }: ApplyControl,
): Decision {
  const refusal =
    refuseClosed(session) ??
    refuseStaleRevision(session, expectedRevision) ??
    refuseInState(session, control);
  if (refusal) return refusal;

  const request = { revision: session.revision + 1, reason };
  if (control === 'terminate' && session.phase === 'closing') {
    return [
      issueDone(control, { admission_state: 'closed' }),
      ...closeAbnormally(session, request.revision, 'killed'),
    ];
  }
  return [issuePending(control), ...activateIfNew(session), ...begin(session, control, request)];
}

function begin(
  session: Session,
  control: Control,
  request: { revision: number; reason: string | null },
): Draft[] {
  switch (control) {
    case 'pause':
      return [record('session.pause_requested', request)];
    case 'resume':
      return [...supersede(session, 'a resume'), record('session.resume_requested', request)];
    case 'terminate':
      return [
        ...supersede(session, 'a terminate', { interrupts: true }),
        record('session.terminate_requested', request),
        ...cancelQueuedTurns(session, 'session_terminated'),
      ];
    case 'close':
      return beginClosing(session, request.revision, request.reason);
  }
}

/** Ends a passing state that has nothing to wait for. It follows every command, whichever took the last obstacle away. */
export function completeControl(session: Session): Draft[] {
  const { phase, lease, revision, runningTurn } = session;
  if (isPending(session, 'resume') && (phase === 'active' || !session.checkpoint)) return resumed(session);
  if (lease) return [];

  const reach = (control: Control, state: string): Draft[] =>
    succeed(session, control, { admission_state: state });
  if (phase === 'pausing') return [...reach('pause', 'paused'), recordByEngine('session.paused', {})];
  if (phase === 'closing' && isPending(session, 'close')) {
    return [
      ...reach('close', 'closed'),
      recordByEngine('session.closed', { revision, reason: null, termination_reason: null }),
    ];
  }
  if (phase !== 'stopping') return [];
  if (!runningTurn) return [...reach('terminate', 'stopped'), recordByEngine('session.stopped', {})];
  return [
    ...endRunningTurn(session, 'outcome_unknown', 'terminated'),
    ...reach('terminate', 'recovery_required'),
    recordByEngine('recovery.required', { code: 'OUTCOME_UNKNOWN', reason: 'terminated' }, runningTurn.id),
  ];
}

export function resumed(session: Session): Draft[] {
  return [
    ...succeed(session, 'resume', { admission_state: 'active' }),
    recordByEngine('session.resumed', {}),
  ];
}

export const controlEvolvers: Evolvers<
  | 'session.pause_requested'
  | 'session.paused'
  | 'session.resume_requested'
  | 'session.resumed'
  | 'session.terminate_requested'
  | 'session.stopped'
  | 'session.drain_blocked'
> = {
  'session.pause_requested': (_, { revision }, event) => ({ ...enter('pausing', event), revision }),
  'session.paused': (_, __, event) => enter('paused', event),
  // A pause that had not finished leaves nothing to restore.
  'session.resume_requested': ({ phase }, { revision }, event) => ({
    ...enter(phase === 'pausing' ? 'active' : 'resuming', event),
    revision,
  }),
  'session.resumed': (_, __, event) => enter('active', event),
  'session.terminate_requested': (_, { revision }, event) => ({ ...enter('stopping', event), revision }),
  'session.stopped': (_, __, event) => enter('stopped', event),
  'session.drain_blocked': () => ({ isDrainBlocked: true }),
};
