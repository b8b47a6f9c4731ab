import { EventEmitter, once } from 'node:events';
import { createParser } from 'eventsource-parser';
import { textOf } from '../connection.mjs';
import { checkEvents } from '../events.mjs';
import { median, quantile } from '../statistics.mjs';
import { Writer } from './writer.mjs';

const READERS = 1000;
/** One key may open 7,500 streams by default, and the checks need some, so --scale stops here. */
export const MAX_READERS = 7000;
const MIN_APPENDS = 5;
/** What the readers got is kept for the check, so this bounds the load generator's memory. */
const MAX_APPENDS = 200;
const PATIENCE_MS = 60_000;
/** Comes once in each appended event, and in nothing else that a system sends. */
const MARK = Buffer.from('"payload":{"n":');

const LAST_READER = 'to the last reader, median ms';

/** Readers of one session. They share the cores with the server, so they only count marks until the clock has stopped. */
export class Audience extends EventEmitter {
  /** For each reader, the parts that it got. */
  received = [];
  #arrivals = [];

  static async of(server, session, size) {
    const audience = new Audience();
    while (audience.received.length < size)
      await audience.join(server.connect(), server.api.live.request(session));
    return audience;
  }

  /** Makes one append, and gives the time at which each reader had it. */
  async reach(writer) {
    const reached = once(this, 'reached', { signal: AbortSignal.timeout(PATIENCE_MS) });
    const [[arrivals]] = await Promise.all([reached, writer.append()]);
    return arrivals;
  }

  check({ api, session }) {
    for (const parts of this.received) checkEvents(session, api.live.decode(framesOf(parts), session));
  }

  async join(connection, request) {
    const parts = [];
    this.received.push(parts);
    // The end of the part before, in case a mark is split.
    let rest = Buffer.alloc(0);
    const onPart = (part) => {
      parts.push(part);
      const bytes = Buffer.concat([rest, part]);
      rest = bytes.subarray(1 - MARK.length);
      if (bytes.includes(MARK) && this.#arrivals.push(performance.now()) === this.received.length)
        this.emit('reached', this.#arrivals.splice(0));
    };
    await connection.follow(request, { onPart, onError: (error) => this.emit('error', error) });
  }
}

function framesOf(parts) {
  const frames = [];
  createParser({ onEvent: (frame) => frames.push(frame) }).feed(textOf(parts));
  return frames;
}

/** One append at a time. Gives, for each, how long every reader waited from when it was sent. */
async function appendFor(seconds, writer, audience) {
  const waits = [];
  const end = performance.now() + seconds * 1000;
  while (waits.length < MIN_APPENDS || (waits.length < MAX_APPENDS && performance.now() < end)) {
    const start = performance.now();
    const arrivals = await audience.reach(writer);
    waits.push(arrivals.map((at) => at - start));
  }
  return waits;
}

async function measure(server, { seconds, scaled }) {
  const [session] = await server.createSessions(1);
  const audience = await Audience.of(server, session, Math.min(scaled(READERS), MAX_READERS));

  const writer = new Writer(server, session, 1);
  await appendFor(seconds / 2, writer, audience);
  const waits = await appendFor(seconds, writer, audience);

  writer.checkAnswers();
  audience.check(writer);
  return {
    readers: audience.received.length,
    [LAST_READER]: median(waits.map((each) => each.at(-1))),
    'to any reader, median ms': median(waits.flat()),
    'to any reader, p99 ms': quantile(waits.flat(), 0.99),
    'appends timed': waits.length,
  };
}

export const fanOut = {
  id: 'W5',
  title: 'an append to 1,000 SSE readers of one session',
  runsOn: ({ isLive }) => isLive === true,
  measure,
  targets: { sqlite: [{ figure: LAST_READER, peerFigure: LAST_READER, under: 1 / 20 }], postgres: [] },
};
