import { EVENT_VERSION, type RecordedEvent, unknownEvent } from '../event.js';
import { evolveContent } from './content.js';
import { initialState } from './creation.js';
import { type EngineEventType, isEngineEventType } from './events.js';
import { leaseEvolvers } from './leases.js';
import { lifecycleEvolvers } from './lifecycle.js';
import type { Evolvers, Session } from './state.js';
import { titleEvolvers } from './titles.js';
import { turnEvolvers } from './turns.js';
import { usageEvolvers } from './usage.js';
import { checkpointEvolvers } from './work.js';

type LaterEventType = Exclude<EngineEventType, 'session.created'>;

const evolvers: Evolvers<LaterEventType> = {
  ...titleEvolvers,
  ...lifecycleEvolvers,
  ...turnEvolvers,
  ...leaseEvolvers,
  ...checkpointEvolvers,
  ...usageEvolvers,
};

/** The session after one more event. Commands, projections and `?atSeq` all fold with this. */
export function evolve(session: Session | null, event: RecordedEvent): Session {
  if (session && !isEngineEventType(event.type)) return evolveContent(session, event);
  if (event.v !== EVENT_VERSION) throw unknownEvent(event);
  if (!session && event.type === 'session.created') return initialState(event);

  const evolver = evolvers[event.type as LaterEventType];
  if (!session || !evolver) throw unknownEvent(event);
  const changes = evolver(session, event.payload as never, event);
  return { ...session, ...changes, lastSeq: event.seq, updatedAt: event.createdAt };
}
