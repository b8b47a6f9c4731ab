import { readFileSync } from 'node:fs';

/** What the report says once, about all of its results. */
const CONDITIONS = ['machine', 'rounds', 'seconds', 'scale', 'isProfiled'];

function readOne(file) {
  try {
    // Unless it is silent, `npm run` prints the script before the script's output.
    const report = JSON.parse(readFileSync(file, 'utf8').replace(/^(>.*\n|\n)*/, ''));
    if (!Array.isArray(report.results)) throw new Error('it has no results');
    return { scale: 1, ...report };
  } catch (error) {
    throw new Error(`${file} is not what --json prints: ${error.message}`, { cause: error });
  }
}

/** One report from several runs. Of a workload that ran twice on a store, the later file's result counts. */
export function readSaved(files) {
  const reports = files.map(readOne);
  for (const name of CONDITIONS) {
    const other = reports.findIndex(
      (each) => JSON.stringify(each[name]) !== JSON.stringify(reports[0][name]),
    );
    if (other >= 0) throw new Error(`${files[0]} and ${files[other]} differ in "${name}".`);
  }
  const results = new Map(
    reports.flatMap((each) => each.results).map((each) => [`${each.id} ${each.store}`, each]),
  );
  return {
    ...reports[0],
    results: [...results.values()],
    skipped: [...new Set(reports.flatMap(({ skipped }) => skipped))],
  };
}
