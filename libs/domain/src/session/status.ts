import { reachedLimit } from './budget.js';
import { isClosed, type Phase, type Session } from './state.js';

export const SESSION_STATUSES = ['needs_input', 'running', 'failed', 'queued', 'stopped', 'idle'] as const;
export type SessionStatus = (typeof SESSION_STATUSES)[number];

export const ADMISSION_STATES = [
  'active',
  'pausing',
  'paused',
  'resuming',
  'stopping',
  'stopped',
  'recovery_required',
  'closing',
  'closed',
] as const;
export type AdmissionState = (typeof ADMISSION_STATES)[number];

export const ATTENTION_CODES = [
  'CLOSED_ABNORMALLY',
  'WORKER_LOST',
  'OUTCOME_UNKNOWN',
  'STARTUP_FAILED',
  'RESTORE_FAILED',
  'PAUSE_BLOCKED',
  'CLOSE_BLOCKED',
  'PROFILE_BLOCKED',
  'CATALOG_MISMATCH',
  'BUDGET_EXCEEDED',
  'TRANSCRIPT_LIMIT',
  'CONTEXT_GAP',
] as const;

export interface Attention {
  readonly code: (typeof ATTENTION_CODES)[number];
  readonly reason: string | null;
  /** The turn whose outcome is unknown, which a recovery decision must name. */
  readonly turn_id?: string;
  readonly reason_code?: 'blocked' | 'base_blocked';
  /** The profile that is blocked. */
  readonly profile_id?: string;
}

const TRANSCRIPT_WARNING_SHARE = 0.8;

export function admissionState({ phase }: { phase: Phase }): AdmissionState {
  if (phase === 'created') return 'active';
  return phase === 'closed_abnormally' ? 'closed' : phase;
}

/** The first that applies. */
export function sessionStatus(session: Session): SessionStatus {
  if (session.openRequests.length > 0) return 'needs_input';
  if (session.runningTurn) return 'running';
  // An unknown outcome is what a terminate asked for.
  if (session.recovery && session.recovery.code !== 'OUTCOME_UNKNOWN') return 'failed';
  if (session.phase === 'closed_abnormally' && session.terminationReason !== 'killed') return 'failed';
  if (session.phase === 'resuming') return 'queued';
  if (admissionState(session) !== 'active') return 'stopped';
  if (session.queuedTurns.length > 0) return 'queued';
  return session.lastEndedTurn?.status === 'interrupted' ? 'stopped' : 'idle';
}

/** The first that applies. */
export function attention(session: Session): Attention | null {
  if (session.phase === 'closed_abnormally')
    return { code: 'CLOSED_ABNORMALLY', reason: session.terminationReason };
  if (isClosed(session)) return null;
  if (session.recovery) return { ...session.recovery, turn_id: session.unknownTurn?.id };
  return (
    failedStart(session) ??
    blockedDrain(session) ??
    catalogTrouble(session) ??
    spentBudget(session) ??
    longTranscript(session) ??
    contextGap(session)
  );
}

function failedStart({ failedStarts }: Session): Attention | null {
  return failedStarts && { code: failedStarts.code, reason: failedStarts.reason };
}

function blockedDrain({ isDrainBlocked, phase, openRequests }: Session): Attention | null {
  if (!isDrainBlocked) return null;
  return {
    code: phase === 'pausing' ? 'PAUSE_BLOCKED' : 'CLOSE_BLOCKED',
    reason: openRequests.length > 0 ? 'pending_request' : 'long_turn',
  };
}

function catalogTrouble({ standing: { blocked_by, mismatch }, profileId }: Session): Attention | null {
  if (blocked_by === null) return mismatch && { code: 'CATALOG_MISMATCH', reason: `${mismatch}_changed` };
  const reason = blocked_by === profileId ? 'blocked' : 'base_blocked';
  return { code: 'PROFILE_BLOCKED', reason, reason_code: reason, profile_id: blocked_by };
}

function spentBudget(session: Session): Attention | null {
  const limit = reachedLimit(session);
  return limit ? { code: 'BUDGET_EXCEEDED', reason: limit } : null;
}

function longTranscript({ transcriptBytes, limits }: Session): Attention | null {
  const share = transcriptBytes / limits.transcript_limit_bytes;
  return share < TRANSCRIPT_WARNING_SHARE
    ? null
    : { code: 'TRANSCRIPT_LIMIT', reason: share < 1 ? 'near_limit' : 'over_limit' };
}

function contextGap({ contextGap: reason }: Session): Attention | null {
  return reason && { code: 'CONTEXT_GAP', reason };
}
