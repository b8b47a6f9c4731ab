import type { Decision, Draft } from '../event.js';
import { Refusal } from '../refusal.js';
import { refuseInState } from './admission.js';
import { closeOpenToolCalls, refuseFullTranscript } from './content.js';
import { type EndedTurnStatus, record } from './events.js';
import { denied } from './requests.js';
import { type Evolvers, findTurn, type Session, type Turn } from './state.js';
import { countEndedTurn } from './usage.js';

export interface SendMessage {
  readonly type: 'sendMessage';
  readonly message: string;
}

export function sendMessage(session: Session, { message }: SendMessage): Decision {
  const queued = record('turn.queued', { message }, String(session.turnCount + 1));
  return (
    refuseInState(session, 'message') ??
    refuseFullTranscript(session) ??
    refuseFullQueue(session) ??
    (session.phase === 'created' ? [record('session.activated', {}), queued] : [queued])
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
export function nextTurn({ phase, runningTurn, queuedTurns }: Session): Turn | undefined {
  return phase === 'active' && !runningTurn ? queuedTurns[0] : undefined;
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
  'turn.queued': (session, { opens_session }, event) => ({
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
    const hasContextGap = session.hasContextGap && status !== 'completed';
    return { ...left, hasContextGap, lastEndedTurn: ended, usage: countEndedTurn(session.usage, ended) };
  },
};
