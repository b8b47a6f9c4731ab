import type { Progress } from '@turnlog/server';
import { Command } from 'commander';
import { notBlank } from './arguments.js';
import { safeLine } from './escape.js';
import { print } from './output.js';
import { count, withProgressBar } from './progress-bar.js';

type Host = typeof import('@turnlog/server');

const OWNER_FILES =
  'owner.key and owner.password are not included. Existing keys and passwords work on, ' +
  'and `turnlog owner reset` makes new ones.';

const progress: Progress = (label, step) =>
  process.stderr.isTTY ? withProgressBar(label, step) : step(() => {});

const hostCommand = (name: string, description: string): Command =>
  new Command(name)
    .description(description)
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

function describeFilled(filled: Awaited<ReturnType<Host['restore']>>): string {
  return `${filled.to} holds the ${totalsOf(filled)} of ${filled.from}, verified. Newly written: ${count(filled.addedCount)}.`;
}

const backupCommand = hostCommand(
  'backup',
  "on the server's host, write the whole log to a file while it runs",
)
  .argument('<file>', 'a file that does not exist yet', notBlank)
  .action((file: string, { data }: { data?: string }, command: Command) =>
    onHost(command, async ({ backUp }) => {
      const written = await backUp(file, data, progress);
      return [`Backed up ${totalsOf(written)} from ${written.from} to ${written.to}.`, OWNER_FILES];
    }),
  );

const restoreCommand = hostCommand('restore', 'fill an empty data folder or store from a backup')
  .argument('<file>', 'what `turnlog backup` wrote', notBlank)
  .action((file: string, { data }: { data?: string }, command: Command) =>
    onHost(command, async ({ restore }) => [
      describeFilled(await restore(file, data, progress)),
      OWNER_FILES,
    ]),
  );

const copyLogCommand = hostCommand('copy-log', 'copy the log to another store, or top up an earlier copy')
  .requiredOption('--to <target>', 'postgres://…, esdb://… or a data folder', notBlank)
  .action(({ to, data }: { to: string; data?: string }, command: Command) =>
    onHost(command, async ({ copyLog }) => {
      const copied = await copyLog(to, data, progress);
      const next = copied.hasGrown
        ? 'The source grew during the copy. To move, stop its server and run this again.'
        : 'To move, run this last with the server stopped, and then start it on the target.';
      return [describeFilled(copied), next, OWNER_FILES];
    }),
  );

export const transferCommands: Command[] = [backupCommand, restoreCommand, copyLogCommand];
