import type { Command } from 'commander';
import { checkCommand } from './check.js';
import { exportCommand } from './export.js';
import { reportCommand } from './report.js';
import { stateCommand } from './state.js';
import { verifyCommand } from './verify.js';

export const auditCommands: Command[] = [
  exportCommand,
  verifyCommand,
  stateCommand,
  reportCommand,
  checkCommand,
];
