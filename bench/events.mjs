// The events that every system gets, and the check that they came back.
import assert from 'node:assert/strict';
import { hash } from 'node:crypto';

const EVENT_BYTES = 300;
/** A session's events repeat after this many, so that all bodies can be built before the clock starts. */
const CYCLE = 9900;

const events = Array.from({ length: CYCLE }, (_, n) => {
  const event = { type: 'assistant', actor: { kind: 'agent', id: 'bench' }, payload: { n, text: '' } };
  const filler = hash('sha512', String(n)).replace(/.{7}/g, '$& ').repeat(2);
  event.payload.text = filler.slice(0, EVENT_BYTES - JSON.stringify(event).length);
  return event;
});

export const payloadOf = (n) => events[n % CYCLE].payload;

const bodyCache = new Map();

/** Gives the body that continues a session with `size` events. `size` must divide the session's length. */
export function bodiesOf(system, size) {
  assert.equal(CYCLE % size, 0);
  const key = `${system.id} ${size}`;
  if (!bodyCache.has(key)) {
    const batch = (_, index) => Buffer.from(system.encode(events.slice(index * size, (index + 1) * size)));
    bodyCache.set(key, Array.from({ length: CYCLE / size }, batch));
  }
  const bodies = bodyCache.get(key);
  return ({ eventCount }) => bodies[(eventCount % CYCLE) / size];
}

export function checkEvents(session, received) {
  assert.equal(
    received.length,
    session.eventCount,
    `Session ${session.id} gave back ${received.length} of ${session.eventCount} events.`,
  );
  received.forEach(({ type, actor, payload }, index) => {
    const sent = events[index % CYCLE];
    const isSame =
      type === sent.type &&
      actor.id === sent.actor.id &&
      payload.n === sent.payload.n &&
      payload.text === sent.payload.text;
    if (!isSame) assert.fail(`Event ${index + 1} of session ${session.id} is not the one that was sent.`);
  });
}

export const parseLines = (text) =>
  text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

export const asJson = (batch) => JSON.stringify(batch.length === 1 ? batch[0] : batch);
