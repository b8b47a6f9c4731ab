import { checkEvents } from '../events.mjs';
import { timed } from '../statistics.mjs';
import { checkLongHistory, eventCountOf, writeLongHistory } from './long-history.mjs';
import { writeSessions } from './writer.mjs';

const RATE = 'events/s';
/** Emmett stores a checkpoint after each event, so the whole log would take it minutes a round. */
const PEER = { maxEvents: 30_000, length: 100, size: 20 };

async function prepare(server, { events }) {
  if (!server.system.isPeer) return writeLongHistory(server, { events });
  const sessions = [];
  // One at a time: Emmett reads in the order of transactions, and skips an event whose position it has passed.
  while (eventCountOf(sessions) < Math.min(events, PEER.maxEvents))
    sessions.push(...(await writeSessions(server, { ...PEER, count: 1 })));
  return { sessions };
}

async function checkPeer({ api, connection }, { sessions }) {
  const { fetch, decode } = api.replay.streamed;
  for (const session of sessions) checkEvents(session, decode(await fetch(connection, session), session));
}

async function measure(server, { fixture }) {
  const { ms } = await timed(() => server.api.rebuild(server.connection));
  await (server.system.isPeer ? checkPeer : checkLongHistory)(server, fixture);
  const events = eventCountOf(fixture.sessions);
  return { [RATE]: (events * 1000) / ms, events, sessions: fixture.sessions.length, seconds: ms / 1000 };
}

const targets = [{ figure: RATE, peerFigure: RATE, atLeast: 30 }];

export const rebuild = {
  id: 'W6',
  title: `rebuild the read models; Emmett runs on PostgreSQL, and on at most ${PEER.maxEvents.toLocaleString('en-US')} events`,
  runsOn: ({ canRebuild }) => canRebuild === true,
  takesPeersOfOtherStores: true,
  prepare,
  measure,
  targets: { sqlite: targets, postgres: targets },
};
