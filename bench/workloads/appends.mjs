import { median, quantile, repeatFor, timed } from '../statistics.mjs';
import { Writer } from './writer.mjs';

const RATE = 'events/s';
const MEDIAN = 'median, ms';

export const rateOfPeer = (atLeast) => ({ figure: RATE, peerFigure: RATE, atLeast });
const latencyOfPeer = (under) => ({ figure: MEDIAN, peerFigure: MEDIAN, under });

export const appendFor = (seconds, writers) => repeatFor(seconds, writers, (writer) => writer.append());

export const figuresOf = (latencies, ms, size = 1) => ({
  [RATE]: (latencies.length * size * 1000) / ms,
  [MEDIAN]: median(latencies),
  'p99, ms': quantile(latencies, 0.99),
});

export async function timeWriters(server, writers, seconds) {
  await appendFor(seconds / 2, writers);
  await server.settle();

  const { result: latencies, ms } = await timed(() => appendFor(seconds, writers));
  // A rate is only as good as the projections that keep up with it.
  const backlog = server.api.settle && (await timed(() => server.settle()));
  return { ...figuresOf(latencies, ms, writers[0].size), 'projections current after, ms': backlog?.ms };
}

/** Each connection writes to a session of its own. */
export const measureAppends =
  ({ connections, size, shape, Kind = Writer }) =>
  async (server, { seconds }) => {
    const sessions = await server.createSessions(connections);
    const writers = sessions.map((session) => new Kind(server, Object.assign(session, { shape }), size));
    const figures = await timeWriters(server, writers, seconds);
    for (const writer of writers) await writer.check();
    return figures;
  };

export const singleAppends = {
  id: 'W1',
  title: 'single appends, 64 connections, 64 sessions',
  measure: measureAppends({ connections: 64, size: 1 }),
  targets: { sqlite: [rateOfPeer(3)], postgres: [rateOfPeer(3)] },
};

export const oneConnection = {
  id: 'W2',
  title: 'single appends, one connection',
  measure: measureAppends({ connections: 1, size: 1 }),
  targets: { sqlite: [latencyOfPeer(1)], postgres: [latencyOfPeer(1 / 3)] },
};

export const batches = {
  id: 'W3',
  title: 'batches of 100, 8 connections, 8 sessions',
  measure: measureAppends({ connections: 8, size: 100 }),
  targets: { sqlite: [rateOfPeer(1)], postgres: [rateOfPeer(3)] },
};
