import { median, quantile } from '../statistics.mjs';
import { appendFor } from './appends.mjs';
import { Audience, MAX_READERS } from './fan-out.mjs';
import { Writer } from './writer.mjs';

const SESSIONS = 500;
const READERS_A_SESSION = 10;
const MAX_SESSIONS = MAX_READERS / READERS_A_SESSION;

const MEDIAN = 'an append beside them, median ms';
const RATIO = 'an append beside them, p99 against quiet';

async function measure(server, { seconds, scaled }) {
  const [written, ...watched] = await server.createSessions(1 + Math.min(scaled(SESSIONS), MAX_SESSIONS));
  const writer = new Writer(server, written, 1);
  await appendFor(seconds / 2, [writer]);
  const quiet = await appendFor(seconds, [writer]);

  const before = server.residentMegabytes;
  const audiences = [];
  for (const session of watched) audiences.push(await Audience.of(server, session, READERS_A_SESSION));
  const after = server.residentMegabytes;
  const beside = await appendFor(seconds, [writer]);

  await writer.check();
  // Every reader was still listening.
  for (const [index, audience] of audiences.entries()) {
    const waker = new Writer(server, watched[index], 1, server.connection);
    await audience.reach(waker);
    audience.check(waker);
  }
  return {
    readers: watched.length * READERS_A_SESSION,
    'a quiet append, median ms': median(quiet),
    'a quiet append, p99 ms': quantile(quiet, 0.99),
    [MEDIAN]: median(beside),
    'an append beside them, p99 ms': quantile(beside, 0.99),
    [RATIO]: quantile(beside, 0.99) / quantile(quiet, 0.99),
    'memory with the readers, MB': after,
    'memory a reader, KB': after && ((after - before) * 1000) / (watched.length * READERS_A_SESSION),
  };
}

const targets = [
  { figure: RATIO, under: 3 },
  { figure: MEDIAN, peerFigure: MEDIAN, under: 1 },
];

export const idleReaders = {
  id: 'W13r',
  title: 'appends beside 5,000 idle SSE readers of 500 sessions',
  runsOn: ({ isLive }) => isLive === true,
  measure,
  targets: { sqlite: targets, postgres: targets },
};
