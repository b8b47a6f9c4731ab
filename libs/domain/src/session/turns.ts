import type { Decision, Draft } from '../event.js';
import { Refusal } from '../refusal.js';
import { activateIfNew, refuseInState } from './admission.js';
import { reachedLimit } from './budget.js';
import { closeOpenToolCalls, refuseFullTranscript } from './content.js';
import { type EndedTurnStatus, record } from './events.js';
import { denied } from './requests.js';
import { type Catalog, refuseBlocked } from './setup.js';
import { type Evolvers, findTurn, type Session, type Turn } from './state.js';
import { countEndedTurn } from './usage.js';

export interface SendMessage {
  readonly type: 'sendMessage';
  readonly message: string;
  /** The bytes of input that the installation still takes. Unset if it has no limit. */
  readonly storageRoom?: number;
  readonly catalog?: Catalog;
}

const utf8 = new TextEncoder();

export function refuseFullStorage(message: string, room: number | undefined): Refusal | undefined {
  if (room === undefined || utf8.encode(message).length <= room) return undefined;
  return new Refusal(
    'STORAGE_LIMIT_EXCEEDED',
    "message does not fit in what is left of the installation's storage_limit_bytes.",
  );
}

export function sendMessage(session: Session, { message, storageRoom }: SendMessage): Decision {
  const queued = record('turn.queued', { message }, String(session.turnCount + 1));
  return (
    refuseInState(session, 'message') ??
    refuseBlocked(session.profileId, session.standing) ??
    refuseFullTranscript(session) ??
    refuseFullStorage(message, storageRoom) ??
    refuseFullQueue(session) ?? [...activateIfNew(session), queued]
  );
}

function refuseFullQueue({ queuedTurns, limits }: Session): Refusal | undefined {
  if (queuedTurns.length < limits.queued_input_limit) return undefined;
  return new Refusal(
    'QUEUE_LIMIT_EXCEEDED',
    `${queuedTurns.length} messages are waiting, which is the limit.`,
  );
}

/** The turn that a worker may start now. */
export function nextTurn(session: Session): Turn | undefined {
  const { phase, runningTurn, queuedTurns, standing, lease } = session;
  if (phase !== 'active' || runningTurn || queuedTurns.length === 0 || lease?.dismissedAt) return undefined;
  return standing.blocked_by || standing.mismatch || reachedLimit(session) ? undefined : queuedTurns[0];
}

/** `turn.ended` comes last, so a reader that stops there has seen all of the turn. */
export function endRunningTurn(session: Session, status: EndedTurnStatus, reason: string | null): Draft[] {
  const turn = session.runningTurn;
  if (!turn) return [];
  return [
    ...session.openRequests.map((request) => denied(request, turn.id, 'turn_ended')),
    ...closeOpenToolCalls(session, turn.id),
    record('turn.ended', { status, terminal_reason: reason }, turn.id),
  ];
}

export function cancelQueuedTurns({ queuedTurns }: Session, reason: string): Draft[] {
  return queuedTurns.map(({ id }) =>
    record('turn.ended', { status: 'cancelled', terminal_reason: reason }, id),
  );
}

export const turnEvolvers: Evolvers<'turn.queued' | 'turn.started' | 'turn.ended'> = {
  'turn.queued': (session, { message, opens_session }, event) => ({
    inputBytes: session.inputBytes + utf8.encode(message).length,
    turnCount: session.turnCount + 1,
    transcriptBytes: session.transcriptBytes + event.payloadBytes,
    queuedTurns: [
      ...session.queuedTurns,
      {
        id: event.turnId!,
        status: 'queued',
        messageSeq: event.seq,
        messageBytes: event.payloadBytes,
        opensSession: opens_session ?? false,
        terminalReason: null,
        usage: null,
        createdAt: event.createdAt,
        startedAt: null,
        endedAt: null,
      },
    ],
  }),

  'turn.started': (session, _, { turnId, createdAt }) => ({
    queuedTurns: session.queuedTurns.filter(({ id }) => id !== turnId),
    runningTurn: { ...findTurn(session, turnId)!, status: 'running', startedAt: createdAt },
    failedStarts: null,
    waitedMilliseconds: 0,
    resolvedRequests: session.resolvedRequests.filter(({ expired }) => expired),
  }),

  'turn.ended': (session, { status, terminal_reason }, { turnId, createdAt }) => {
    const ended: Turn = {
      ...findTurn(session, turnId)!,
      status,
      terminalReason: terminal_reason,
      endedAt: createdAt,
    };
    const left =
      session.runningTurn?.id === turnId
        ? {
            runningTurn: null,
            openToolCalls: [],
            stop: null,
            isDrainBlocked: false,
            lastRunEndedAt: createdAt,
          }
        : { queuedTurns: session.queuedTurns.filter(({ id }) => id !== turnId) };
    const contextGap = status === 'completed' ? null : session.contextGap;
    return { ...left, contextGap, lastEndedTurn: ended, usage: countEndedTurn(session.usage, ended) };
  },
};
