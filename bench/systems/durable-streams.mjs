// Durable Streams stores what it is sent: it has no state, authentication or chain.
import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { textOf } from '../connection.mjs';
import { asJson, parseLines } from '../events.mjs';
import { embedded } from '../stores/embedded.mjs';

const PROGRAM = fileURLToPath(new URL('durable-streams-server.mjs', import.meta.url));

function durableStreams({ id, isReference, isLive, contentType, encode, parse }) {
  const headers = { 'content-type': contentType };
  const api = {
    async createSession(connection) {
      const session = { id: randomUUID() };
      await connection.send({ method: 'PUT', path: `/${session.id}`, headers }, 201);
      return session;
    },
    append: (connection, session, body) =>
      connection.send({ method: 'POST', path: `/${session.id}`, headers, body }, 204),
    appendOnce(connection, { id }, body, number, isRepeat) {
      const producer = { 'producer-id': id, 'producer-epoch': '0', 'producer-seq': String(number) };
      return connection.send(
        { method: 'POST', path: `/${id}`, headers: { ...headers, ...producer }, body },
        isRepeat ? 204 : 200,
      );
    },
    live: {
      request: ({ id }) => ({ method: 'GET', path: `/${id}?offset=-1&live=sse` }),
      decode: (frames) =>
        frames.filter(({ event }) => event === 'data').flatMap(({ data }) => JSON.parse(data)),
    },
    replay: {
      // It has no pages: one answer holds the whole stream.
      streamed: {
        fetch: (connection, session) =>
          connection.send({ method: 'GET', path: `/${session.id}?offset=-1` }, 200),
        decode: parse,
      },
    },
  };
  return {
    id,
    store: embedded,
    isPeer: true,
    isReference,
    isLive,
    takesKeys: true,
    // It keeps a file open for each.
    maxSessions: 15_000,
    args: (dataDir) => [PROGRAM, dataDir],
    encode,
    api: () => api,
  };
}

/** Streams of JSON messages, which it parses on the way in and on the way out. */
export const durableStreamsJson = durableStreams({
  id: 'durable-streams',
  isLive: true,
  contentType: 'application/json',
  encode: asJson,
  parse: (parts) => JSON.parse(textOf(parts)),
});

/** Its fastest mode: streams of bytes, which it neither checks nor tells apart as events. */
export const durableStreamsBytes = durableStreams({
  id: 'durable-streams-bytes',
  isReference: true,
  contentType: 'application/x-ndjson',
  encode: (events) => events.map((event) => `${JSON.stringify(event)}\n`).join(''),
  parse: parseLines,
});
