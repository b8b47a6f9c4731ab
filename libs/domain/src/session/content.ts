import type { Decision, Draft, RecordedEvent } from '../event.js';
import { Refusal } from '../refusal.js';
import type { Session, WorkingCopy } from './state.js';

export const CONTENT_TYPE_PATTERN = /^[A-Za-z][\w.:-]{0,127}$/;
const EXECUTION_ACTIVATED = 'execution.activated';

// Together these keep the closing results of a turn within one append.
const MAX_OPEN_TOOL_CALLS = 256;
const MAX_TOOL_CALL_ID_LENGTH = 256;

/** A content event as a client or an agent sends it. */
export type Content = Pick<Draft, 'type' | 'actor' | 'payloadJson'>;

export interface AppendContent {
  readonly type: 'appendContent';
  readonly events: readonly Content[];
  readonly expectedNextSeq?: number;
}

export function refuseFullTranscript({ transcriptBytes, limits }: Session): Refusal | undefined {
  if (transcriptBytes < limits.transcript_limit_bytes) return undefined;
  return new Refusal(
    'TRANSCRIPT_LIMIT',
    `The transcript has reached its limit of ${limits.transcript_limit_bytes} bytes. Continue in a new session.`,
  );
}

function refuseExecution(session: Session, events: readonly Content[]): Refusal | undefined {
  if (session.kind === 'criativa' || !events.some(({ type }) => type === EXECUTION_ACTIVATED))
    return undefined;
  return new Refusal(
    'KIND_CANNOT_EXECUTE',
    `A consultiva session only converses: it takes no ${EXECUTION_ACTIVATED}.`,
  );
}

export function appendContent(session: Session, { events, expectedNextSeq }: AppendContent): Decision {
  const nextSeq = session.lastSeq + 1;
  if (expectedNextSeq !== undefined && expectedNextSeq !== nextSeq) {
    return new Refusal('SEQ_CONFLICT', `expectedNextSeq is ${expectedNextSeq}, but nextSeq is ${nextSeq}.`, {
      next_seq: nextSeq,
    });
  }
  return refuseExecution(session, events) ?? refuseFullTranscript(session) ?? events;
}

/** What an agent wrote in a turn, with `execution.activated` put before the session's first tool call. */
export function agentOutput(session: Session, turnId: string, events: readonly Content[]): Draft[] | Refusal {
  const refusal = refuseExecution(session, events);
  if (refusal) return refusal;

  const agent = { kind: 'agent', id: session.profileId } as const;
  const drafts: Draft[] = [];
  let openToolCalls = session.openToolCalls;
  let mustActivate = session.kind === 'criativa' && !session.executionActivated;
  for (const event of events) {
    if (event.type === 'tool_use' && mustActivate) {
      drafts.push({ type: EXECUTION_ACTIVATED, payloadJson: '{}', turnId, byEngine: true });
    }
    if (event.type === 'tool_use' || event.type === EXECUTION_ACTIVATED) mustActivate = false;
    openToolCalls = trackToolCall(openToolCalls, event.type, () => JSON.parse(event.payloadJson));
    if (openToolCalls.length > MAX_OPEN_TOOL_CALLS) {
      return new Refusal(
        'TOO_MANY_OPEN_TOOL_CALLS',
        `At most ${MAX_OPEN_TOOL_CALLS} tool calls can await a result.`,
      );
    }
    drafts.push({ ...event, actor: event.actor ?? agent, turnId });
  }
  return drafts;
}

/** Content can have any shape, so a call without a usable id is stored but not tracked. */
function trackToolCall(open: readonly string[], type: string, readPayload: () => unknown): readonly string[] {
  if (type !== 'tool_use' && type !== 'tool_result') return open;
  const { id, tool_use_id: answeredId } = readPayload() as Record<string, unknown>;
  if (type === 'tool_result') return open.filter((each) => each !== answeredId);
  const isNewCall = typeof id === 'string' && id.length <= MAX_TOOL_CALL_ID_LENGTH && !open.includes(id);
  return isNewCall ? [...open, id] : open;
}

export function closeOpenToolCalls({ openToolCalls }: Session, turnId: string): Draft[] {
  return openToolCalls.map((id) => ({
    type: 'tool_result',
    turnId,
    byEngine: true,
    payloadJson: JSON.stringify({
      tool_use_id: id,
      is_error: true,
      text: 'The turn ended before this call did.',
    }),
  }));
}

/** The hottest path of every fold, so it changes the fold's own copy in place. */
export function applyContent(session: WorkingCopy, event: RecordedEvent): WorkingCopy {
  const { type } = event;
  session.activeAt = event.createdAt;
  session.transcriptBytes += event.payloadBytes;
  if (type === EXECUTION_ACTIVATED) session.executionActivated = true;
  if (event.turnId !== null)
    session.openToolCalls = trackToolCall(session.openToolCalls, type, () => event.payload);
  return session;
}
