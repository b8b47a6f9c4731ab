/** The JSON that the HTTP API takes and gives. The server's DTOs implement these types. */
import type { RefusalCode } from './codes.js';

export type SessionKind = 'criativa' | 'consultiva';
export type SessionStatus = 'needs_input' | 'running' | 'failed' | 'queued' | 'stopped' | 'idle';
export type AdmissionState =
  | 'active'
  | 'pausing'
  | 'paused'
  | 'resuming'
  | 'stopping'
  | 'stopped'
  | 'recovery_required'
  | 'closing'
  | 'closed';
export type LifecycleStatus = 'created' | 'active' | 'closing' | 'closed' | 'closed_abnormally';
export type OpenTurnStatus = 'queued' | 'running' | 'needs_input';
export type EndedTurnStatus = 'completed' | 'failed' | 'interrupted' | 'cancelled' | 'outcome_unknown';
export type TurnStatus = OpenTurnStatus | EndedTurnStatus;
export type ReceiptStatus = 'accepted' | 'succeeded' | 'failed';

export interface Actor {
  kind: 'user' | 'agent' | 'system';
  id: string;
}

export interface SessionEvent {
  id: string;
  sessionId: string;
  seq: number;
  type: string;
  v: number;
  actor: Actor;
  by: string;
  turnId: string | null;
  createdAt: string;
  /** The number of the worker's call that wrote it. */
  batch?: number;
  /** On the last event of a request that carried an `Idempotency-Key`. */
  idempotency?: { key: string; request: string; firstSeq: number };
  hash: string;
  payload: Record<string, unknown>;
}

export interface EventPage {
  items: SessionEvent[];
  nextCursor: number | null;
}

export interface Page<Item> {
  items: Item[];
  next_cursor: string | null;
}

export interface Attention {
  code: string;
  reason: string | null;
  /** The turn whose outcome is unknown, which a recovery decision must name. */
  turn_id?: string;
  /** With `PROFILE_BLOCKED`: whether `profile_id` is the session's own profile or a base of it. */
  reason_code?: 'blocked' | 'base_blocked';
  profile_id?: string;
}

export interface Session {
  id: string;
  project_id: string;
  title: string | null;
  kind: SessionKind;
  status: SessionStatus;
  admission_state: AdmissionState;
  current_turn_id: string | null;
  revision: number;
  attention: Attention | null;
  next_seq: number;
  queued_turn_count: number;
  pending_request_count: number;
  checkpoint_revision: number | null;
  profile_id: string;
  agent_id: string | null;
  repository_id: string | null;
  created_by: string;
  created_at: string;
  updated_at: string;
  closed_at: string | null;
  termination_reason: string | null;
  trace_parent: string | null;
}

export interface ProjectSession {
  id: string;
  projectId: string;
  createdBy: string;
  status: LifecycleStatus;
  kind: SessionKind;
  name: string | null;
  nextSeq: number;
  createdAt: string;
  updatedAt: string;
  closedAt: string | null;
  terminationReason: string | null;
  traceParent: string | null;
  technical: boolean;
}

export interface Project {
  id: string;
  name: string;
}

export interface CreateSession {
  message: string;
  title?: string | null;
  project_id?: string;
  kind?: SessionKind;
  profile_id?: string;
  agent_release_id?: string;
  repository_id?: string;
}

export interface SessionFilter {
  status?: SessionStatus;
  admission_state?: AdmissionState;
  attention?: string;
  project_id?: string;
  agent_id?: string;
  profile_id?: string;
  /** Whether it is open, and has a pending request or an `attention`. */
  needs_person?: boolean;
  technical?: boolean;
  q?: string;
}

export interface MessageAccepted {
  turn_id: string;
  receipt_id: string;
  receipt_status: 'accepted';
}

export interface SessionCreated extends MessageAccepted {
  session_id: string;
  status: SessionStatus;
}

export interface TurnUsage {
  input_tokens: number;
  output_tokens: number;
  cached_tokens: number;
  /** Null when some of the turn's tokens had no price. */
  cost_usd: string | null;
}

export interface Turn {
  turn_id: string;
  session_id: string;
  status: TurnStatus;
  message: string;
  terminal_reason: string | null;
  usage: TurnUsage | null;
  created_at: string;
  started_at: string | null;
  ended_at: string | null;
}

export interface SessionCost {
  amount_usd: string;
  kind: 'estimated';
  complete: boolean;
  reported_turn_count: number;
  unreported_turn_count: number;
  open_turn_count: number;
}

export interface SessionUsage {
  cost: SessionCost;
  token_count: number;
  cost_limit_usd: string | null;
  token_limit: number | null;
  budget_exceeded: boolean;
}

export interface Receipt {
  receipt_id: string;
  operation: string;
  status: ReceiptStatus;
  result: Record<string, unknown> | null;
  error: { code: string; message: string } | null;
}

/** The answer to a control, a decision or an answer. The receipt tells how it ends. */
export interface Accepted {
  receipt_id: string;
  receipt_status: 'accepted';
}

export interface InterruptAccepted extends Accepted {
  /** The turn had already ended. */
  no_op: boolean;
}

export interface InterruptRequest {
  target_turn_id: string;
}

/** The body of a pause, a resume, a terminate or a close. */
export interface ControlRequest {
  expected_revision: number;
  reason?: string;
}

export type RecoveryDecisionKind =
  'abandon' | 'confirm_completed' | 'start_fresh' | 'retry_restore' | 'close';

export interface RecoveryDecision {
  decision: RecoveryDecisionKind;
  expected_revision: number;
  reason: string;
  /** Needed by `abandon` and `confirm_completed`. */
  target_turn_id?: string;
  /** Needed by `confirm_completed`. */
  evidence_ref?: string;
}

export interface QuestionOption {
  option_id: string;
  label: string;
}

export interface Question {
  question_id: string;
  prompt: string;
  options: QuestionOption[];
  multi_select: boolean;
}

interface RequestBase {
  request_id: string;
  turn_id: string;
  expires_at: string;
  tool_use_id: string | null;
}

export interface PermissionRequest extends RequestBase {
  kind: 'permission';
  tool: string;
  input: Record<string, unknown>;
}

export interface QuestionRequest extends RequestBase {
  kind: 'question';
  questions: Question[];
}

/** Also the payload of `request.opened`. */
export type PendingRequest = PermissionRequest | QuestionRequest;

export interface QuestionAnswer {
  question_id: string;
  selected_option_ids: string[];
  free_text?: string;
}

export interface PermissionAnswer {
  request_id: string;
  kind: 'permission';
  action: 'allow' | 'deny';
  reason?: string;
}

export interface QuestionAnswers {
  request_id: string;
  kind: 'question';
  answers: QuestionAnswer[];
}

export type Answer = PermissionAnswer | QuestionAnswers;

/** How a request ended: the payload of `request.resolved`. Every cause but the first two is a denial. */
export interface Resolution {
  request_id: string;
  kind: 'permission' | 'question';
  action: 'allow' | 'deny' | 'answer';
  cause: 'answered' | 'auto_allowed' | 'expired' | 'turn_ended' | 'kind_cannot_execute';
  reason: string | null;
  answers: readonly QuestionAnswer[] | null;
}

/** How a `/v1` route fails. */
export interface ErrorBody {
  error: {
    code: RefusalCode;
    message: string;
    retryable: boolean;
    request_id: string;
    details: Record<string, unknown>;
  };
}

/** How a `/projects` route fails. */
export interface ProjectErrorBody {
  statusCode: number;
  code: RefusalCode;
  message: string;
}
