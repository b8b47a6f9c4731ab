import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { median, quantile, timed } from '../statistics.mjs';
import { appendFor } from './appends.mjs';
import { eventCountOf, writeLongHistory } from './long-history.mjs';
import { PASSWORD } from './team.mjs';
import { Writer, writeSessions } from './writer.mjs';

const HISTORY_EVENTS = 100_000;
const REPLAYED_EVENTS = 100_000;

const JOBS = [
  { job: 'export', name: 'an export' },
  { job: 'rebuild', name: 'a rebuild' },
  { job: 'check', name: 'an audit check' },
  { job: 'replay', name: 'a replay' },
  { job: 'login', name: 'logins', clients: 4, unit: 'logins' },
];

const ratioOf = (name) => `beside ${name}, p99 against quiet`;
const latencyOf = (name, latencies) => ({
  [`${name}, median ms`]: median(latencies),
  [`${name}, p99 ms`]: quantile(latencies, 0.99),
});

async function prepare(server, { scaled }) {
  const { team, sessions } = await writeLongHistory(server, { events: scaled(HISTORY_EVENTS) });
  const [longSession] = await writeSessions(server, { count: 1, length: scaled(REPLAYED_EVENTS), size: 100 });
  return {
    longSession,
    leastEvents: eventCountOf([...sessions, longSession]),
    logins: team.others.map(({ email }) => ({ email, password: PASSWORD })),
  };
}

/** Appends for as long as the job repeats, which is at least once. */
async function appendBeside(client, order, writer) {
  const latencies = [];
  let isRunning = true;
  const rate = once(client, 'message').finally(() => (isRunning = false));
  client.postMessage(order);
  const append = async () => {
    do latencies.push((await timed(() => writer.append())).ms);
    while (isRunning);
  };
  const [[jobRate]] = await Promise.all([rate, append()]);
  return { latencies, jobRate };
}

async function measure(server, { fixture, seconds }) {
  const workerData = { url: server.url, dataDir: server.dataDir, ...fixture };
  const client = new Worker(new URL('../job-client.mjs', import.meta.url), { workerData });
  await once(client, 'message');
  const [session] = await server.createSessions(1);
  const writer = new Writer(server, session, 1);
  await appendFor(seconds / 2, [writer]);

  const quiet = await appendFor(seconds, [writer]);
  const figures = latencyOf('quiet', quiet);
  for (const { job, name, clients = 1, unit = 'events' } of JOBS) {
    await server.settle();
    const { latencies, jobRate } = await appendBeside(client, { job, clients, seconds }, writer);
    Object.assign(figures, latencyOf(`beside ${name}`, latencies), {
      // One connection sends nothing while it waits, so a single long stall hardly moves its p99.
      [`beside ${name}, longest ms`]: quantile(latencies, 1),
      [ratioOf(name)]: quantile(latencies, 0.99) / quantile(quiet, 0.99),
      [`${name}, ${unit}/s`]: jobRate,
    });
  }
  await client.terminate();
  await writer.check();
  return figures;
}

const targets = JOBS.map(({ name }) => ({ figure: ratioOf(name), under: 3 }));

export const besideJobs = {
  id: 'W11',
  title: 'appends on one connection, quiet and beside each long job, in a log of 200,000 events',
  runsOn: ({ openLog }) => openLog !== undefined,
  prepare,
  measure,
  targets: { sqlite: targets, postgres: targets },
};
