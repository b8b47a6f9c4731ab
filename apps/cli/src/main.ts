#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { auditCommands } from './audit/commands.js';
import { controlCommands } from './controls.js';
import { keysCommand } from './keys.js';
import { budgetCommand, limitsCommand } from './limits.js';
import { loginCommand } from './login.js';
import { tell } from './output.js';
import { outputsCommand } from './outputs.js';
import { ownerCommand } from './owner.js';
import { pricesCommand } from './prices.js';
import { profilesCommand } from './profiles.js';
import { projectionsCommand, reprojectCommand } from './projections.js';
import { replayCommand } from './replay.js';
import { requestCommands } from './requests.js';
import { sendCommand } from './send.js';
import { serveCommand } from './serve.js';
import { sessionsCommand } from './sessions.js';
import { transferCommands } from './transfer.js';
import { usageCommand } from './usage.js';
import { usersCommand } from './users.js';
import { workerCommand } from './worker.js';

const FAILURE = 1;
const WRONG_USAGE = 2;

const { version, description } = createRequire(import.meta.url)('turnlog/package.json') as {
  version: string;
  description: string;
};

const auditCommand = new Command('audit').description(
  'export the log, and check it with or without a server',
);
for (const command of auditCommands) auditCommand.addCommand(command);

const program = new Command('turnlog').description(description).version(version).exitOverride();
for (const command of [
  serveCommand,
  workerCommand,
  sendCommand,
  sessionsCommand,
  replayCommand,
  outputsCommand,
  ...requestCommands,
  ...controlCommands,
  usageCommand,
  budgetCommand,
  limitsCommand,
  profilesCommand,
  pricesCommand,
  loginCommand,
  keysCommand,
  usersCommand,
  ownerCommand,
  auditCommand,
  projectionsCommand,
  reprojectCommand,
  ...transferCommands,
]) {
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
