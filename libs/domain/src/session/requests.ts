/** What an agent asks of a person in the middle of a turn: a permission, or answers to questions. */
import type { Decision, Draft } from '../event.js';
import { invalidField, notFound, Refusal } from '../refusal.js';
import { refuseInState } from './admission.js';
import { type Question, type QuestionAnswer, record, recordByEngine, type Resolution } from './events.js';
import { issueDone } from './receipts.js';
import { type Evolvers, hasRequest, type OpenRequest, type Session } from './state.js';

/** Keeps the closing of all open requests within one append. */
const MAX_OPEN_REQUESTS = 32;
const REMEMBERED_RESOLUTIONS = 100;

export type NewRequest =
  | {
      readonly kind: 'permission';
      readonly tool: string;
      readonly toolUseId?: string;
      readonly inputJson: string;
    }
  | { readonly kind: 'question'; readonly toolUseId?: string; readonly questions: readonly Question[] };

export interface Answer {
  readonly type: 'answer';
  readonly requestId: string;
  readonly reply:
    | { readonly kind: 'permission'; readonly action: 'allow' | 'deny'; readonly reason: string | null }
    | { readonly kind: 'question'; readonly answers: readonly QuestionAnswer[] };
}

export function requestOpened(
  session: Session,
  turnId: string,
  request: NewRequest,
  now: number,
): Draft[] | Refusal {
  if (session.openRequests.length >= MAX_OPEN_REQUESTS) {
    return new Refusal(
      'TOO_MANY_OPEN_REQUESTS',
      `At most ${MAX_OPEN_REQUESTS} requests can await an answer.`,
    );
  }
  const id = String(session.requestCount + 1);
  const common = {
    request_id: id,
    turn_id: turnId,
    kind: request.kind,
    expires_at: new Date(now + session.setup.profile.request_timeout_seconds * 1000).toISOString(),
    tool_use_id: request.toolUseId ?? null,
  };
  const actor = { kind: 'agent', id: session.profileId } as const;
  if (request.kind === 'question')
    return [{ ...record('request.opened', { ...common, questions: request.questions }, turnId), actor }];

  // The input stays text: whoever approves must see the very numbers that the tool will get.
  const draft = record('request.opened', { ...common, tool: request.tool }, turnId);
  const opened = {
    ...draft,
    actor,
    payloadJson: `${draft.payloadJson.slice(0, -1)},"input":${request.inputJson}}`,
  };
  const opening = { id, kind: request.kind };
  if (session.kind === 'consultiva') return [opened, denied(opening, turnId, 'kind_cannot_execute')];
  const isAllowed = session.setup.profile.auto_allow_tools.includes(request.tool);
  return isAllowed ? [opened, resolvedByEngine(opening, turnId, 'allow', 'auto_allowed')] : [opened];
}

type Named = Pick<OpenRequest, 'id' | 'kind'>;

function resolvedByEngine(
  { id, kind }: Named,
  turnId: string,
  action: Resolution['action'],
  cause: Resolution['cause'],
): Draft {
  return recordByEngine(
    'request.resolved',
    { request_id: id, kind, action, cause, reason: null, answers: null },
    turnId,
  );
}

export function denied(request: Named, turnId: string, cause: Resolution['cause']): Draft {
  return resolvedByEngine(request, turnId, 'deny', cause);
}

export function answer(session: Session, { requestId, reply }: Answer, now: number): Decision {
  if (!hasRequest(session, requestId)) return notFound('request_id', requestId);
  const refusal = refuseInState(session, 'turn');
  if (refusal) return refusal;

  const request = session.openRequests.find(({ id }) => id === requestId);
  const hasExpired = request
    ? now >= Date.parse(request.expiresAt)
    : session.resolvedRequests.some(({ id, expired }) => id === requestId && expired);
  if (hasExpired)
    return new Refusal('REQUEST_EXPIRED', `Request ${requestId} was denied, since nobody answered in time.`);
  if (!request) return new Refusal('REQUEST_STALE', `Request ${requestId} is no longer open.`);
  if (reply.kind !== request.kind)
    return invalidField('kind', `must be ${request.kind}, as request ${requestId} is.`);

  const outcome =
    reply.kind === 'permission'
      ? { action: reply.action, reason: reply.reason, answers: null }
      : { action: 'answer' as const, reason: null, answers: reply.answers };
  return (
    (outcome.answers && refuseAnswers(request, outcome.answers)) ?? [
      issueDone('answer', { request_id: requestId, action: outcome.action }),
      record(
        'request.resolved',
        { request_id: requestId, kind: request.kind, cause: 'answered', ...outcome },
        session.runningTurn!.id,
      ),
    ]
  );
}

function refuseAnswers({ questions }: OpenRequest, answers: readonly QuestionAnswer[]): Refusal | undefined {
  for (const [index, { question_id, selected_option_ids: selected, free_text }] of answers.entries()) {
    const refuse = (field: string, cause: string): Refusal =>
      invalidField(`answers[${index}].${field}`, cause);
    const question = questions.find(({ id }) => id === question_id);
    if (!question)
      return refuse('question_id', `must be one of ${questions.map(({ id }) => id).join(', ')}.`);
    if (answers.findIndex((each) => each.question_id === question_id) < index)
      return refuse('question_id', 'is answered twice.');
    if (selected.some((id, at) => !question.optionIds.includes(id) || selected.indexOf(id) < at)) {
      return refuse('selected_option_ids', `must be different ones of: ${question.optionIds.join(', ')}.`);
    }
    if (selected.length > 1 && !question.isMultiSelect)
      return refuse('selected_option_ids', 'must hold one option only.');
    if (selected.length === 0 && !free_text?.trim())
      return refuse('selected_option_ids', 'must hold an option, unless there is free_text.');
  }
  const unanswered = questions.find(({ id }) => !answers.some(({ question_id }) => question_id === id));
  return unanswered && invalidField('answers', `lacks question ${unanswered.id}.`);
}

export const requestEvolvers: Evolvers<'request.opened' | 'request.resolved'> = {
  'request.opened': (
    session,
    { request_id: id, kind, expires_at: expiresAt, questions = [] },
    { seq, createdAt },
  ) => {
    const shapes = questions.map(({ question_id, options, multi_select }) => {
      return {
        id: question_id,
        optionIds: options.map(({ option_id }) => option_id),
        isMultiSelect: multi_select,
      };
    });
    return {
      requestCount: session.requestCount + 1,
      openRequests: [...session.openRequests, { id, kind, seq, expiresAt, questions: shapes }],
      runningTurn: { ...session.runningTurn!, status: 'needs_input' },
      waitingSince: session.waitingSince ?? createdAt,
    };
  },

  'request.resolved': (session, { request_id: id, cause }, { seq, createdAt }) => {
    const openRequests = session.openRequests.filter((request) => request.id !== id);
    const resolved = { id, seq, expired: cause === 'expired' };
    const requests = {
      openRequests,
      resolvedRequests: [...session.resolvedRequests, resolved].slice(-REMEMBERED_RESOLUTIONS),
    };
    if (openRequests.length > 0) return requests;
    return {
      ...requests,
      runningTurn: { ...session.runningTurn!, status: 'running' },
      waitingSince: null,
      waitedMilliseconds:
        session.waitedMilliseconds + Date.parse(createdAt) - Date.parse(session.waitingSince!),
    };
  },
};
