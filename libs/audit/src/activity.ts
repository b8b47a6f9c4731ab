import { currentPayloadJson, isEngineEventType, type Session } from '@turnlog/domain';
import { Identities, type Identity } from './identities.js';
import { type StoredEvent, WORKSPACE_STREAM } from './log-format.js';
import { readSession } from './session-state.js';

/** Something that someone did in a session. Payloads stay text, so numbers keep every digit. */
export interface Deed {
  readonly head: StoredEvent['head'];
  readonly payloadJson: string;
  /** On `request.resolved`, the payload of the request that it answers. */
  readonly requestJson: string | undefined;
}

export interface Activity {
  readonly session: Session;
  readonly deeds: readonly Deed[];
  /** By the `by` of the deeds. Names are known only where the file has the workspace stream. */
  readonly identities: ReadonlyMap<string, Identity>;
  /** The content events that are no deeds, such as deltas and tool results, counted by type. */
  readonly otherContent: ReadonlyMap<string, number>;
}

const CONTENT_DEEDS = ['assistant', 'tool_use', 'execution.activated'];
const BOOKKEEPING = /^(?:receipt\.|checkpoint\.|lease\.(?!failed)|session\.activated|turn\.started)/;

/** Who did what in one session, from a file that verifies. */
export async function readActivity(file: string, sessionId: string): Promise<Activity> {
  const known = new Identities();
  const deeds: Deed[] = [];
  const requests = new Map<unknown, string>();
  const otherContent = new Map<string, number>();

  function onEvent(event: StoredEvent): void {
    if (event.sessionId === WORKSPACE_STREAM) known.add(event);
    const { head, type } = event;
    if (event.sessionId !== sessionId || BOOKKEEPING.test(type)) return;
    if (!isEngineEventType(type) && !CONTENT_DEEDS.includes(type)) {
      otherContent.set(type, (otherContent.get(type) ?? 0) + 1);
      return;
    }
    const payloadJson = isEngineEventType(type) ? currentPayloadJson(event) : event.payloadJson;
    const { request_id: requestId } = JSON.parse(payloadJson) as { request_id?: unknown };
    if (type === 'request.opened') requests.set(requestId, payloadJson);
    deeds.push({
      head,
      payloadJson,
      requestJson: type === 'request.resolved' ? requests.get(requestId) : undefined,
    });
  }

  const session = await readSession(file, sessionId, { onEvent });
  const identities = new Map(deeds.map(({ head: { by } }) => [by, known.of(by)]));
  return { session, deeds, identities, otherContent };
}
