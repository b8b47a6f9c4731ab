import type { Decision, RecordedEvent } from '../event.js';
import { currentPayload } from '../upcasters.js';
import {
  type EnginePayloads,
  record,
  type SessionKind,
  type SessionLimits,
  type Standing,
} from './events.js';
import { refuseBlocked, type Taken } from './setup.js';
import type { Session } from './state.js';
import { cleanTitle, titleFromMessage } from './titles.js';
import { refuseFullStorage } from './turns.js';

export interface Create extends Taken {
  readonly type: 'create';
  readonly projectId: string;
  readonly kind: SessionKind;
  readonly title?: string | null;
  /** With a first message the session starts `active`; without one it stays `created`. */
  readonly message?: string;
  readonly technical: boolean;
  readonly createdBy: string;
  readonly userId: string | null;
  readonly agentId: string | null;
  readonly agentReleaseId: string | null;
  readonly standing: Standing;
  readonly storageRoom?: number;
  readonly traceParent: string | null;
  readonly limits: SessionLimits;
}

export function create(command: Create): Decision {
  const { message } = command;
  const created = record('session.created', {
    project_id: command.projectId,
    kind: command.kind,
    title: cleanTitle(command.title) ?? titleFromMessage(message ?? ''),
    technical: command.technical,
    created_by: command.createdBy,
    user_id: command.userId,
    agent_id: command.agentId,
    agent_release_id: command.agentReleaseId,
    profile_id: command.profileId,
    repository_id: command.repositoryId,
    setup: command.setup,
    standing: command.standing,
    trace_parent: command.traceParent,
    limits: command.limits,
  });
  if (message === undefined) return [created];
  return (
    refuseBlocked(command.profileId, command.standing) ??
    refuseFullStorage(message, command.storageRoom) ?? [
      created,
      record('session.activated', {}),
      record('turn.queued', { message, opens_session: true }, '1'),
    ]
  );
}

export function initialState(event: RecordedEvent): Session {
  const payload = currentPayload(event) as EnginePayloads['session.created'];
  return {
    id: event.sessionId,
    projectId: payload.project_id,
    kind: payload.kind,
    title: payload.title,
    technical: payload.technical,
    createdBy: payload.created_by,
    userId: payload.user_id,
    agentId: payload.agent_id,
    profileId: payload.profile_id,
    repositoryId: payload.repository_id,
    setup: payload.setup,
    standing: payload.standing,
    gateSeq: 0,
    traceParent: payload.trace_parent,
    limits: payload.limits,
    createdAt: event.createdAt,
    updatedAt: event.createdAt,
    activeAt: event.createdAt,
    closedAt: null,
    terminationReason: null,
    lastSeq: event.seq,
    revision: 0,
    phase: 'created',
    phaseSince: event.createdAt,
    isDrainBlocked: false,
    pendingReceipts: [],
    recovery: null,
    unknownTurn: null,
    failedStarts: null,
    contextGap: null,
    turnCount: 0,
    queuedTurns: [],
    runningTurn: null,
    lastEndedTurn: null,
    lastRunEndedAt: null,
    stop: null,
    waitingSince: null,
    waitedMilliseconds: 0,
    requestCount: 0,
    openRequests: [],
    resolvedRequests: [],
    openToolCalls: [],
    executionActivated: false,
    lease: null,
    lastEpoch: 0,
    releasedEpoch: 0,
    checkpoint: null,
    checkpointCount: 0,
    keptCheckpoints: [],
    prunedAt: null,
    outputBytes: 0,
    outputsChangedAt: null,
    usage: { costUsd: '0', tokenCount: 0, reportedTurnCount: 0, unreportedTurnCount: 0, runMilliseconds: 0 },
    transcriptBytes: 0,
    inputBytes: 0,
  };
}
