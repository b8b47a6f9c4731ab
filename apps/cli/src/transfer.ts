import type { Progress, TransferOptions } from '@turnlog/server';
import { Command, Option } from 'commander';
import { notBlank } from './arguments.js';
import { count } from './count.js';
import { safeLine } from './escape.js';
import { exitWhenStdoutFails, print } from './output.js';
import { withProgressBar } from './progress-bar.js';

type Host = typeof import('@turnlog/server');

const OWNER_FILES =
  'owner.key and owner.password are not included. Existing keys and passwords work on, ' +
  'and `turnlog owner reset` makes new ones.';

const progress: Progress = (label, step) =>
  process.stderr.isTTY ? withProgressBar(label, step) : step(() => {});

const hostCommand = (name: string, description: string): Command =>
  new Command(name)
    .description(description)
    .hook('preAction', exitWhenStdoutFails)
    .option(
      '--data <dir>',
      'the data folder, unless $TURNLOG_LOG_URL names the log (default: $TURNLOG_DATA, else .turnlog)',
      notBlank,
    );

async function onHost(command: Command, run: (host: Host) => Promise<string[]>): Promise<void> {
  try {
    // Loaded here so that the client commands start without the stores' drivers.
    for (const line of await run(await import('@turnlog/server'))) await print(`${safeLine(line)}\n`);
  } catch (error) {
    const { exitCode, message } = error as Error & { exitCode?: number };
    if (exitCode === 2) command.error(`error: ${safeLine(message)}`);
    throw error;
  }
}

const totalsOf = ({ eventCount, streamCount }: { eventCount: number; streamCount: number }): string =>
  `${count(eventCount)} events in ${count(streamCount)} streams`;

const allowMissingBlobs = (): Option =>
  new Option('--allow-missing-blobs', 'go on without blobs that the log names and the blob store has lost');

const blobsIn = (where: string | undefined, blobCount: number): string[] =>
  blobCount > 0 ? [`Blobs in ${where}: ${count(blobCount)}.`] : [];

const leftOut = (missingCount: number): string[] =>
  missingCount > 0 ? [`Blobs that the log names and that are missing: ${count(missingCount)}.`] : [];

function describeFilled(filled: Awaited<ReturnType<Host['restore']>>): string {
  return `${filled.to} holds the ${totalsOf(filled)} of ${filled.from}, verified. Newly written: ${count(filled.addedCount)}.`;
}

const backupCommand = hostCommand(
  'backup',
  "on the server's host, write the whole log and its blobs to a file while it runs",
)
  .argument('<file>', 'a file that does not exist yet', notBlank)
  .addOption(allowMissingBlobs())
  .action((file: string, options: TransferOptions, command: Command) =>
    onHost(command, async ({ backUp }) => {
      const written = await backUp(file, options, progress);
      return [
        `Backed up ${totalsOf(written)} from ${written.from} to ${written.to}.`,
        ...blobsIn('the backup', written.blobCount),
        ...leftOut(written.missingCount),
        OWNER_FILES,
      ];
    }),
  );

const restoreCommand = hostCommand('restore', 'fill an empty data folder or store from a backup')
  .argument('<file>', 'what `turnlog backup` wrote', notBlank)
  .action((file: string, options: TransferOptions, command: Command) =>
    onHost(command, async ({ restore }) => {
      const restored = await restore(file, options, progress);
      return [describeFilled(restored), ...blobsIn('its blob store', restored.blobCount), OWNER_FILES];
    }),
  );

const copyLogCommand = hostCommand('copy-log', 'copy the log to another store, or top up an earlier copy')
  .requiredOption('--to <target>', 'postgres://…, esdb://… or a data folder', notBlank)
  .option(
    '--blobs-to <url>',
    's3://…, file:///… or postgres://… (default: $TURNLOG_BLOB_URL, else beside the new log)',
    notBlank,
  )
  .addOption(allowMissingBlobs())
  .action((options: TransferOptions & { to: string; blobsTo?: string }, command: Command) =>
    onHost(command, async ({ copyLog }) => {
      const copied = await copyLog(options, progress);
      const next = copied.hasGrown
        ? 'The source grew during the copy. To move, stop its server and run this again.'
        : 'To move, run this last with the server stopped, and then start it on the target.';
      return [
        describeFilled(copied),
        ...blobsIn(copied.blobStore, copied.blobCount),
        ...leftOut(copied.missingCount),
        next,
        OWNER_FILES,
      ];
    }),
  );

export const transferCommands: Command[] = [backupCommand, restoreCommand, copyLogCommand];
