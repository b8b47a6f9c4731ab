import type { RecordedEvent } from '../event.js';
import type { Usd } from '../money.js';
import type {
  CheckpointFiles,
  EndedTurnStatus,
  EnginePayloads,
  PricedTokens,
  RequestKind,
  SessionKind,
  SessionLimits,
  Setup,
  Standing,
  StartFailure,
} from './events.js';

/** Where a session is in its life. Both HTTP views derive their states from it. */
export type Phase =
  | 'created'
  | 'active'
  | 'pausing'
  | 'paused'
  | 'resuming'
  | 'stopping'
  | 'stopped'
  | 'recovery_required'
  | 'closing'
  | 'closed'
  | 'closed_abnormally';

export interface Turn {
  readonly id: string;
  readonly status: 'queued' | 'running' | 'needs_input' | EndedTurnStatus;
  /** The seq of `turn.queued`. The text stays in the log, which keeps state small. */
  readonly messageSeq: number;
  readonly messageBytes: number;
  readonly opensSession: boolean;
  readonly terminalReason: string | null;
  readonly usage: PricedTokens | null;
  readonly createdAt: string;
  readonly startedAt: string | null;
  readonly endedAt: string | null;
}

export interface Lease {
  readonly epoch: number;
  /** The caller that claimed it; no other may use it. */
  readonly holder: string;
  readonly workerId: string;
  readonly lastBatch: number;
  /** Since when its worker has had to let go, because the profile changed. */
  readonly dismissedAt?: string;
}

export interface OpenRequest {
  readonly id: string;
  readonly kind: RequestKind;
  /** The seq of `request.opened`, which has the texts. */
  readonly seq: number;
  readonly expiresAt: string;
  readonly questions: readonly { id: string; optionIds: readonly string[]; isMultiSelect: boolean }[];
}

export interface PendingReceipt {
  readonly seq: number;
  readonly operation: 'pause' | 'resume' | 'terminate' | 'close' | 'interrupt';
}

export interface Usage {
  readonly costUsd: Usd;
  readonly tokenCount: number;
  readonly reportedTurnCount: number;
  readonly unreportedTurnCount: number;
  readonly runMilliseconds: number;
}

/** All that the rules need to know. Plain JSON, and bounded however long the session runs. */
export interface Session {
  readonly id: string;
  readonly projectId: string;
  readonly kind: SessionKind;
  readonly title: string | null;
  readonly technical: boolean;
  readonly createdBy: string;
  /** Null if a service key created it. */
  readonly userId: string | null;
  readonly agentId: string | null;
  readonly profileId: string;
  readonly repositoryId: string | null;
  readonly setup: Setup;
  readonly standing: Standing;
  /** The seq of the last change to the budget or the standing, either of which can hold turns back. */
  readonly gateSeq: number;
  readonly traceParent: string | null;
  readonly limits: SessionLimits;
  readonly createdAt: string;
  readonly updatedAt: string;
  /** The last event that was not a worker coming or going. */
  readonly activeAt: string;
  readonly closedAt: string | null;
  readonly terminationReason: string | null;
  readonly lastSeq: number;
  readonly revision: number;
  readonly phase: Phase;
  readonly phaseSince: string;
  readonly isDrainBlocked: boolean;
  readonly pendingReceipts: readonly PendingReceipt[];
  readonly recovery: EnginePayloads['recovery.required'] | null;
  readonly unknownTurn: Turn | null;
  readonly failedStarts: (StartFailure & { readonly count: number; readonly retryAt: number | null }) | null;
  /** Why the agent lacks a turn that ran. */
  readonly contextGap: 'recovery_decision' | 'checkpoint_failed' | null;
  readonly turnCount: number;
  readonly queuedTurns: readonly Turn[];
  readonly runningTurn: Turn | null;
  readonly lastEndedTurn: Turn | null;
  readonly lastRunEndedAt: string | null;
  /** The running turn has been told to stop. */
  readonly stop: (EnginePayloads['turn.interrupt_requested'] & { readonly at: string }) | null;
  /** The running turn's time in `needs_input`: since when, and how long before that. */
  readonly waitingSince: string | null;
  readonly waitedMilliseconds: number;
  readonly requestCount: number;
  readonly openRequests: readonly OpenRequest[];
  /** The last few, so that a worker finds its answer and a late answer is told why it is late. */
  readonly resolvedRequests: readonly {
    readonly id: string;
    readonly seq: number;
    readonly expired: boolean;
  }[];
  readonly openToolCalls: readonly string[];
  readonly executionActivated: boolean;
  readonly lease: Lease | null;
  readonly lastEpoch: number;
  /** The last lease that its worker gave up, so that a release sent twice is not taken for a lost lease. */
  readonly releasedEpoch: number;
  readonly checkpoint: { readonly revision: number; readonly seq: number } | null;
  readonly checkpointCount: number;
  /** The files of the last few checkpoints, oldest first. */
  readonly keptCheckpoints: readonly (CheckpointFiles | null | 'unrecorded')[];
  /** When a checkpoint with files last ceased to be kept. */
  readonly prunedAt: string | null;
  readonly outputBytes: number;
  readonly outputsChangedAt: string | null;
  readonly usage: Usage;
  readonly transcriptBytes: number;
  /** Its messages, in UTF-8. */
  readonly inputBytes: number;
}

/** A copy that one fold owns. Its members are replaced, never changed within. */
export type WorkingCopy = { -readonly [Member in keyof Session]: Session[Member] };

/** What each of a topic's events changes. */
export type Evolvers<Type extends keyof EnginePayloads> = {
  readonly [Each in Type]: (
    session: Session,
    payload: EnginePayloads[Each],
    event: RecordedEvent,
  ) => Partial<Session>;
};

export function isClosed({ phase }: Session): boolean {
  return phase === 'closed' || phase === 'closed_abnormally';
}

export function openTurnCount({ queuedTurns, runningTurn }: Session): number {
  return queuedTurns.length + (runningTurn ? 1 : 0);
}

/** A new phase, with none of the troubles of the one before. */
export function enter(phase: Phase, { createdAt }: RecordedEvent): Partial<Session> {
  return {
    phase,
    phaseSince: createdAt,
    isDrainBlocked: false,
    recovery: null,
    unknownTurn: null,
    failedStarts: null,
  };
}

/** Turns and requests are numbered from "1". */
const isAmongFirst = (count: number, id: string): boolean => /^[1-9]\d*$/.test(id) && Number(id) <= count;

export function hasTurn({ turnCount }: Session, turnId: string): boolean {
  return isAmongFirst(turnCount, turnId);
}

export function hasRequest({ requestCount }: Session, requestId: string): boolean {
  return isAmongFirst(requestCount, requestId);
}

export function findOpenTurn({ runningTurn, queuedTurns }: Session, turnId: string | null): Turn | undefined {
  return runningTurn?.id === turnId ? runningTurn : queuedTurns.find((turn) => turn.id === turnId);
}

/** Finds an open turn, or the one that ended last. */
export function findTurn(session: Session, turnId: string | null): Turn | undefined {
  return session.lastEndedTurn?.id === turnId ? session.lastEndedTurn : findOpenTurn(session, turnId);
}
