/** A session as the two HTTP views show it. The server checks these shapes against the SDK's wire types. */
import type { Usd } from '../money.js';
import { reachedLimit } from './budget.js';
import type { PricedTokens, SessionKind } from './events.js';
import { type LifecycleStatus, lifecycleStatus } from './lifecycle.js';
import { type LateInterrupt, lateInterruptReceiptId, receiptId } from './receipt-ids.js';
import { interruptResult, type Receipt } from './receipts.js';
import { DECIDED_REASON_PREFIX } from './recovery.js';
import { openTurnCount, type Session, type Turn } from './state.js';
import {
  type AdmissionState,
  admissionState,
  type Attention,
  attention,
  type SessionStatus,
  sessionStatus,
} from './status.js';
import { isCostComplete } from './usage.js';

export interface RunView {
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

export function runView(session: Session): RunView {
  return {
    id: session.id,
    project_id: session.projectId,
    title: session.title,
    kind: session.kind,
    status: sessionStatus(session),
    admission_state: admissionState(session),
    current_turn_id: session.runningTurn?.id ?? null,
    revision: session.revision,
    attention: attention(session),
    next_seq: session.lastSeq + 1,
    queued_turn_count: session.queuedTurns.length,
    pending_request_count: session.openRequests.length,
    checkpoint_revision: session.checkpoint?.revision ?? null,
    profile_id: session.profileId,
    agent_id: session.agentId,
    repository_id: session.repositoryId,
    created_by: session.createdBy,
    created_at: session.createdAt,
    updated_at: session.updatedAt,
    closed_at: session.closedAt,
    termination_reason: session.terminationReason,
    trace_parent: session.traceParent,
  };
}

export interface LifecycleView {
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

export function lifecycleView(session: Session): LifecycleView {
  return {
    id: session.id,
    projectId: session.projectId,
    createdBy: session.createdBy,
    status: lifecycleStatus(session),
    kind: session.kind,
    name: session.title,
    nextSeq: session.lastSeq + 1,
    createdAt: session.createdAt,
    updatedAt: session.updatedAt,
    closedAt: session.closedAt,
    terminationReason: session.terminationReason,
    traceParent: session.traceParent,
    technical: session.technical,
  };
}

export interface TurnView {
  turn_id: string;
  session_id: string;
  status: Turn['status'];
  message: string;
  terminal_reason: string | null;
  usage: PricedTokens | null;
  created_at: string;
  started_at: string | null;
  ended_at: string | null;
}

export function turnView(sessionId: string, turn: Turn, message: string): TurnView {
  return {
    turn_id: turn.id,
    session_id: sessionId,
    status: turn.status,
    message,
    terminal_reason: turn.terminalReason,
    usage: turn.usage,
    created_at: turn.createdAt,
    started_at: turn.startedAt,
    ended_at: turn.endedAt,
  };
}

export interface UsageView {
  cost: {
    amount_usd: Usd;
    kind: 'estimated';
    complete: boolean;
    reported_turn_count: number;
    unreported_turn_count: number;
    open_turn_count: number;
  };
  token_count: number;
  cost_limit_usd: Usd | null;
  token_limit: number | null;
  budget_exceeded: boolean;
}

export function usageView(session: Session): UsageView {
  const { usage, limits } = session;
  return {
    cost: {
      amount_usd: usage.costUsd,
      kind: 'estimated',
      complete: isCostComplete(session),
      reported_turn_count: usage.reportedTurnCount,
      unreported_turn_count: usage.unreportedTurnCount,
      open_turn_count: openTurnCount(session),
    },
    token_count: usage.tokenCount,
    cost_limit_usd: limits.cost_limit_usd,
    token_limit: limits.token_limit,
    budget_exceeded: reachedLimit(session) !== undefined,
  };
}

export type ReceiptView = Omit<Receipt, 'seq'> & { receipt_id: string };

export function receiptView(sessionId: string, { seq, ...receipt }: Receipt): ReceiptView {
  return { receipt_id: receiptId(sessionId, seq), ...receipt };
}

/** Undefined if no interrupt of this turn could have got that receipt. */
export function lateInterruptReceiptView(late: LateInterrupt, turn: TurnView): ReceiptView | undefined {
  const wasEverUnknown =
    turn.status === 'outcome_unknown' || turn.terminal_reason?.startsWith(DECIDED_REASON_PREFIX);
  if (turn.ended_at === null || (late.wasUndecided && !wasEverUnknown)) return undefined;
  return {
    receipt_id: lateInterruptReceiptId(late),
    operation: 'interrupt',
    status: 'succeeded',
    result: interruptResult(turn.turn_id, late.wasUndecided ? 'outcome_unknown' : turn.status, true),
    error: null,
  };
}
