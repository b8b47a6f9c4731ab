import { Command } from 'commander';
import { notBlank } from './arguments.js';
import { safeLine } from './escape.js';
import { print } from './output.js';

const reset = new Command('reset')
  .description("on the server's host, write a new owner.key and owner.password to the data folder")
  .option('--data <dir>', 'the data folder (default: $TURNLOG_DATA, else .turnlog)', notBlank)
  .option('--email <address>', 'which owner, if there are several', notBlank)
  .action(async (options: { data?: string; email?: string }) => {
    // Loaded here so that the client commands start without Nest.
    const { resetOwnerOnHost } = await import('@turnlog/server');
    await print(`${safeLine(await resetOwnerOnHost(options))}\n`);
  });

export const ownerCommand = new Command('owner')
  .description('let a locked-out owner back in')
  .addCommand(reset);
