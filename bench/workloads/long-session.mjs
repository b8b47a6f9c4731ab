import { median, quantile, timed } from '../statistics.mjs';
import { Writer, writeSessions } from './writer.mjs';

/** A session is cold once in a process, so cold samples take many sessions and several starts. */
const PAIRS = 12;
const STARTS = 4;
const WARM_UP_SESSIONS = 100;
/** Few, so that the short sessions stay short. */
const WARM_PASSES = 4;

/** Each gives its milliseconds. */
const operations = {
  async command(server, session) {
    const writer = new Writer(server, session, 1, server.connection);
    const { ms } = await timed(() => writer.append());
    writer.checkAnswers();
    return ms;
  },
  async read({ api, connection }, session) {
    const { result, ms } = await timed(() => api.readState(connection, session));
    api.checkState(result, session);
    return ms;
  },
};
const OPERATIONS = Object.keys(operations);
const CASES = ['warm', 'cold'].flatMap((heat) => OPERATIONS.map((operation) => `${heat} ${operation}`));

const ratioOf = (name) => `${name}, long against short`;

async function prepare(server, { scaled }) {
  const write = (count, length) => writeSessions(server, { count, length, size: 100 });
  // Fewer of longer sessions, to spare the disk.
  const count = scaled(1) > 3 ? PAIRS / 3 : PAIRS;
  const [long, short] = [await write(count, scaled(100_000)), await write(count, 100)];
  return {
    pairs: long.map((session, index) => ({ long: session, short: short[index] })),
    others: await write(WARM_UP_SESSIONS, 100),
  };
}

/** Runs the code of every case, cold loads included, on sessions that are not measured. */
async function warmUp(server, sessions) {
  for (let pass = 0; pass < 4; pass++) {
    for (const [index, session] of sessions.entries())
      await operations[OPERATIONS[(index + pass) % 2]](server, session);
  }
}

async function measure(server, { fixture: { pairs, others } }) {
  const samples = Object.fromEntries(CASES.map((name) => [name, { long: [], short: [] }]));
  // The operation and the length that goes first take turns, so that drift falls on all alike.
  const samplePairs = async (heat, turn) => {
    for (const [index, pair] of pairs.entries()) {
      const operation = OPERATIONS[(index + turn) % 2];
      for (const length of (index + turn) % 4 < 2 ? ['long', 'short'] : ['short', 'long']) {
        samples[`${heat} ${operation}`][length].push(await operations[operation](server, pair[length]));
      }
    }
  };

  for (let start = 0; start < STARTS; start++) {
    if (start > 0) {
      await server.stop();
      await server.start();
    }
    await warmUp(server, others);
    await samplePairs('cold', start);
    // A cold read need not leave a session ready for a command.
    for (const pair of pairs)
      for (const session of Object.values(pair)) await operations.command(server, session);
    for (let pass = 0; pass < WARM_PASSES; pass++) await samplePairs('warm', pass);
  }

  return Object.fromEntries(
    Object.entries(samples).flatMap(([name, { long, short }]) => [
      [`${name} when short, median ms`, median(short)],
      [`${name} when long, median ms`, median(long)],
      [`${name} when long, p99 ms`, quantile(long, 0.99)],
      [ratioOf(name), median(long) / median(short)],
    ]),
  );
}

const targets = CASES.map((name) => ({ figure: ratioOf(name), under: 1.5 }));

export const longSession = {
  id: 'W7',
  title: 'an append and a read of the state, at 100,000 events against 100',
  runsOn: ({ hasState }) => hasState === true,
  prepare,
  measure,
  targets: { sqlite: targets, postgres: targets },
};
