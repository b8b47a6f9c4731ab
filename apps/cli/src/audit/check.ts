import type { Difference } from '@turnlog/sdk';
import { type ClientFlags, jsonCommand, withClient } from '../client-command.js';
import { count } from '../count.js';
import { safeLine } from '../escape.js';
import { print, printJson } from '../output.js';
import { withProgressBar } from '../progress-bar.js';

function describe({ table, key, kind, field, stored, rebuilt }: Difference): string {
  const row = `${table} ${Object.values(key).join('/')}`;
  if (kind === 'missing') return `${row} is missing.`;
  if (kind === 'extra') return `${row} has no events behind it.`;
  return `${row}: ${field} is ${stored ?? 'absent'}, and the log gives ${rebuilt ?? 'none'}.`;
}

export const checkCommand = jsonCommand('check')
  .description("refold the server's log and compare every read model with it")
  .action((flags: ClientFlags) =>
    withClient(flags, async ({ projections }) => {
      const result = await withProgressBar('Refolding', (onProgress) => projections.check({ onProgress }));
      const { differences, difference_count: found } = result;
      if (found > 0) process.exitCode = 1;
      if (flags.json) return printJson(result);

      for (const difference of differences) await print(`${safeLine(describe(difference))}\n`);
      const scope = `${count(result.row_count)} rows from ${count(result.event_count)} events`;
      const listed = found > differences.length ? ` (the first ${count(differences.length)} are listed)` : '';
      await print(
        found === 0
          ? `The read models match the log: ${scope}.\n`
          : `Differences: ${count(found)}${listed}, in ${scope}. "turnlog reproject" mends them.\n`,
      );
    }),
  );
