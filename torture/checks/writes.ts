import { markIn } from '../load/intents.js';
import type { RunRecord, Write } from '../record.js';
import { eventsBy } from './events.js';

const holds = (whole: object, part: object) =>
  Object.entries(part).every(([name, value]) => whole[name] === value);

function flawIn({ outcome, payloads, place }: Write, stored: any[]) {
  if (stored.length === 0) return outcome === 'acknowledged' && 'is not in the log';
  if (outcome === 'refused') return 'is in the log';
  if (stored.length !== payloads.length)
    return `has ${stored.length} events in the log, not ${payloads.length}`;
  if (!holds(stored[0], place)) return 'is not stored as its answer said';
  if (stored.some(({ seq }, index) => seq !== stored[0].seq + index)) return 'is not stored in one piece';
  const isIntact = payloads.every((sent, index) =>
    typeof sent === 'string' ? stored[index].payloadText === sent : holds(stored[index].payload, sent),
  );
  return !isIntact && 'is stored with another payload';
}

/** An acknowledged write is there once, a refused one not at all, and one in doubt either whole or not at all. */
export function* checkWrites({ writes, log }: RunRecord) {
  const stored = eventsBy(log, (event) => `${event.type} ${markIn(event, event.payloadText)}`);
  for (const write of writes) {
    const { kind, mark, type, outcome, place } = write;
    const flaw = flawIn(write, stored.get(`${type} ${mark}`) ?? []);
    if (flaw) yield `The ${outcome} ${kind} ${mark} of session ${place.sessionId} ${flaw}.`;
  }
}

export function* checkRepeats({ writes }: RunRecord) {
  for (const { kind, mark, answers } of writes) {
    const other = answers.find((answer) => answer !== answers[0]);
    if (other)
      yield `The ${kind} ${mark} was answered ${answers[0].slice(0, 500)} and then ${other.slice(0, 500)}`;
  }
}
