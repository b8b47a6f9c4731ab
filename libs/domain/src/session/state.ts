import type { RecordedEvent } from '../event.js';
import type { Usd } from '../money.js';
import type { EndedTurnStatus, EnginePayloads, PricedTokens, SessionKind, SessionLimits } from './events.js';

/** Where a session is in its life. Both HTTP views derive their states from it. */
export type Phase = 'created' | 'active' | 'recovery_required' | 'closing' | 'closed' | 'closed_abnormally';

export interface Turn {
  readonly id: string;
  readonly status: 'queued' | 'running' | EndedTurnStatus;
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
  readonly profileId: string;
  readonly repositoryId: string | null;
  readonly traceParent: string | null;
  readonly limits: SessionLimits;
  readonly createdAt: string;
  readonly updatedAt: string;
  readonly closedAt: string | null;
  readonly terminationReason: string | null;
  readonly lastSeq: number;
  readonly revision: number;
  readonly phase: Phase;
  readonly recovery: EnginePayloads['recovery.required'] | null;
  readonly turnCount: number;
  readonly queuedTurns: readonly Turn[];
  readonly runningTurn: Turn | null;
  readonly lastEndedTurn: Turn | null;
  readonly openToolCalls: readonly string[];
  readonly executionActivated: boolean;
  readonly lease: Lease | null;
  readonly lastEpoch: number;
  readonly checkpointRevision: number | null;
  readonly usage: Usage;
  readonly transcriptBytes: number;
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

/** Finds an open turn, or the one that ended last. */
export function findTurn(session: Session, turnId: string | null): Turn | undefined {
  const { runningTurn, lastEndedTurn, queuedTurns } = session;
  if (runningTurn?.id === turnId) return runningTurn;
  if (lastEndedTurn?.id === turnId) return lastEndedTurn;
  return queuedTurns.find((turn) => turn.id === turnId);
}
