import type { Decision } from '../event.js';
import { Refusal } from '../refusal.js';
import { refuseClosed, refuseStaleRevision } from './admission.js';
import { record, type RecoveryDecision } from './events.js';
import { closeNow } from './lifecycle.js';
import { issueDone } from './receipts.js';
import { enter, type Evolvers, type Session } from './state.js';

export interface DecideRecovery {
  readonly type: 'decideRecovery';
  readonly decision: RecoveryDecision;
  readonly expectedRevision: number;
  readonly reason: string;
  readonly turnId: string | null;
  readonly evidenceRef: string | null;
}

/** Starts the `terminal_reason` of a turn whose outcome a person decided. */
export const DECIDED_REASON_PREFIX = 'recovery_';

const STATE_AFTER = {
  abandon: 'stopped',
  confirm_completed: 'stopped',
  start_fresh: 'active',
  retry_restore: 'active',
  close: 'closed',
} as const;

/** Whether the decision says what became of a turn, and so must name it. */
export function judgesTurn(decision: RecoveryDecision): boolean {
  return STATE_AFTER[decision] === 'stopped';
}

function whyNotApplicable(
  { phase, unknownTurn }: Session,
  { decision, turnId }: DecideRecovery,
): string | undefined {
  if (phase !== 'recovery_required') return 'the session needs no recovery';
  if (decision === 'close') return undefined;
  if (!judgesTurn(decision))
    return unknownTurn ? `the outcome of turn ${unknownTurn.id} is still unknown` : undefined;
  if (!unknownTurn) return 'no turn has an unknown outcome';
  return unknownTurn.id === turnId
    ? undefined
    : `target_turn_id must be ${unknownTurn.id}, the turn whose outcome is unknown`;
}

export function decideRecovery(session: Session, command: DecideRecovery): Decision {
  const { decision, reason, evidenceRef: evidence_ref } = command;
  const refusal = refuseClosed(session) ?? refuseStaleRevision(session, command.expectedRevision);
  if (refusal) return refusal;
  const obstacle = whyNotApplicable(session, command);
  if (obstacle)
    return new Refusal('DECISION_NOT_APPLICABLE', `decision ${decision} does not apply: ${obstacle}.`);

  const revision = session.revision + 1;
  return [
    issueDone('recovery_decision', { decision, admission_state: STATE_AFTER[decision] }),
    record(
      'recovery.decided',
      { revision, decision, reason, evidence_ref },
      judgesTurn(decision) ? session.unknownTurn!.id : undefined,
    ),
    ...(decision === 'close' ? closeNow(session, revision, null) : []),
  ];
}

export const recoveryEvolvers: Evolvers<'recovery.required' | 'recovery.decided'> = {
  'recovery.required': ({ lastEndedTurn }, recovery, event) => ({
    ...enter('recovery_required', event),
    recovery,
    unknownTurn: event.turnId === null ? null : lastEndedTurn,
  }),

  'recovery.decided': (session, { revision, decision }, event) => {
    if (decision === 'close') return { revision };
    const left = { ...enter(STATE_AFTER[decision], event), revision };
    if (decision === 'retry_restore') return left;
    if (decision === 'start_fresh')
      return {
        ...left,
        checkpoint: null,
        contextGap: session.checkpoint ? 'recovery_decision' : session.contextGap,
      };
    const status = decision === 'abandon' ? 'cancelled' : 'completed';
    return {
      ...left,
      contextGap: 'recovery_decision',
      lastEndedTurn: { ...session.unknownTurn!, status, terminalReason: DECIDED_REASON_PREFIX + decision },
    };
  },
};
