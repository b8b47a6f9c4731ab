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
}

const TRANSCRIPT_WARNING_SHARE = 0.8;

export function admissionState({ phase }: { phase: Phase }): AdmissionState {
  if (phase === 'created') return 'active';
  return phase === 'closed_abnormally' ? 'closed' : phase;
}

/** The first that applies. */
export function sessionStatus(session: Session): SessionStatus {
  if (session.runningTurn) return 'running';
  if (session.recovery) return 'failed';
  if (session.phase === 'closed_abnormally' && session.terminationReason !== 'killed') return 'failed';
  if (admissionState(session) !== 'active') return 'stopped';
  if (session.queuedTurns.length > 0) return 'queued';
  return session.lastEndedTurn?.status === 'interrupted' ? 'stopped' : 'idle';
}

/** The first that applies. */
export function attention(session: Session): Attention | null {
  if (session.phase === 'closed_abnormally')
    return { code: 'CLOSED_ABNORMALLY', reason: session.terminationReason };
  if (isClosed(session)) return null;
  if (session.recovery) return session.recovery;

  const transcriptShare = session.transcriptBytes / session.limits.transcript_limit_bytes;
  if (transcriptShare < TRANSCRIPT_WARNING_SHARE) return null;
  return { code: 'TRANSCRIPT_LIMIT', reason: transcriptShare < 1 ? 'near_limit' : 'over_limit' };
}
