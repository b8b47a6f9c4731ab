import { type EnginePayloads, isEngineEventType } from '@turnlog/domain';
import type { PendingRequest, QuestionAnswer, SessionEvent } from '@turnlog/sdk';
import { describeRequest } from './describe-request.js';

export interface Entry {
  label: string;
  text: string;
}

type Describers = {
  [Type in keyof EnginePayloads]?: (
    payload: EnginePayloads[Type],
    event: SessionEvent,
    payloadJson: string,
  ) => Entry;
};

const because = (reason: string | null): string => (reason ? ` (${reason})` : '');
const ofSession = (text: string): Entry => ({ label: 'session', text });
const asked =
  (control: string) =>
  ({ reason }: { reason: string | null }, { by }: SessionEvent): Entry =>
    ofSession(`${control} requested by ${by}${because(reason)}`);

const DENIALS = {
  expired: 'nobody answered in time',
  turn_ended: 'the turn ended',
  kind_cannot_execute: 'a consultiva session runs no tool',
};

function describeResolution(resolution: EnginePayloads['request.resolved'], by: string): string {
  const { action, cause, reason, answers } = resolution;
  if (cause === 'auto_allowed') return 'allowed by the profile';
  if (cause !== 'answered') return `denied${because(DENIALS[cause])}`;
  if (answers) return [`answered by ${by}`, ...answers.map(describeAnswer)].join('\n');
  return `${action === 'allow' ? 'allowed' : 'denied'} by ${by}${because(reason)}`;
}

function describeAnswer({ question_id, selected_option_ids, free_text }: QuestionAnswer): string {
  const words = free_text ? [JSON.stringify(free_text)] : [];
  return `[${question_id}] ${[...selected_option_ids, ...words].join(', ')}`;
}

function describeStanding({ blocked_by, mismatch }: EnginePayloads['session.catalog_changed']): string {
  if (blocked_by) return `held back: profile ${blocked_by} is blocked`;
  return mismatch
    ? `held back: the settings of its ${mismatch} have changed`
    : 'no longer held back by the catalog';
}

/** The engine events that a reader cares about. Receipts, leases, checkpoints and the like are left to --json. */
const describers: Describers = {
  'session.created': ({ project_id }, { createdAt }) =>
    ofSession(`created ${createdAt} in project ${project_id}`),
  'session.renamed': ({ title }) => ofSession(title === null ? 'title cleared' : `renamed to ${title}`),
  'session.catalog_changed': (standing) => ofSession(describeStanding(standing)),
  'session.profile_changed': ({ profile_id }, { by }) => ofSession(`profile set to ${profile_id} by ${by}`),
  'usage.budget_set': ({ cost_limit_usd: cost, token_limit: tokens }, { by }) => ({
    label: 'budget',
    text: `set by ${by}: ${cost === null ? 'no cost limit' : `$${cost}`}, ${tokens === null ? 'no token limit' : `${tokens} tokens`}`,
  }),
  'session.pause_requested': asked('pause'),
  'session.paused': () => ofSession('paused'),
  'session.resume_requested': asked('resume'),
  'session.resumed': () => ofSession('resumed'),
  'session.terminate_requested': asked('terminate'),
  'session.stopped': () => ofSession('stopped'),
  'session.drain_blocked': () => ofSession('still waiting for the running turn'),
  'session.closing': asked('close'),
  'session.closed': ({ reason, termination_reason }) =>
    ofSession(`closed${because(termination_reason ?? reason)}`),
  'session.closed_abnormally': ({ termination_reason }) =>
    ofSession(`closed abnormally${because(termination_reason)}`),
  'lease.failed': ({ code, reason }) => ({ label: 'worker', text: code + because(reason) }),
  'recovery.required': ({ code, reason }) => ({
    label: 'recovery',
    text: `required: ${code}${because(reason)}`,
  }),
  'recovery.decided': ({ decision, reason, evidence_ref }, { by, turnId }) => ({
    label: 'recovery',
    text: [
      `${decision}${turnId ? ` of turn ${turnId}` : ''}, decided by ${by}${because(reason)}`,
      ...(evidence_ref ? [`evidence: ${evidence_ref}`] : []),
    ].join('\n'),
  }),
  'request.opened': (request, _, json) => ({
    label: 'request',
    text: [
      `${request.request_id}: ${request.kind}`,
      ...describeRequest(request as PendingRequest, json),
    ].join('\n'),
  }),
  'request.resolved': (resolution, { by }) => ({
    label: 'request',
    text: `${resolution.request_id}: ${describeResolution(resolution, by)}`,
  }),
  'turn.interrupt_requested': ({ reason }, { turnId, by }) => ({
    label: `turn ${turnId}`,
    text: reason === 'requested' ? `interrupt requested by ${by}` : `told to stop${because(reason)}`,
  }),
  'turn.queued': ({ message }) => ({ label: 'user', text: message }),
  'turn.ended': ({ status, terminal_reason }, { turnId }) => ({
    label: `turn ${turnId}`,
    text: status + because(terminal_reason),
  }),
};

/** Where to find all of a text that the event holds only the start of. */
function restOf({ blob }: SessionEvent['payload']): string {
  const { bytes, sha256 } = Object(blob) as Record<string, unknown>;
  return typeof bytes === 'number' && typeof sha256 === 'string'
    ? `\n… all ${bytes} bytes are in blob ${sha256}`
    : '';
}

function isPlanEntry(entry: unknown): entry is { status: string; content: string } {
  const { status, content } = Object(entry) as Record<string, unknown>;
  return typeof status === 'string' && typeof content === 'string';
}

/** What the agent says in this event, if it is a well-formed message or piece of one. */
export function speechOf({ type, payload: { text } }: SessionEvent): string | undefined {
  return (type === 'assistant' || type === 'assistant_delta') && typeof text === 'string' ? text : undefined;
}

/** An event other than speech in words, or undefined if it is bookkeeping. */
export function describeEvent(event: SessionEvent, line: string): Entry | undefined {
  const { type, payload, actor } = event;
  const payloadJson = line.slice(line.indexOf(',"payload":') + ',"payload":'.length, -1);
  if (isEngineEventType(type))
    return describers[type as keyof Describers]?.(payload as never, event, payloadJson);

  // Where parsing has changed something, such as a long number, the stored text is shown instead.
  if (type === 'tool_use' && typeof payload.name === 'string' && JSON.stringify(payload) === payloadJson) {
    return { label: 'tool', text: `${payload.name} ${JSON.stringify(payload.input ?? {})}` };
  }
  if (type === 'tool_result' && typeof payload.text === 'string') {
    return { label: payload.is_error ? 'error' : 'result', text: payload.text + restOf(payload) };
  }
  if (type === 'thought' && typeof payload.text === 'string') {
    return { label: 'thought', text: payload.text + restOf(payload) };
  }
  if (type === 'plan' && Array.isArray(payload.entries) && payload.entries.every(isPlanEntry)) {
    const steps = payload.entries.map(({ status, content }) => `[${status}] ${content}`);
    return { label: 'plan', text: steps.join('\n') };
  }
  if (type === 'context_restored' && payload.from === 'log') {
    return ofSession(`the agent was given the ${payload.cut ? 'end of the ' : ''}conversation from the log`);
  }
  return { label: actor.kind, text: `[${type}] ${payloadJson}` };
}
