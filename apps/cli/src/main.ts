#!/usr/bin/env node
import { createRequire } from 'node:module';
import { setFlagsFromString } from 'node:v8';
import { Command, CommanderError } from 'commander';
import { loadCommands } from './commands.js';
import { isSupported } from './node-version.js';
import { tell } from './output.js';

const FAILURE = 1;
const WRONG_USAGE = 2;

const { version, description, engines } = createRequire(import.meta.url)('turnlog/package.json') as {
  version: string;
  description: string;
  engines: { node: string };
};

if (!isSupported(process.versions.node)) {
  tell(`error: Turnlog needs Node ${engines.node}, and this is ${process.versions.node}.`);
  process.exit(FAILURE);
}

// Node would optimise fetch's HTTP parser in the background, and wait for that before it exits. Optimising
// Prisma's query compiler, whose plans are cached, would cost a server 45 MB and gain nothing.
if (process.argv[2] !== 'worker') setFlagsFromString('--liftoff-only');

const program = new Command('turnlog').description(description).version(version).exitOverride();
for (const command of await loadCommands(process.argv[2])) {
  program.addCommand(command.copyInheritedSettings(program));
  for (const subcommand of command.commands) subcommand.copyInheritedSettings(program);
}

try {
  await program.parseAsync();
} catch (error) {
  // Commander has printed its own message, and also throws after --help and --version.
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : WRONG_USAGE;
  else {
    tell(`error: ${(error as Error).message}`);
    process.exitCode = FAILURE;
  }
}
