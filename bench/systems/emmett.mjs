// Emmett stores events and keeps a row for each session. It has no authentication, validation or chain.
import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { textOf } from '../connection.mjs';
import { parseLines } from '../events.mjs';
import { postgres } from '../stores/postgres.mjs';

const PROGRAM = fileURLToPath(new URL('emmett-server.mjs', import.meta.url));

const headers = { 'content-type': 'application/json' };
const post = (connection, path, body) => connection.send({ method: 'POST', path, headers, body }, 201);

const api = {
  createSession: async (connection) => JSON.parse(textOf(await post(connection, '/sessions', '{}'))),
  append: (connection, { id }, body) => post(connection, `/sessions/${id}/events`, body),
  // The first event creates the session.
  countAfter: (answer) => JSON.parse(textOf(answer)).lastSeq - 1,
  rebuild: (connection) => post(connection, '/rebuilds', '{}'),
  replay: {
    streamed: {
      fetch: (connection, { id }) => connection.send({ method: 'GET', path: `/sessions/${id}/events` }, 200),
      decode(parts, { eventCount }) {
        const [session, ...events] = parseLines(parts);
        assert.equal(session.next_seq, eventCount + 2, 'The projection has not seen every event.');
        return events.slice(1);
      },
    },
  },
};

export const emmett = {
  id: 'emmett',
  store: postgres,
  isPeer: true,
  canRebuild: true,
  args: () => [PROGRAM],
  env: ({ url }) => ({ DATABASE_URL: url }),
  encode: JSON.stringify,
  api: () => api,
};
