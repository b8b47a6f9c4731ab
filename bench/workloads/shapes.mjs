// Appends that are unlike those of W1.
import assert from 'node:assert/strict';
import { checkEvents, SHAPES } from '../events.mjs';
import { timed } from '../statistics.mjs';
import { figuresOf, measureAppends, rateOfPeer, timeWriters } from './appends.mjs';
import { Writer } from './writer.mjs';

const CONNECTIONS = 64;
const COLD_SESSIONS = 10_000;
const HEARTBEAT_MS = 5000;

class KeyedWriter extends Writer {
  send(before, isRepeat) {
    return this.api.appendOnce(
      this.connection,
      this.session,
      this.bodyAfter(before),
      before / this.size,
      isRepeat,
    );
  }

  /** Sent again, the last append gets the same answer and stores nothing. */
  async check() {
    const { before } = this.answers.at(-1);
    this.answers.push({ before, answer: await this.send(before, true) });
    await super.check();
  }
}

/** Writes the output of a running turn, as a worker does. */
class LeaseWriter extends Writer {
  static encode = (events) => JSON.stringify(events.map(({ type, payload }) => ({ type, payload })));

  constructor(server, session, turnPath) {
    super(server, session, 1, server.connect(), LeaseWriter.encode);
    this.turnPath = turnPath;
  }

  send(before) {
    const path = `${this.turnPath}/events?batch=${before + 1}`;
    return this.connection.send(
      { method: 'POST', path, headers: this.api.headers, body: this.bodyAfter(before) },
      204,
    );
  }

  async check() {
    checkEvents(this.session, await this.storedEvents());
  }
}

async function measureWorkerPath(server, { seconds }) {
  const call = (...request) => server.api.call(server.connection, ...request);
  // The built-in worker leaves this profile alone. Its name is the actor of what is written under it.
  await call('PUT', '/v1/profiles/bench', 200, {});
  const writers = [];
  const leases = [];
  while (writers.length < CONNECTIONS) {
    await call('POST', '/v1/sessions', 201, { message: 'Go on.', profile_id: 'bench' });
    const claim = { worker_id: 'bench', profiles: ['bench'], max: 1, wait: 10 };
    const [{ session_id, epoch }] = (await call('POST', '/v1/worker/claims', 200, claim)).items;
    const turnPath = `/v1/worker/sessions/${session_id}/leases/${epoch}/turns/1`;
    await call('POST', `${turnPath}/start`, 200, {});
    const { next_seq } = await call('GET', `/v1/sessions/${session_id}`, 200);
    leases.push({ session_id, epoch });
    writers.push(
      new LeaseWriter(server, { id: session_id, createdCount: next_seq - 1, eventCount: 0 }, turnPath),
    );
  }
  const heartbeats = setInterval(() => call('POST', '/v1/worker/heartbeats', 200, { leases }), HEARTBEAT_MS);
  const figures = await timeWriters(server, writers, seconds).finally(() => clearInterval(heartbeats));
  for (const writer of writers) await writer.check();
  return figures;
}

/** Writers overtake each other, so this checks that each event is there once, and where its answer said. */
async function measureHotSession(server, { seconds }) {
  const [session] = await server.createSessions(1);
  const writers = Array.from({ length: CONNECTIONS }, () => new Writer(server, session, 1));
  const figures = await timeWriters(server, writers, seconds);

  const stored = await writers[0].storedEvents();
  const { cycle } = SHAPES.usual;
  const inSentOrder = [];
  for (const event of stored) {
    let index = event.payload.n;
    while (inSentOrder[index]) index += cycle;
    inSentOrder[index] = event;
  }
  assert.equal(inSentOrder.length, stored.length);
  checkEvents(session, inSentOrder);
  for (const { before, answer } of server.api.countAfter ? writers.flatMap(({ answers }) => answers) : [])
    assert.equal(stored[server.api.countAfter(answer, session, 1) - 1].payload.n, before % cycle);
  return figures;
}

/** Deals the sessions out to the connections, and acts once on each. Gives the latencies. */
async function onceEach(lanes, action) {
  const latencies = [];
  await Promise.all(
    lanes.map(async (writers) => {
      for (const writer of writers) latencies.push((await timed(() => action(writer))).ms);
    }),
  );
  return latencies;
}

function lanesOf(server, sessions) {
  return Array.from({ length: CONNECTIONS }, (_, lane) => {
    const connection = server.connect();
    return sessions
      .filter((_session, n) => n % CONNECTIONS === lane)
      .map((session) => new Writer(server, session, 1, connection));
  });
}

async function prepareColdSessions(server, { scaled }) {
  const warm = await server.createSessions(CONNECTIONS);
  const cold = await server.createSessions(
    Math.min(scaled(COLD_SESSIONS), server.system.maxSessions ?? Infinity),
  );
  await onceEach(lanesOf(server, [...warm, ...cold]), (writer) => writer.append());
  return { warm, cold };
}

async function measureColdSessions(server, { fixture: { warm, cold }, seconds }) {
  await timeWriters(server, lanesOf(server, warm).flat(), seconds / 3);
  const lanes = lanesOf(server, cold);
  const { result: latencies, ms } = await timed(() => onceEach(lanes, (writer) => writer.append()));
  await onceEach(lanes, (writer) => writer.check());
  return { ...figuresOf(latencies, ms), sessions: cold.length };
}

const targets = { sqlite: [rateOfPeer(1)], postgres: [rateOfPeer(1)] };
const singles = (options) => measureAppends({ connections: CONNECTIONS, size: 1, ...options });

export const shapes = [
  { id: 'W13t', title: 'payloads of 100 bytes, 64 connections', measure: singles({ shape: SHAPES.tiny }) },
  {
    id: 'W13l',
    title: 'payloads of 100 KB, 8 connections',
    measure: singles({ shape: SHAPES.huge, connections: 8 }),
  },
  { id: 'W13u', title: 'non-ASCII text, 64 connections', measure: singles({ shape: SHAPES.nonAscii }) },
  {
    id: 'W13m',
    title: 'batches of 100 events of mixed types, 8 connections',
    measure: measureAppends({ connections: 8, size: 100, shape: SHAPES.mixed }),
  },
  { id: 'W13h', title: 'one hot session, 64 connections', measure: measureHotSession },
  {
    id: 'W13c',
    title: 'an append to each of 10,000 cold sessions, 64 connections',
    prepare: prepareColdSessions,
    measure: measureColdSessions,
  },
  {
    id: 'W13k',
    title: 'appends with idempotency keys, 64 connections',
    runsOn: ({ takesKeys }) => takesKeys === true,
    measure: singles({ Kind: KeyedWriter }),
  },
  {
    id: 'W13w',
    title: "a worker's appends under a lease, 64 running turns",
    runsOn: ({ workerArgs }) => workerArgs !== undefined,
    measure: measureWorkerPath,
  },
].map((workload) => ({ ...workload, targets }));
