import type { Command } from 'commander';

/** The commands of one module. In the order of the help. */
const MODULES: [names: string[], load: () => Promise<Command | Command[]>][] = [
  [['serve'], async () => (await import('./serve.js')).serveCommand],
  [['worker'], async () => (await import('./worker.js')).workerCommand],
  [['send'], async () => (await import('./send.js')).sendCommand],
  [['sessions'], async () => (await import('./sessions.js')).sessionsCommand],
  [['replay'], async () => (await import('./replay.js')).replayCommand],
  [['outputs'], async () => (await import('./outputs.js')).outputsCommand],
  [['requests', 'allow', 'deny', 'answer'], async () => (await import('./requests.js')).requestCommands],
  [
    ['interrupt', 'cancel', 'pause', 'resume', 'terminate', 'close', 'recover'],
    async () => (await import('./controls.js')).controlCommands,
  ],
  [['usage'], async () => (await import('./usage.js')).usageCommand],
  [['budget'], async () => (await import('./limits.js')).budgetCommand],
  [['limits'], async () => (await import('./limits.js')).limitsCommand],
  [['profiles'], async () => (await import('./profiles.js')).profilesCommand],
  [['prices'], async () => (await import('./prices.js')).pricesCommand],
  [['login'], async () => (await import('./login.js')).loginCommand],
  [['keys'], async () => (await import('./keys.js')).keysCommand],
  [['users'], async () => (await import('./users.js')).usersCommand],
  [['owner'], async () => (await import('./owner.js')).ownerCommand],
  [['audit'], async () => (await import('./audit/commands.js')).auditCommand],
  [['projections'], async () => (await import('./projections.js')).projectionsCommand],
  [['reproject'], async () => (await import('./projections.js')).reprojectCommand],
  [['backup', 'restore', 'copy-log'], async () => (await import('./transfer.js')).transferCommands],
];

/** Loading only the command that is asked for saves a third of the start. Anything else, such as help, needs all. */
export async function loadCommands(name = ''): Promise<Command[]> {
  const named = MODULES.filter(([names]) => names.includes(name));
  return (await Promise.all((named.length > 0 ? named : MODULES).map(([, load]) => load()))).flat();
}
