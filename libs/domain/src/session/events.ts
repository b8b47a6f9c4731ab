import type { Draft } from '../event.js';
import type { Usd } from '../money.js';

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

export interface TokenCounts {
  readonly input_tokens: number;
  readonly output_tokens: number;
  readonly cached_tokens: number;
}

export interface PricedTokens extends TokenCounts {
  readonly cost_usd: Usd | null;
}

/** The payload of each engine event. */
export interface EnginePayloads {
  'session.created': {
    project_id: string;
    kind: SessionKind;
    title: string | null;
    technical: boolean;
    created_by: string;
    profile_id: string;
    repository_id: string | null;
    trace_parent: string | null;
    limits: SessionLimits;
  };
  'session.activated': Record<string, never>;
  'session.renamed': { title: string | null };
  'session.closing': { revision: number; reason: string | null };
  'session.closed': { revision: number; reason: string | null; termination_reason: string | null };
  'session.closed_abnormally': { revision: number; termination_reason: string | null };
  'turn.queued': { message: string; opens_session?: true };
  'turn.started': { epoch: number };
  'turn.ended': { status: EndedTurnStatus; terminal_reason: string | null };
  'lease.acquired': { epoch: number; worker_id: string };
  'lease.released': { epoch: number };
  'lease.expired': { epoch: number };
  'checkpoint.committed': { revision: number };
  'usage.reported': PricedTokens & { model: string };
  'recovery.required': { code: 'WORKER_LOST'; reason: string };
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
  return { type, payloadJson: JSON.stringify(payload), turnId };
}
