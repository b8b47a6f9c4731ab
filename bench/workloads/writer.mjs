import { bodiesOf } from '../events.mjs';

/** Appends `size` events at a time to one session, and keeps the answers to check when no clock runs. */
export class Writer {
  #answers = [];

  constructor(server, session, size, connection = server.connect()) {
    this.api = server.api;
    this.session = session;
    this.size = size;
    this.connection = connection;
    this.nextBody = bodiesOf(server.system, size);
  }

  async append() {
    const { api, connection, session } = this;
    this.#answers.push(await api.append(connection, session, this.nextBody(session)));
    session.eventCount += this.size;
  }

  checkAnswers() {
    const { api, session, size } = this;
    const before = session.eventCount - this.#answers.length * size;
    this.#answers
      .splice(0)
      .forEach((answer, index) => api.checkAppend?.(answer, session, before + index * size, size));
  }
}

/** New sessions of `length` events each, written side by side in appends of `size`. */
export async function writeSessions(server, { count, length, size }) {
  const sessions = await server.createSessions(count);
  await Promise.all(
    sessions.map(async (session) => {
      const writer = new Writer(server, session, size);
      while (session.eventCount < length) await writer.append();
      writer.checkAnswers();
    }),
  );
  return sessions;
}
