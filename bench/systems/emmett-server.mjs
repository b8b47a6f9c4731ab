// Emmett behind Fastify, set up to be as fast as it can: an append reads no state and expects no version, and
// its one inline projection is one statement for a whole batch.
import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { getPostgreSQLEventStore, rebuildPostgreSQLProjections } from '@event-driven-io/emmett-postgresql';
import Fastify from 'fastify';
import pg from 'pg';

// Neither more connections nor larger pages make it faster.
const CONNECTIONS = 10;
const PAGE_EVENTS = 5000n;
// By default a rebuild reads 100 events at a time, and sleeps between the reads. Reads of 10,000 are slower.
const PULLING = { batchSize: 1000, pullingFrequencyInMs: 0 };

const url = process.env.DATABASE_URL;
const pool = new pg.Pool({ connectionString: url, max: CONNECTIONS });

await pool.query(`
  CREATE TABLE IF NOT EXISTS sessions (
    id text PRIMARY KEY, status text NOT NULL, next_seq bigint NOT NULL, updated_at timestamptz NOT NULL
  )`);

// With a name, it would also take a lock in every append.
const sessionRow = {
  canHandle: ['session.created', 'assistant'],
  async handle(events, { connection }) {
    const { streamName, streamPosition } = events.at(-1).metadata;
    await connection.client.query({
      name: 'session_row',
      text: `INSERT INTO sessions VALUES ($1, 'created', $2, now())
             ON CONFLICT (id) DO UPDATE SET next_seq = $2, updated_at = now()`,
      values: [streamName, streamPosition + 1n],
    });
  },
};

const store = getPostgreSQLEventStore(url, {
  connectionOptions: { pool },
  projections: [{ type: 'inline', projection: sessionRow }],
  schema: { autoMigration: 'None' },
});
await store.schema.migrate();

/** The session's row, which shows that the projection ran, and then its events. */
async function* replay(id) {
  const { rows } = await pool.query('SELECT next_seq::integer FROM sessions WHERE id = $1', [id]);
  yield `${JSON.stringify(rows[0])}\n`;
  const readPage = (from) => store.readStream(id, { from, to: from + PAGE_EVENTS - 1n });
  for (let from = 1n, page = readPage(from); page;) {
    const { events } = await page;
    // The database reads the next page while this one is encoded.
    page = events.length < PAGE_EVENTS ? undefined : readPage((from += PAGE_EVENTS));
    let text = '';
    for (const { type, data, metadata } of events) {
      const seq = Number(metadata.streamPosition);
      text += `${JSON.stringify({ id: metadata.messageId, seq, type, actor: data.actor, payload: data.payload })}\n`;
    }
    yield text;
  }
}

async function rebuild() {
  const consumer = rebuildPostgreSQLProjections({
    connectionString: url,
    // Under an id that has run before, it would empty the table and go on from that run's checkpoint.
    processorId: randomUUID(),
    projection: {
      ...sessionRow,
      name: 'sessions',
      truncate: ({ connection }) => connection.client.query('TRUNCATE sessions'),
    },
    pulling: PULLING,
  });
  await consumer.start().finally(() => consumer.close());
}

const lastAppends = new Map();

/** Of two appends to one stream at once, Emmett fails one. Queueing them is faster than trying again. */
function appendInTurn(id, events) {
  const append = () => store.appendToStream(id, events);
  const appended = lastAppends.get(id)?.then(append, append) ?? append();
  lastAppends.set(id, appended);
  return appended;
}

const app = Fastify();
app.post('/rebuilds', async (_, reply) => {
  await rebuild();
  return reply.code(201).send({});
});
app.post('/sessions', async (_, reply) => {
  const id = `session-${randomUUID()}`;
  await store.appendToStream(id, [{ type: 'session.created', data: {} }]);
  return reply.code(201).send({ id });
});
app.post('/sessions/:id/events', async ({ params, body }, reply) => {
  const events = body.map(({ type, actor, payload }) => ({ type, data: { actor, payload } }));
  const { nextExpectedStreamVersion } = await appendInTurn(params.id, events);
  return reply.code(201).send({ lastSeq: Number(nextExpectedStreamVersion) });
});
app.get('/sessions/:id/events', ({ params }, reply) =>
  reply.type('application/x-ndjson').send(Readable.from(replay(params.id))),
);
console.log(`listening on ${await app.listen({ host: '127.0.0.1', port: 0 })}`);

process.once('SIGTERM', async () => {
  await app.close();
  await pool.end();
  process.exit(0);
});
