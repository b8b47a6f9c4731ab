#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { controlCommands } from './controls.js';
import { tell } from './output.js';
import { replayCommand } from './replay.js';
import { requestCommands } from './requests.js';
import { sendCommand } from './send.js';
import { serveCommand } from './serve.js';
import { sessionsCommand } from './sessions.js';
import { workerCommand } from './worker.js';

const FAILURE = 1;
const WRONG_USAGE = 2;

const { version, description } = createRequire(import.meta.url)('turnlog/package.json') as {
  version: string;
  description: string;
};

const program = new Command('turnlog').description(description).version(version).exitOverride();
for (const command of [
  serveCommand,
  workerCommand,
  sendCommand,
  sessionsCommand,
  replayCommand,
  ...requestCommands,
  ...controlCommands,
]) {
  program.addCommand(command.copyInheritedSettings(program));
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
