/** Each kind of write: its request, the events that it must store, and what its answer says of them. */
import type { Write } from '../record.js';

export interface Intent extends Pick<Write, 'kind' | 'mark' | 'type' | 'payloads' | 'place'> {
  path: string;
  body: string;
  told?(answer: any, text: string): Write['place'];
}

export interface Script {
  steps: number;
  asks: boolean;
}

let marks = 0;
const newMark = () => `mark-${++marks}`;
const messageOf = (mark: string, script: Script) => JSON.stringify({ mark, ...script });

/** The mark of the write that stored an event. An interrupt carries no text, so it goes by its turn. */
export function markIn({ type, sessionId, turnId }, payload: string) {
  return type === 'turn.interrupt_requested' ? `${sessionId}/${turnId}` : /mark-\d+/.exec(payload)?.[0];
}

export function startSession(script: Script): Intent {
  const mark = newMark();
  return {
    kind: 'session with a message',
    mark,
    path: '/v1/sessions',
    body: JSON.stringify({ title: mark, message: messageOf(mark, script) }),
    type: 'session.created',
    payloads: [{ title: mark }],
    place: {},
    told: ({ session_id }) => ({ sessionId: session_id }),
  };
}

export function openSession(): Intent {
  const mark = newMark();
  return {
    kind: 'empty session',
    mark,
    path: '/projects/default/sessions',
    body: JSON.stringify({ kind: 'criativa', name: mark }),
    type: 'session.created',
    payloads: [{ title: mark }],
    place: {},
    told: ({ id }) => ({ sessionId: id }),
  };
}

/** One event, or a batch. The payloads hold what a careless store would change. */
export function append(sessionId: string, count: number, padding: number): Intent {
  const mark = newMark();
  const payloads = Array.from(
    { length: count },
    (_, n) =>
      `{"mark":"${mark}","n":${n},"id":1915883588174806058,"text":"é\\u0000\\ud800${'x'.repeat(padding)}"}`,
  );
  const events = payloads.map((payload) => `{"type":"note","payload":${payload}}`);
  return {
    kind: count === 1 ? 'append' : 'batch',
    mark,
    path: `/projects/default/sessions/${sessionId}/events`,
    body: count === 1 ? events[0] : `[${events}]`,
    type: 'note',
    payloads,
    place: { sessionId },
    told: ({ seq, firstSeq }, line) => (count === 1 ? { seq, line } : { seq: firstSeq }),
  };
}

function onSession(kind: string, sessionId: string, route: string, body: object) {
  return {
    kind,
    path: `/v1/sessions/${sessionId}/${route}`,
    body: JSON.stringify(body),
    place: { sessionId },
  };
}

export function sendMessage(sessionId: string, script: Script): Intent {
  const mark = newMark();
  const body = { message: messageOf(mark, script) };
  return {
    ...onSession('message', sessionId, 'messages', body),
    mark,
    type: 'turn.queued',
    payloads: [body],
    told: ({ turn_id }) => ({ turnId: turn_id }),
  };
}

const EVENT_OF_CONTROL = {
  pause: 'session.pause_requested',
  resume: 'session.resume_requested',
  terminate: 'session.terminate_requested',
  close: 'session.closing',
};

export function control({ id, revision }, name: keyof typeof EVENT_OF_CONTROL): Intent {
  const reason = newMark();
  return {
    ...onSession(name, id, name, { expected_revision: revision, reason }),
    mark: reason,
    type: EVENT_OF_CONTROL[name],
    payloads: [{ reason, revision: revision + 1 }],
  };
}

export function interrupt(sessionId: string, turnId: string): Intent {
  return {
    ...onSession('interrupt', sessionId, 'interrupt', { target_turn_id: turnId }),
    mark: `${sessionId}/${turnId}`,
    type: 'turn.interrupt_requested',
    payloads: [{ reason: 'requested' }],
  };
}

export function answerRequest(sessionId: string, request_id: string, action: string): Intent {
  const reason = newMark();
  const body = { request_id, kind: 'permission', action, reason };
  return {
    ...onSession('approval', sessionId, 'answers', body),
    mark: reason,
    type: 'request.resolved',
    payloads: [body],
  };
}

export function decideRecovery({ id, revision, attention }, decision: string): Intent {
  const reason = newMark();
  const evidence = decision === 'confirm_completed' && { evidence_ref: 'seen' };
  const body = {
    decision,
    reason,
    expected_revision: revision,
    target_turn_id: attention.turn_id,
    ...evidence,
  };
  return {
    ...onSession('recovery decision', id, 'recovery-decisions', body),
    mark: reason,
    type: 'recovery.decided',
    payloads: [{ decision, reason, revision: revision + 1 }],
  };
}
