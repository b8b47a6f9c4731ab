import { cpus } from 'node:os';
import { runRounds } from './rounds.mjs';
import { judge } from './targets.mjs';

/** Runs each workload on each store, and gives the report. */
export async function runWorkloads(options) {
  const results = [];
  const skipped = [];
  for (const store of options.stores) {
    const onStore = options.systems.filter((system) => system.store === store);
    if (onStore.length === 0) continue;
    if (store.missing) {
      skipped.push(`Skipped ${onStore.map(({ id }) => id).join(' and ')}: ${store.missing}.`);
      continue;
    }
    for (const workload of options.workloads) {
      const { id, title, comparesSizes } = workload;
      if (workload.missing) {
        skipped.push(`Skipped ${id} on ${store.id}: ${workload.missing}.`);
        continue;
      }
      const runs = (system) => workload.runsOn?.(system) ?? true;
      if (!onStore.some(runs)) {
        skipped.push(`Skipped ${id} on ${store.id}: it runs on none of these systems.`);
        continue;
      }
      const isGuest = (system) => workload.takesPeersOfOtherStores && system.isPeer && !system.store.missing;
      const systems = options.systems.filter(
        (system) => (system.store === store || isGuest(system)) && runs(system),
      );
      const figures = await runRounds(workload, systems, options);
      const targets = judge(workload.targets[store.id], systems, figures);
      results.push({ id, title, comparesSizes, store: await store.describe(), figures, targets });
    }
  }

  const { rounds, seconds, scale, profileDir } = options;
  const machine = { cpu: cpus()[0].model, cores: cpus().length, node: process.version };
  return { machine, rounds, seconds, scale, isProfiled: profileDir !== undefined, results, skipped };
}
