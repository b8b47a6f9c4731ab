import { type Draft, type RecordedEvent, unknownEvent } from './event.js';

/** Lifts a payload from one version to the next. */
export type Upcaster = (payload: Record<string, unknown>) => Record<string, unknown>;

/**
 * Stored events are never rewritten. To change the payload of an engine event, add a step to its type's
 * list: the first lifts v1 to v2, the second v2 to v3. A new member that may be absent needs no step.
 */
export const UPCASTERS = new Map<string, readonly Upcaster[]>([]);

const NO_STEPS: readonly Upcaster[] = [];

const versionOf = (type: string): number => 1 + (UPCASTERS.get(type) ?? NO_STEPS).length;

/** An event of the engine's own, in the version that this build writes. */
export function engineDraft(type: string, payload: object, turnId?: string): Draft {
  return { type, v: versionOf(type), payloadJson: JSON.stringify(payload), turnId };
}

/** The payload of an engine event as this build would have written it. Fails on a version from a later build. */
export function currentPayload(event: RecordedEvent): unknown {
  const steps = UPCASTERS.get(event.type) ?? NO_STEPS;
  if (!Number.isInteger(event.v) || event.v < 1 || event.v > steps.length + 1) throw unknownEvent(event);
  let payload = event.payload as Record<string, unknown>;
  for (let step = event.v - 1; step < steps.length; step++) payload = steps[step]!(payload);
  return payload;
}

/** The same as text. A payload that needs no lifting keeps every number as it was written. */
export function currentPayloadJson(event: RecordedEvent & { readonly payloadJson: string }): string {
  return event.v === versionOf(event.type) ? event.payloadJson : JSON.stringify(currentPayload(event));
}
