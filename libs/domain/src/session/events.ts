import type { Draft } from '../event.js';
import type { Usd } from '../money.js';
import { engineDraft } from '../upcasters.js';

export const SESSION_KINDS = ['criativa', 'consultiva'] as const;
export type SessionKind = (typeof SESSION_KINDS)[number];

export const ENDED_TURN_STATUSES = [
  'completed',
  'failed',
  'interrupted',
  'cancelled',
  'outcome_unknown',
] as const;
export type EndedTurnStatus = (typeof ENDED_TURN_STATUSES)[number];

/** A session takes these at creation and keeps them. */
export interface SessionLimits {
  readonly queued_input_limit: number;
  readonly max_turn_seconds: number;
  readonly cost_limit_usd: Usd | null;
  readonly token_limit: number | null;
  readonly transcript_limit_bytes: number;
}

/** The settings that a session took from the catalog. */
export interface Setup {
  readonly profile: {
    readonly model: string | null;
    readonly auto_allow_tools: readonly string[];
    readonly request_timeout_seconds: number;
    readonly idle_timeout_seconds: number | null;
  };
  readonly repository: { readonly url: string; readonly ref: string | null } | null;
}

/** What the catalog, as it was at one of its seqs, has against a session. */
export interface Standing {
  readonly catalog_seq: number;
  /** The session's profile, or a base of it. */
  readonly blocked_by: string | null;
  readonly mismatch: 'profile' | 'repository' | null;
}

export interface TokenCounts {
  readonly input_tokens: number;
  readonly output_tokens: number;
  readonly cached_tokens: number;
}

export interface PricedTokens extends TokenCounts {
  readonly cost_usd: Usd | null;
}

export const RECOVERY_DECISIONS = [
  'abandon',
  'confirm_completed',
  'start_fresh',
  'retry_restore',
  'close',
] as const;
export type RecoveryDecision = (typeof RECOVERY_DECISIONS)[number];

export const START_FAILURE_CODES = ['STARTUP_FAILED', 'RESTORE_FAILED'] as const;

export interface StartFailure {
  readonly code: (typeof START_FAILURE_CODES)[number];
  readonly reason: string;
}

export const REQUEST_KINDS = ['permission', 'question'] as const;
export type RequestKind = (typeof REQUEST_KINDS)[number];

export interface Question {
  readonly question_id: string;
  readonly prompt: string;
  readonly options: readonly { readonly option_id: string; readonly label: string }[];
  readonly multi_select: boolean;
}

export interface QuestionAnswer {
  readonly question_id: string;
  readonly selected_option_ids: string[];
  readonly free_text?: string;
}

export const RESOLUTION_CAUSES = [
  'answered',
  'auto_allowed',
  'expired',
  'turn_ended',
  'kind_cannot_execute',
] as const;

export interface Resolution {
  readonly request_id: string;
  readonly kind: RequestKind;
  readonly action: 'allow' | 'deny' | 'answer';
  readonly cause: (typeof RESOLUTION_CAUSES)[number];
  readonly reason: string | null;
  readonly answers: readonly QuestionAnswer[] | null;
}

/** Two blobs of the session. */
export interface CheckpointFiles {
  readonly manifest: string;
  /** The list of the files under `out/`, if there are any. */
  readonly outputs: string | null;
}

type Nothing = Record<string, never>;
type ControlRequest = { revision: number; reason: string | null };

/** The payload of each engine event. */
export interface EnginePayloads {
  'session.created': {
    project_id: string;
    kind: SessionKind;
    title: string | null;
    technical: boolean;
    created_by: string;
    user_id: string | null;
    agent_id: string | null;
    agent_release_id: string | null;
    profile_id: string;
    repository_id: string | null;
    setup: Setup;
    standing: Standing;
    trace_parent: string | null;
    limits: SessionLimits;
  };
  'session.activated': Nothing;
  'session.renamed': { title: string | null };
  'session.catalog_changed': Standing;
  'session.profile_changed': { revision: number; profile_id: string; setup: Setup; standing: Standing };
  'session.pause_requested': ControlRequest;
  'session.paused': Nothing;
  'session.resume_requested': ControlRequest;
  'session.resumed': Nothing;
  'session.terminate_requested': ControlRequest;
  'session.stopped': Nothing;
  'session.drain_blocked': Nothing;
  'session.closing': ControlRequest;
  'session.closed': { revision: number; reason: string | null; termination_reason: string | null };
  'session.closed_abnormally': { revision: number; termination_reason: string | null };
  'turn.queued': { message: string; opens_session?: true };
  'turn.started': { epoch: number };
  'turn.interrupt_requested': { reason: 'requested' | 'turn_timeout' | 'budget_exceeded' };
  'turn.ended': { status: EndedTurnStatus; terminal_reason: string | null };
  'request.opened': {
    request_id: string;
    turn_id: string;
    kind: RequestKind;
    expires_at: string;
    tool_use_id: string | null;
    /** A permission also has the tool's `input`. */
    tool?: string;
    questions?: readonly Question[];
  };
  'request.resolved': Resolution;
  /** With a result, the request was done at once. */
  'receipt.issued': { operation: string; result: Record<string, unknown> | null };
  'receipt.settled': {
    receipt_seq: number;
    operation: string;
    result: Record<string, unknown> | null;
    error: { code: string; message: string } | null;
  };
  'lease.acquired': { epoch: number; worker_id: string };
  'lease.released': { epoch: number; reason?: string };
  'lease.expired': { epoch: number; reason: string };
  'lease.failed': StartFailure & { epoch: number };
  'lease.retry_due': Nothing;
  'checkpoint.committed': {
    revision: number;
    state: string | null;
    /** These two are absent from a checkpoint that recorded no list of outputs. */
    files?: CheckpointFiles | null;
    /** The distinct outputs of this checkpoint and the others that are kept. */
    kept_output_bytes?: number;
    /** Why it holds nothing of its turn, but repeats the checkpoint before. */
    failure?: string;
  };
  'usage.reported': PricedTokens & { model: string };
  'usage.budget_set': Pick<SessionLimits, 'cost_limit_usd' | 'token_limit'>;
  'recovery.required': { code: 'WORKER_LOST' | 'OUTCOME_UNKNOWN' | StartFailure['code']; reason: string };
  'recovery.decided': {
    revision: number;
    decision: RecoveryDecision;
    reason: string;
    evidence_ref: string | null;
  };
}

export type EngineEventType = keyof EnginePayloads;

const RESERVED_PREFIX = /^(?:session|turn|request|lease|checkpoint|usage|receipt|recovery)\./;

export function isEngineEventType(type: string): boolean {
  return RESERVED_PREFIX.test(type);
}

export function record<Type extends EngineEventType>(
  type: Type,
  payload: EnginePayloads[Type],
  turnId?: string,
): Draft {
  return engineDraft(type, payload, turnId);
}

export function recordByEngine<Type extends EngineEventType>(
  type: Type,
  payload: EnginePayloads[Type],
  turnId?: string,
): Draft {
  return { ...record(type, payload, turnId), byEngine: true };
}
