import { checkEvents } from '../events.mjs';
import { timed } from '../statistics.mjs';
import { checkLongHistory, eventCountOf, writeLongHistory } from './long-history.mjs';
import { writeSessions } from './writer.mjs';

const RATE = 'events/s';
/** Emmett stores a checkpoint after each event, so the whole log would take it minutes a round. */
const PEER_MAX_EVENTS = 30_000;
const SESSION = { length: 100, size: 20 };
const SESSIONS_AT_ONCE = 50;

async function prepare(server, { events }) {
  const { isPeer } = server.system;
  const sessions = [];
  while (eventCountOf(sessions) < (isPeer ? Math.min(events, PEER_MAX_EVENTS) : events)) {
    // One at a time: Emmett reads in the order of transactions, and skips an event whose position it has passed.
    sessions.push(...(await writeSessions(server, { ...SESSION, count: isPeer ? 1 : SESSIONS_AT_ONCE })));
  }
  return { sessions };
}

async function checkPlain({ api, connection }, { sessions }) {
  if (api.checkListed) return api.checkListed(connection, sessions);
  // The peer's replay also holds its projection to the stream.
  const { fetch, decode } = api.replay.streamed;
  for (const session of sessions) checkEvents(session, decode(await fetch(connection, session), session));
}

const measureThen =
  (check) =>
  async (server, { fixture }) => {
    const { ms } = await timed(() => server.api.rebuild(server.connection));
    await check(server, fixture);
    const events = eventCountOf(fixture.sessions);
    return { [RATE]: (events * 1000) / ms, events, sessions: fixture.sessions.length, seconds: ms / 1000 };
  };

const targets = [{ figure: RATE, peerFigure: RATE, atLeast: 30 }];

export const rebuild = {
  id: 'W6',
  title: `rebuild the read models of sessions of ${SESSION.length} appended events; Emmett runs on PostgreSQL, and on at most ${PEER_MAX_EVENTS.toLocaleString('en-US')} events`,
  runsOn: ({ canRebuild }) => canRebuild === true,
  takesPeersOfOtherStores: true,
  prepare,
  measure: measureThen(checkPlain),
  targets: { sqlite: targets, postgres: targets },
};

export const rebuildOfTurns = {
  id: 'W6t',
  title: 'rebuild the read models of whole turns, with tool calls, approvals and usage',
  runsOn: ({ canRebuild, isPeer }) => canRebuild === true && !isPeer,
  prepare: writeLongHistory,
  measure: measureThen(checkLongHistory),
  targets: { sqlite: [], postgres: [] },
};
