import { type RecordedEvent, unknownEvent } from '../event.js';
import { currentPayload } from '../upcasters.js';
import { budgetEvolvers } from './budget.js';
import { checkpointEvolvers } from './checkpoints.js';
import { applyContent } from './content.js';
import { controlEvolvers } from './controls.js';
import { initialState } from './creation.js';
import { type EngineEventType, isEngineEventType } from './events.js';
import { interruptEvolvers } from './interrupts.js';
import { leaseEvolvers } from './leases.js';
import { lifecycleEvolvers } from './lifecycle.js';
import { receiptEvolvers } from './receipts.js';
import { recoveryEvolvers } from './recovery.js';
import { requestEvolvers } from './requests.js';
import { setupEvolvers } from './setup.js';
import type { Evolvers, Session, WorkingCopy } from './state.js';
import { titleEvolvers } from './titles.js';
import { turnEvolvers } from './turns.js';
import { usageEvolvers } from './usage.js';

type LaterEventType = Exclude<EngineEventType, 'session.created'>;

const evolvers: Evolvers<LaterEventType> = {
  ...titleEvolvers,
  ...lifecycleEvolvers,
  ...turnEvolvers,
  ...leaseEvolvers,
  ...checkpointEvolvers,
  ...usageEvolvers,
  ...controlEvolvers,
  ...interruptEvolvers,
  ...requestEvolvers,
  ...receiptEvolvers,
  ...recoveryEvolvers,
  ...setupEvolvers,
  ...budgetEvolvers,
};

export const SESSION_EVENT_TYPES: readonly string[] = ['session.created', ...Object.keys(evolvers)];

/** The session after one more event. */
export function evolve(session: Session | null, event: RecordedEvent): Session {
  return evolveAll(session, [event]);
}

/**
 * The session after one or more events. Commands, projections and `?atSeq` all fold with this.
 * It copies the session once, so what `afterEach` is shown holds only during that call.
 */
export function evolveAll<Event extends RecordedEvent>(
  session: Session | null,
  events: readonly Event[],
  afterEach?: (session: Session, event: Event) => void,
): Session {
  let copy: WorkingCopy | null = session && { ...session };
  for (const event of events) {
    copy = copy && !isEngineEventType(event.type) ? applyContent(copy, event) : applyEngineEvent(copy, event);
    copy.lastSeq = event.seq;
    copy.updatedAt = event.createdAt;
    if (event.batch !== undefined && copy.lease) copy.lease = { ...copy.lease, lastBatch: event.batch };
    afterEach?.(copy, event);
  }
  return copy!;
}

function applyEngineEvent(session: WorkingCopy | null, event: RecordedEvent): WorkingCopy {
  if (!session && event.type === 'session.created') return initialState(event);

  const evolver = evolvers[event.type as LaterEventType];
  if (!session || !evolver) throw unknownEvent(event);
  if (!event.type.startsWith('lease.')) session.activeAt = event.createdAt;
  return Object.assign(session, evolver(session, currentPayload(event) as never, event));
}
