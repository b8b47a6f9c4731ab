import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { textOf } from '../connection.mjs';
import { asJson, parseLines } from '../events.mjs';
import { embedded } from '../stores/embedded.mjs';
import { postgres } from '../stores/postgres.mjs';

const BIN = fileURLToPath(new URL('../../dist/apps/cli/src/main.js', import.meta.url));
const SESSIONS = '/projects/default/sessions';
const SETTLE_MS = 300_000;
const REBUILD_MS = 900_000;

const logLibrary = () => import('../../dist/libs/log/src/index.js');

const jsonOf = (parts) => JSON.parse(textOf(parts));

/** Checks the seqs, and leaves out the events that the session was created with. */
function appendedEvents(events, { id, createdCount }) {
  const misplaced = events.findIndex(({ seq }, index) => seq !== index + 1);
  assert.equal(misplaced, -1, `Event ${misplaced + 1} of session ${id} has another seq.`);
  return events.slice(createdCount);
}

/** The cursor ends the page, so finding it takes no parsing of the events. */
function nextCursorOf(parts) {
  const end = Buffer.concat(parts.slice(-3).map((part) => part.subarray(-64)));
  return JSON.parse(/"nextCursor":([^,}]+)}\s*$/.exec(end.toString())[1]);
}

function api(dataDir) {
  const key = readFileSync(join(dataDir, 'owner.key'), 'utf8').trim();
  const authorization = `Bearer ${key}`;
  const headers = { authorization, 'content-type': 'application/json' };
  const post = (connection, path, body, status = 201) =>
    connection.send({ method: 'POST', path, headers, body }, status);
  const get = (connection, path, accept = 'application/json') =>
    connection.send({ method: 'GET', path, headers: { authorization, accept } }, 200);

  return {
    key,
    headers,

    async createSession(connection) {
      const { id, nextSeq } = jsonOf(await post(connection, SESSIONS, '{"kind":"criativa"}'));
      return { id, createdCount: nextSeq - 1 };
    },

    append: (connection, { id }, body) => post(connection, `${SESSIONS}/${id}/events`, body),
    appendOnce: (connection, { id }, body, number) =>
      connection.send(
        {
          method: 'POST',
          path: `${SESSIONS}/${id}/events`,
          headers: { ...headers, 'idempotency-key': `${id}-${number}` },
          body,
        },
        201,
      ),
    countAfter(answer, { createdCount }, size) {
      const { seq, firstSeq = seq, lastSeq = seq } = jsonOf(answer);
      assert.equal(lastSeq - firstSeq + 1, size);
      return lastSeq - createdCount;
    },

    replay: {
      streamed: {
        fetch: (connection, { id }) => get(connection, `/v1/sessions/${id}/events`, 'application/x-ndjson'),
        decode: (parts, session) => appendedEvents(parseLines(parts), session),
      },
      paged: {
        async fetch(connection, { id }) {
          const pages = [];
          for (let cursor = 0; cursor !== null; cursor = nextCursorOf(pages.at(-1))) {
            pages.push(await get(connection, `/v1/sessions/${id}/events?afterSeq=${cursor}&limit=10000`));
          }
          return pages;
        },
        decode: (pages, session) =>
          appendedEvents(
            pages.flatMap((page) => jsonOf(page).items),
            session,
          ),
      },
    },

    live: {
      request: ({ id }) => ({
        method: 'GET',
        path: `/v1/sessions/${id}/events`,
        headers: { authorization, accept: 'text/event-stream' },
      }),
      decode: (frames, session) =>
        appendedEvents(
          frames.map(({ data }) => JSON.parse(data)),
          session,
        ),
    },

    async createWithMessage(connection, message) {
      return { id: jsonOf(await post(connection, '/v1/sessions', JSON.stringify({ message }))).session_id };
    },
    sendMessage: (connection, { id }, message) =>
      post(connection, `/v1/sessions/${id}/messages`, JSON.stringify({ message }), 202),

    async call(connection, method, path, status, body) {
      const answer = await connection.send({ method, path, headers, body: JSON.stringify(body) }, status);
      return status === 204 ? undefined : jsonOf(answer);
    },
    getAs: (connection, token, path) =>
      connection.send({ method: 'GET', path, headers: { authorization: `Bearer ${token}` } }, 200),

    readState: (connection, { id }) => get(connection, `/v1/sessions/${id}`),
    checkState: (answer, { createdCount, eventCount }) =>
      assert.equal(jsonOf(answer).next_seq, createdCount + eventCount + 1),

    async rebuild(connection) {
      const generations = async () => jsonOf(await get(connection, '/v1/projections')).generations;
      const withRole = (all, wanted) => all.find(({ role }) => role === wanted);
      // A small log may be rebuilt before the request is answered, so the new generation is known by not being this.
      const old = withRole(await generations(), 'live');
      await post(connection, '/v1/projections/reproject', '{}', 202);
      for (const deadline = Date.now() + REBUILD_MS; ; await sleep(50)) {
        const all = await generations();
        if (withRole(all, 'live').name !== old.name) return;
        const building = withRole(all, 'building');
        const isGoingOn = building && !building.last_error && Date.now() < deadline;
        assert.ok(isGoingOn, `No new generation went live: ${JSON.stringify(all)}`);
      }
    },

    async checkListed(connection, sessions) {
      const listed = jsonOf(await get(connection, SESSIONS)).map(({ id, nextSeq }) => `${id} ${nextSeq}`);
      const written = sessions.map(
        ({ id, createdCount, eventCount }) => `${id} ${createdCount + eventCount + 1}`,
      );
      assert.deepEqual(listed.sort(), written.sort());
    },

    /** A list is answered only once the projector has passed every acknowledged write. */
    async settle(connection) {
      for (const deadline = Date.now() + SETTLE_MS; ; await sleep(20)) {
        try {
          return await get(connection, '/v1/sessions?limit=1');
        } catch (error) {
          if (error.status !== 503 || Date.now() > deadline) throw error;
        }
      }
    },
  };
}

export const turnlog = {
  id: 'turnlog',
  store: embedded,
  hasState: true,
  isLive: true,
  takesKeys: true,
  canRebuild: true,
  command: BIN,
  args: (dataDir, { hasWorkerProcess }) => [
    BIN,
    'serve',
    '--data',
    dataDir,
    '--port',
    '0',
    ...(hasWorkerProcess ? ['--no-worker'] : []),
  ],
  workerArgs: (dataDir) => [BIN, 'worker', '--agent', 'fake', '--data', dataDir, '--max-sessions', '1000'],
  openLog: async (dataDir) => (await logLibrary()).SqliteLog.open(join(dataDir, 'log.db')),
  encode: asJson,
  api,
};

export const turnlogOnPostgres = {
  ...turnlog,
  id: 'turnlog-postgres',
  store: postgres,
  openLog: async (_, { url }) => (await logLibrary()).PostgresLog.open(url),
  env: ({ url }) => ({ TURNLOG_LOG_URL: url, TURNLOG_DATABASE_URL: url }),
};
