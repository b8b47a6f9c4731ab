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

// Exiting is what stops the servers and removes their folders.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

const results = [];
for (const workload of options.workloads) {
  const systems = options.systems.filter((system) => workload.runsOn?.(system) ?? true);
  if (systems.length === 0) {
    console.error(`${workload.id} is skipped: it runs on none of these systems.`);
    continue;
  }
  const figures = await runRounds(workload, systems, options);
  results.push({
    id: workload.id,
    title: workload.title,
    figures,
    targets: judge(workload, systems, figures),
  });
}

const { rounds, seconds, profileDir } = options;
const machine = { cpu: cpus()[0].model, cores: cpus().length, node: process.version };
const report = { machine, rounds, seconds, isProfiled: profileDir !== undefined, results };
if (options.json) console.log(JSON.stringify(report, null, 2));
else printReport(report);
