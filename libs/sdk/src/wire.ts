/** The JSON that the HTTP API takes and gives. The server's DTOs implement these types. */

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

/** How a `/v1` route fails. */
export interface ErrorBody {
  error: {
    code: string;
    message: string;
    retryable: boolean;
    request_id: string;
    details: Record<string, unknown>;
  };
}

/** How a `/projects` route fails. */
export interface ProjectErrorBody {
  statusCode: number;
  code: string;
  message: string;
}
