import { setTimeout as sleep } from 'node:timers/promises';
import { median, quantile, repeatFor, timed } from '../statistics.mjs';
import { Conversation } from './conversation.mjs';

const WARM_UPS = 50;
const SAMPLES = 100;
/** Lets the worker go back to waiting. */
const REST_MS = 10;
const SESSIONS = 200;

const KINDS = { held: 'a held session', fresh: 'a new session' };
const medianOf = (kind) => `${kind}, median ms`;

const withWorker = { runsOn: ({ workerArgs }) => workerArgs !== undefined, hasWorkerProcess: true };

/** For a new session, the time includes creating it and opening its stream. */
async function measureFirstEvent(server) {
  const held = new Conversation(server);
  const samples = { held: [], fresh: [] };
  for (let count = 0; count < WARM_UPS + SAMPLES; count++) {
    const fresh = new Conversation(server);
    for (const [kind, conversation] of Object.entries({ held, fresh })) {
      await sleep(REST_MS);
      const ms = await conversation.turn();
      if (count >= WARM_UPS) samples[kind].push(ms);
    }
    fresh.check();
    await fresh.reader.close();
  }
  held.check();
  held.checkHeld();
  return Object.fromEntries(
    Object.entries(KINDS).flatMap(([kind, name]) => [
      [medianOf(name), median(samples[kind])],
      [`${name}, p99 ms`, quantile(samples[kind], 0.99)],
    ]),
  );
}

const firstEventTargets = Object.values(KINDS).map((name) => ({ figure: medianOf(name), under: 20 }));

export const firstEvent = {
  id: 'W8',
  title: "from a message to the agent's first event at the client, with an idle worker process",
  ...withWorker,
  measure: measureFirstEvent,
  targets: { sqlite: firstEventTargets, postgres: firstEventTargets },
};

async function measureTurns(server, { seconds }) {
  const conversations = Array.from({ length: SESSIONS }, () => new Conversation(server));
  const talkFor = (length) => repeatFor(length, conversations, (conversation) => conversation.turn());
  const eventCount = () => conversations.reduce((sum, { events }) => sum + events.length, 0);
  await Promise.all(conversations.map((conversation) => conversation.turn()));
  await talkFor(seconds / 2);
  await server.settle();

  const eventsBefore = eventCount();
  const { result: latencies, ms } = await timed(() => talkFor(seconds));
  const backlog = await timed(() => server.settle());
  for (const conversation of conversations) conversation.check();
  return {
    'turns/s': (latencies.length * 1000) / ms,
    'events a turn': (eventCount() - eventsBefore) / latencies.length,
    'a turn, median ms': median(latencies),
    'a turn, p99 ms': quantile(latencies, 0.99),
    'projections current after, ms': backlog.ms,
  };
}

export const wholeTurns = {
  id: 'W8t',
  title: 'whole turns through one worker process, 200 sessions at once, each with an SSE reader',
  ...withWorker,
  measure: measureTurns,
  targets: { sqlite: [], postgres: [] },
};
