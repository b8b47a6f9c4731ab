import { Command } from 'commander';
import { checkCommand } from './check.js';
import { exportCommand } from './export.js';
import { reportCommand } from './report.js';
import { stateCommand } from './state.js';
import { verifyCommand } from './verify.js';

export const auditCommand = new Command('audit').description(
  'export the log, and check it with or without a server',
);
for (const command of [exportCommand, verifyCommand, stateCommand, reportCommand, checkCommand])
  auditCommand.addCommand(command);
