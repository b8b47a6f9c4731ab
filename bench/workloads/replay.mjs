import { checkEvents } from '../events.mjs';
import { median, timed } from '../statistics.mjs';
import { writeSessions } from './writer.mjs';

const TIMED_PASSES = 3;

const rateOf = (way) => `${way}, events/s`;

/** Reads every session from its start, one after another, and gives the events a second. */
async function replayAll({ connection }, sessions, { fetch, decode }) {
  const fetched = [];
  const { ms } = await timed(async () => {
    for (const session of sessions) fetched.push(await fetch(connection, session));
  });
  sessions.forEach((session, index) => checkEvents(session, decode(fetched[index], session)));
  return (sessions.reduce((sum, { eventCount }) => sum + eventCount, 0) * 1000) / ms;
}

async function measure(server, { fixture: sessions }) {
  const figures = {};
  for (const [name, way] of Object.entries(server.api.replay)) {
    // One pass warms up.
    for (const session of sessions) await way.fetch(server.connection, session);
    const rates = [];
    while (rates.length < TIMED_PASSES) rates.push(await replayAll(server, sessions, way));
    figures[rateOf(name)] = median(rates);
  }
  return figures;
}

const rateOfPeer = (atLeast) =>
  ['streamed', 'paged'].map((way) => ({
    figure: rateOf(way),
    peerFigure: rateOf('streamed'),
    atLeast,
  }));
const targets = { sqlite: rateOfPeer(2.5), postgres: rateOfPeer(3) };

export const replayOfBatches = {
  id: 'W4',
  title: 'replay a session of 100,000 events, written in batches of 100',
  prepare: (server, { scaled }) => writeSessions(server, { count: 1, length: scaled(100_000), size: 100 }),
  measure,
  targets,
};

// One session takes a sync for each single append, so 100,000 of them would take minutes to write.
export const replayOfSingles = {
  id: 'W4s',
  title: 'replay 10 sessions of 2,000 events, written side by side in single appends',
  prepare: (server, { scaled }) => writeSessions(server, { count: 10, length: scaled(2000), size: 1 }),
  measure,
  targets,
};
