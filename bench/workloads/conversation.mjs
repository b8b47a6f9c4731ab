import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { createParser } from 'eventsource-parser';

const PATIENCE_MS = 60_000;

/** Twelve words, which the fake agent echoes as twelve deltas and then whole. */
const messageOf = (turn) => `Message ${turn} asks the agent to say these few words back again.`;

/** One session as a chat client holds it: a stream of its events, and one turn at a time. */
export class Conversation extends EventEmitter {
  events = [];
  #turnCount = 0;
  #firstEventAt;

  constructor(server) {
    super();
    this.server = server;
    this.reader = server.connect();
  }

  /** Runs the next turn to its end. Gives the milliseconds from the message to the agent's first event. */
  async turn() {
    const message = messageOf(++this.#turnCount);
    const ended = once(this, 'ended', { signal: AbortSignal.timeout(PATIENCE_MS) });
    this.#firstEventAt = undefined;
    const start = performance.now();
    await Promise.all([ended, this.session ? this.#send(message) : this.#open(message)]);
    return this.#firstEventAt - start;
  }

  /** Every turn ran once, in order, and its agent said the message back. */
  check() {
    const { events, session } = this;
    events.forEach(({ seq }, index) => assert.equal(seq, index + 1));
    const turns = Array.from({ length: this.#turnCount }, () => ({
      starts: 0,
      deltas: '',
      said: [],
      ends: [],
    }));
    for (const { type, turnId, payload } of events) {
      const turn = turns[turnId - 1];
      if (type === 'turn.started') turn.starts++;
      if (type === 'assistant_delta') turn.deltas += payload.text;
      if (type === 'assistant') turn.said.push(payload.text);
      if (type === 'turn.ended') turn.ends.push(payload.status);
    }
    turns.forEach((turn, index) => {
      const message = messageOf(index + 1);
      assert.deepEqual(turn, { starts: 1, deltas: message, said: [message], ends: ['completed'] });
    });
    session.eventCount = events.length;
  }

  /** Each turn after the first found the session held by the same worker. */
  checkHeld() {
    const leases = this.events.filter(({ type }) => type === 'lease.acquired');
    assert.equal(leases.length, 1, `The worker did not keep session ${this.session.id}.`);
  }

  #send(message) {
    this.sender ??= this.server.connect();
    return this.server.api.sendMessage(this.sender, this.session, message);
  }

  async #open(message) {
    this.session = await this.server.createWithMessage(message);
    const decoder = new TextDecoder();
    const parser = createParser({ onEvent: ({ data }) => this.#receive(JSON.parse(data)) });
    await this.reader.follow(this.server.api.live.request(this.session), {
      onPart: (part) => parser.feed(decoder.decode(part, { stream: true })),
      onError: (error) => this.emit('error', error),
    });
  }

  #receive(event) {
    this.events.push(event);
    if (event.type === 'assistant_delta') this.#firstEventAt ??= performance.now();
    if (event.type === 'turn.ended') this.emit('ended');
  }
}
