import assert from 'node:assert/strict';
import { checkEvents, shapeOf } from '../events.mjs';

/** Appends `size` events at a time to one session, and keeps the answers to check when no clock runs. */
export class Writer {
  /** Each answer, with the number of events that the session had been sent before. */
  answers = [];

  constructor(server, session, size, connection = server.connect(), encode = server.system.encode) {
    this.api = server.api;
    this.session = session;
    this.size = size;
    this.connection = connection;
    this.bodyAfter = shapeOf(session).bodiesOf(encode, size);
  }

  async append() {
    const before = this.session.eventCount;
    this.session.eventCount += this.size;
    this.answers.push({ before, answer: await this.send(before) });
  }

  send(before) {
    return this.api.append(this.connection, this.session, this.bodyAfter(before));
  }

  checkAnswers() {
    const { api, session, size } = this;
    for (const { before, answer } of this.answers.splice(0))
      if (api.countAfter) assert.equal(api.countAfter(answer, session, size), before + size);
  }

  async storedEvents() {
    const { fetch, decode } = this.api.replay.streamed;
    return decode(await fetch(this.connection, this.session), this.session);
  }

  /** The answers were right, and the session holds what was sent. */
  async check() {
    this.checkAnswers();
    checkEvents(this.session, await this.storedEvents());
  }
}

/** New sessions of `length` events each, written side by side in appends of `size`. */
export async function writeSessions(server, { count, length, size }) {
  const sessions = await server.createSessions(count);
  await Promise.all(
    sessions.map(async (session) => {
      const writer = new Writer(server, session, size);
      while (session.eventCount < length) await writer.append();
      await writer.connection.close();
      writer.checkAnswers();
    }),
  );
  return sessions;
}
