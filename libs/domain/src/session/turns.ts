import type { Decision, Draft } from '../event.js';
import { Refusal, type RefusalCode } from '../refusal.js';
import { closeOpenToolCalls, refuseFullTranscript } from './content.js';
import { type EndedTurnStatus, record } from './events.js';
import { type Evolvers, findTurn, type Phase, type Session, type Turn } from './state.js';
import { countEndedTurn } from './usage.js';

export interface SendMessage {
  readonly type: 'sendMessage';
  readonly message: string;
}

const MESSAGE_REFUSALS: Partial<Record<Phase, [RefusalCode, string]>> = {
  recovery_required: [
    'RECOVERY_REQUIRED',
    'The outcome of a turn is unknown, so the session takes no message.',
  ],
  closing: ['SESSION_CLOSING', 'The session is closing and takes no more messages.'],
};

export function sendMessage(session: Session, { message }: SendMessage): Decision {
  const refused = MESSAGE_REFUSALS[session.phase];
  if (refused) return new Refusal(...refused);
  const queued = record('turn.queued', { message }, String(session.turnCount + 1));
  return (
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
        ? { runningTurn: null, openToolCalls: [] }
        : { queuedTurns: session.queuedTurns.filter(({ id }) => id !== turnId) };
    return { ...left, lastEndedTurn: ended, usage: countEndedTurn(session.usage, ended) };
  },
};
