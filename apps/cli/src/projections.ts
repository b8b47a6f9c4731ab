import { setTimeout as sleep } from 'node:timers/promises';
import type { Generation, ProjectionStatus, Turnlog } from '@turnlog/sdk';
import { Option } from 'commander';
import { type ClientFlags, jsonCommand, withClient } from './client-command.js';
import { count } from './count.js';
import { printJson, tell } from './output.js';
import { withProgressBar } from './progress-bar.js';
import { type Columns, printRows } from './table.js';

const POLL_MS = 200;
/** The server goes on trying after this, but nobody should have to watch it. */
const FAILING_PATIENCE_MS = 30_000;

const COLUMNS: Columns<Generation> = {
  GENERATION: ({ name }) => name,
  ROLE: ({ role }) => role,
  POSITION: ({ position }) => position,
  DONE: ({ progress }) => `${Math.floor(progress * 100)}%`,
  LAG: ({ lag_seconds }) => `${lag_seconds.toFixed(1)} s`,
  'LAST ERROR': ({ last_error: error }) =>
    error && `${error.at}${error.is_resolved ? ' (resolved)' : ''} ${error.message}`,
};

export const projectionsCommand = jsonCommand('projections')
  .description('show each generation of the read models: its position, lag and last error')
  .action((flags: ClientFlags) =>
    withClient(flags, async ({ projections }) =>
      printRows(COLUMNS, (await projections.status()).generations, flags),
    ),
  );

export const reprojectCommand = jsonCommand('reproject')
  .description('rebuild the read models beside the live ones, then swap; reads and writes go on')
  .option('--no-wait', 'return once the rebuild has begun')
  .addOption(new Option('--cancel', 'give up the rebuild that is under way').conflicts('wait'))
  .action((flags: ClientFlags & { wait: boolean; cancel?: boolean }) =>
    withClient(flags, async (client) => {
      let status = await (flags.cancel ? client.projections.cancel() : client.projections.reproject());
      if (flags.cancel) tell('The rebuild is cancelled.');
      else if (flags.wait) status = await follow(client, status);
      else tell('The rebuild has begun. "turnlog projections" shows how far it is.');
      if (flags.json) await printJson(status);
    }),
  );

const withRole = ({ generations }: ProjectionStatus, role: Generation['role']): Generation | undefined =>
  generations.find((each) => each.role === role);

async function follow({ projections }: Turnlog, first: ProjectionStatus): Promise<ProjectionStatus> {
  // A short log is done before the first answer.
  const { name } = withRole(first, 'building') ?? withRole(first, 'live')!;
  const began = performance.now();
  process.once('SIGINT', () => {
    tell('The rebuild goes on. "turnlog reproject --cancel" gives it up.');
    process.exit(1);
  });

  const last = await withProgressBar('Reprojecting', async (show) => {
    let workedAt = began;
    for (let status = first; ; status = await projections.status()) {
      // Names sort by age, and a later rebuild may have followed at once.
      if (withRole(status, 'live')!.name >= name) return status;
      const building = withRole(status, 'building');
      if (!building) throw new Error('The rebuild was cancelled.');
      const { progress, events_per_second: rate, seconds_left: left, last_error: error } = building;
      if (!error || error.is_resolved) workedAt = performance.now();
      else if (performance.now() - workedAt > FAILING_PATIENCE_MS)
        throw new Error(`The rebuild keeps failing, and the live read models stay. ${error.message}`);
      show(progress, rate === null ? '' : `${count(rate)} events/s, ${left} s left`);
      await sleep(POLL_MS);
    }
  });
  const live = withRole(last, 'live')!;
  const seconds = ((performance.now() - began) / 1000).toFixed(1);
  tell(`Generation ${live.name} is live: ${count(live.event_count!)} events in ${seconds} s.`);
  return last;
}
