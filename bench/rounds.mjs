import { join } from 'node:path';
import { Server } from './server.mjs';
import { summarize } from './statistics.mjs';
import { PEAK_MEMORY } from './targets.mjs';

/** A place in the store for the workload, and what it needs to know about the sessions there. */
async function setUp(workload, system, { events, scaled }) {
  const server = await Server.create(system);
  server.hasWorkerProcess = workload.hasWorkerProcess;
  server.workerArgs = workload.workerArgs ?? system.workerArgs;
  if (!workload.prepare) return { server };
  console.error(`${workload.id}, writing its sessions: ${system.id}`);
  await server.start();
  const fixture = await workload.prepare(server, { events, scaled });
  await server.settle();
  await server.stop();
  await server.storage.settle?.();
  return { server, fixture };
}

async function measure(workload, { server, fixture }, { seconds, scaled, profileDir }) {
  const isProfiled = profileDir && !server.system.isPeer;
  server.nodeFlags = isProfiled ? ['--cpu-prof', `--cpu-prof-dir=${join(profileDir, workload.id)}`] : [];
  server.peakMegabytes = undefined;
  await server.start();
  const figures = await workload.measure(server, { fixture, seconds, scaled });
  await server.stop();
  return {
    ...figures,
    [PEAK_MEMORY]: server.peakMegabytes,
    'peak memory of the worker, MB': server.workerPeakMegabytes,
    'disk, bytes an event': await server.diskBytesPerEvent(),
  };
}

/**
 * Runs the systems in turn, one at a time, in a new process every round. Sessions that a workload
 * prepares are written once; any other round starts with no data. Gives each system's figures.
 */
export async function runRounds(workload, systems, options) {
  const entrants = systems.map((system) => ({ system, setup: undefined, rounds: [] }));
  for (let round = 0; round < options.rounds; round++) {
    // Nobody always runs first, or always after the same system's writes.
    for (const entrant of round % 2 === 0 ? entrants : entrants.toReversed()) {
      entrant.setup ??= await setUp(workload, entrant.system, options);
      console.error(`${workload.id}, round ${round + 1} of ${options.rounds}: ${entrant.system.id}`);
      entrant.rounds.push(await measure(workload, entrant.setup, options));
      if (workload.prepare && round < options.rounds - 1) continue;
      await entrant.setup.server.destroy();
      entrant.setup = undefined;
    }
  }
  return Object.fromEntries(entrants.map(({ system, rounds }) => [system.id, summarize(rounds)]));
}
