import type { RunRecord } from '../record.js';
import { eventsBy } from './events.js';

const nameOf = ({ sessionId, turnId }) => `Turn ${turnId} of session ${sessionId}`;
const ofType = (events: any[], wanted: string) => events.filter(({ type }) => type === wanted);
const isCompleted = (events: any[]) => ofType(events, 'turn.ended')[0]?.payload.status === 'completed';

/** The log and the agents' own file agree that no turn ran twice, and the log that none ran beside another. */
export function* checkTurns({ begunTurns, log }: RunRecord) {
  const turns = eventsBy(log, nameOf);
  const begun = new Set<string>();
  for (const name of begunTurns.map(nameOf)) {
    if (begun.has(name)) yield `${name} was begun twice by an agent.`;
    if (ofType(turns.get(name) ?? [], 'turn.started').length === 0)
      yield `${name} ran, and the log has no start.`;
    begun.add(name);
  }
  for (const [name, events] of turns) {
    for (const type of ['turn.started', 'turn.ended']) {
      if (ofType(events, type).length > 1) yield `${name} has ${type} twice.`;
    }
    if (isCompleted(events) && !begun.has(name)) yield `${name} is completed, and no agent began it.`;
  }
  for (const events of eventsBy(log, ({ sessionId }) => sessionId).values()) {
    let running: string | undefined;
    for (const event of events) {
      if (event.type === 'turn.started' && running)
        yield `${nameOf(event)} started while turn ${running} ran.`;
      if (event.type === 'turn.started') running = event.turnId;
      if (event.type === 'step' && event.turnId !== running)
        yield `${nameOf(event)} wrote while it did not run.`;
      if (event.type === 'turn.ended' && event.turnId === running) running = undefined;
    }
  }
}

/** An agent counts its steps from 1, and a completed turn has all that its message asked for. */
export function* checkAgentWrites({ log }: RunRecord) {
  for (const [name, events] of eventsBy(log, nameOf)) {
    const steps = ofType(events, 'step').map(({ payload }) => payload.n);
    if (steps.some((n, index) => n !== index + 1)) yield `${name} has the steps ${steps}.`;
    if (!isCompleted(events)) continue;
    const asked = JSON.parse(ofType(events, 'turn.queued')[0]?.payload.message ?? '{}').steps;
    if (steps.length !== asked) yield `${name} is completed with ${steps.length} of ${asked} steps.`;
  }
}
