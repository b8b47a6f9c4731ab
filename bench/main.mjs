import { cpus } from 'node:os';
import { parseOptions, USAGE } from './options.mjs';
import { printReport } from './report.mjs';
import { runRounds } from './rounds.mjs';
import { judge } from './targets.mjs';

function optionsOrExit() {
  try {
    return parseOptions(process.argv.slice(2));
  } catch (error) {
    console.error(`${error.message}\n\n${USAGE}`);
    process.exit(2);
  }
}

const options = optionsOrExit();
if (options.help) {
  console.log(USAGE);
  process.exit(0);
}

// Exiting is what stops the servers and the database, and removes their folders.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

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
    const { id, title } = workload;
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
    results.push({ id, title, store: await store.describe(), figures, targets });
  }
}

const { rounds, seconds, profileDir } = options;
const machine = { cpu: cpus()[0].model, cores: cpus().length, node: process.version };
const report = { machine, rounds, seconds, isProfiled: profileDir !== undefined, results, skipped };
if (options.json) console.log(JSON.stringify(report, null, 2));
else printReport(report);
