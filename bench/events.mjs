// The events that every system gets, and the check that they came back.
import assert from 'node:assert/strict';
import { hash } from 'node:crypto';

const EVENT_BYTES = 300;

const fillerOf = (n, length) => ''.padEnd(length, hash('sha512', String(n)).replace(/.{7}/g, '$& '));
const roomIn = (event, bytes) => bytes - JSON.stringify(event).length;

/** A kind of event. A session's events repeat after `cycle`, so that all bodies can be built before the clock starts. */
class Shape {
  #events;
  #bodies = new Map();

  constructor(textOf, cycle = 9900) {
    this.textOf = textOf;
    this.cycle = cycle;
  }

  eventAt(index) {
    this.#events ??= Array.from({ length: this.cycle }, (_, n) => {
      const event = { type: 'assistant', actor: { kind: 'agent', id: 'bench' }, payload: { n, text: '' } };
      event.payload.text = this.textOf(n, event);
      return event;
    });
    return this.#events[index % this.cycle];
  }

  /** Gives the body of the `size` events after the first `count`. `size` must divide `count`. */
  bodiesOf(encode, size) {
    assert.equal(this.cycle % size, 0);
    if (!this.#bodies.has(encode)) this.#bodies.set(encode, []);
    const batchAt = (start) => Array.from({ length: size }, (_, n) => this.eventAt(start + n));
    const bodies = (this.#bodies.get(encode)[size] ??= Array.from({ length: this.cycle / size }, (_, index) =>
      Buffer.from(encode(batchAt(index * size))),
    ));
    return (count) => bodies[(count % this.cycle) / size];
  }
}

export const SHAPES = {
  usual: new Shape((n, event) => fillerOf(n, roomIn(event, EVENT_BYTES))),
  // No two neighbours share a type, so no part of an envelope can be used again.
  mixed: new Shape((n, event) => {
    event.type = ['assistant_delta', 'assistant', 'note'][n % 3];
    return fillerOf(n, roomIn(event, EVENT_BYTES));
  }),
  tiny: new Shape((n, { payload }) => fillerOf(n, roomIn(payload, 100))),
  huge: new Shape((n, { payload }) => fillerOf(n, roomIn(payload, 100_000)), 100),
  // Characters of two, three and four bytes.
  nonAscii: new Shape((n) => `${n} ${'ação concluída, задача готова, 作業が完了しました 🎉 '.repeat(3)}`),
};

export const shapeOf = (session) => session.shape ?? SHAPES.usual;
export const payloadOf = (n) => SHAPES.usual.eventAt(n).payload;

export function checkEvents(session, received) {
  assert.equal(
    received.length,
    session.eventCount,
    `Session ${session.id} gave back ${received.length} of ${session.eventCount} events.`,
  );
  received.forEach(({ type, actor, payload }, index) => {
    const sent = shapeOf(session).eventAt(index);
    const isSame =
      type === sent.type &&
      actor.id === sent.actor.id &&
      payload.n === sent.payload.n &&
      payload.text === sent.payload.text;
    if (!isSame) assert.fail(`Event ${index + 1} of session ${session.id} is not the one that was sent.`);
  });
}

/** Line by line, since a long session is more than one string can hold. */
export function parseLines(parts) {
  const bytes = Buffer.concat(parts);
  const values = [];
  for (let start = 0, end; (end = bytes.indexOf(10, start)) >= 0; start = end + 1)
    values.push(JSON.parse(bytes.toString('utf8', start, end)));
  return values;
}

export const asJson = (batch) => JSON.stringify(batch.length === 1 ? batch[0] : batch);
