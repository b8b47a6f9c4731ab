import { writeFileSync } from 'node:fs';
import { chartOf } from './chart.mjs';
import { parseOptions, USAGE } from './options.mjs';
import { printReport } from './report.mjs';
import { runWorkloads } from './run-workloads.mjs';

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

const report = options.saved ?? (await runWorkloads(options));
if (options.json) console.log(JSON.stringify(report, null, 2));
else printReport(report);

if (options.chartFile) {
  const chart = chartOf(report);
  if (chart) writeFileSync(options.chartFile, chart);
  else {
    console.error('No chart was written: no workload ran beside a peer.');
    process.exitCode = 1;
  }
}
