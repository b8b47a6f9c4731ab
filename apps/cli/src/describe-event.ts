import { type EnginePayloads, isEngineEventType } from '@turnlog/domain';
import type { SessionEvent } from '@turnlog/sdk';

export interface Entry {
  label: string;
  text: string;
}

type Describers = {
  [Type in keyof EnginePayloads]?: (payload: EnginePayloads[Type], event: SessionEvent) => Entry;
};

const because = (reason: string | null): string => (reason ? ` (${reason})` : '');
const ofSession = (text: string): Entry => ({ label: 'session', text });

/** The engine events that a reader cares about. Leases, checkpoints and the like are left to --json. */
const describers: Describers = {
  'session.created': ({ project_id }, { createdAt }) =>
    ofSession(`created ${createdAt} in project ${project_id}`),
  'session.renamed': ({ title }) => ofSession(title === null ? 'title cleared' : `renamed to ${title}`),
  'session.closing': ({ reason }) => ofSession(`closing${because(reason)}`),
  'session.closed': ({ reason, termination_reason }) =>
    ofSession(`closed${because(termination_reason ?? reason)}`),
  'session.closed_abnormally': ({ termination_reason }) =>
    ofSession(`closed abnormally${because(termination_reason)}`),
  'recovery.required': ({ code }) => ofSession(`needs recovery${because(code)}`),
  'turn.queued': ({ message }) => ({ label: 'user', text: message }),
  'turn.ended': ({ status, terminal_reason }, { turnId }) => ({
    label: `turn ${turnId}`,
    text: status + because(terminal_reason),
  }),
};

/** What the agent says in this event, if it is a well-formed message or piece of one. */
export function speechOf({ type, payload: { text } }: SessionEvent): string | undefined {
  return (type === 'assistant' || type === 'assistant_delta') && typeof text === 'string' ? text : undefined;
}

/** An event other than speech in words, or undefined if it is bookkeeping. */
export function describeEvent(event: SessionEvent, line: string): Entry | undefined {
  const { type, payload, actor } = event;
  if (isEngineEventType(type)) return describers[type as keyof Describers]?.(payload as never, event);

  const payloadJson = line.slice(line.indexOf(',"payload":') + ',"payload":'.length, -1);
  // Where parsing has changed something, such as a long number, the stored text is shown instead.
  if (type === 'tool_use' && typeof payload.name === 'string' && JSON.stringify(payload) === payloadJson) {
    return { label: 'tool', text: `${payload.name} ${JSON.stringify(payload.input ?? {})}` };
  }
  if (type === 'tool_result' && typeof payload.text === 'string') {
    return { label: payload.is_error ? 'error' : 'result', text: payload.text };
  }
  return { label: actor.kind, text: `[${type}] ${payloadJson}` };
}
