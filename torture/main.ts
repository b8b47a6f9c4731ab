import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findingsIn } from './checks/index.js';
import { parseOptions } from './options.js';
import { printReport } from './report.js';
import { torture } from './torture.js';

export async function main() {
  const options = parseOptions();
  // Exiting is what ends the servers, the workers and the database.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

  if (options.keep) await mkdir(options.keep, { recursive: true });
  const folder = await mkdtemp(join(options.keep ?? tmpdir(), 'turnlog-torture-'));
  console.log(`Seed ${options.seed}: ${options.faults} faults on ${options.store}, in ${folder}`);

  const record = await torture(options, folder);
  const findings = findingsIn(record);
  printReport(record, findings);

  if (options.keep || findings.length > 0) {
    await writeFile(join(folder, 'record.json'), JSON.stringify(record));
    console.log(`The record, the export and every process's output are in ${folder}`);
  } else await rm(folder, { recursive: true, force: true, maxRetries: 5 });
  process.exit(findings.length > 0 ? 1 : 0);
}
