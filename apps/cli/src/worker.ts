import { DEFAULT_MAX_SESSIONS, DEFAULT_PROFILE, fakeAgent, MAX_SESSIONS, runWorker } from '@turnlog/worker';
import { Option } from 'commander';
import { notBlank, wholeNumber } from './arguments.js';
import { clientCommand, type ClientFlags, withClient } from './client-command.js';
import { findConnection } from './connection.js';
import { safeLine } from './escape.js';
import { tell, tellOutage } from './output.js';

const AGENTS = { fake: fakeAgent };

interface WorkerFlags extends ClientFlags {
  agent: keyof typeof AGENTS;
  profile?: string[];
  maxSessions: number;
}

export const workerCommand = clientCommand('worker')
  .description('run a worker until SIGTERM, which gives running turns $TURNLOG_DRAIN_SECONDS to finish')
  .addOption(
    new Option('--agent <name>', 'the agent to run').choices(Object.keys(AGENTS)).makeOptionMandatory(),
  )
  .option(
    '--profile <id>',
    `a profile to serve; may be repeated (default: ${DEFAULT_PROFILE})`,
    (id: string, earlier: string[] = []) => [...earlier, notBlank(id)],
  )
  .option(
    '--max-sessions <n>',
    'the most sessions held at once',
    wholeNumber(1, MAX_SESSIONS),
    DEFAULT_MAX_SESSIONS,
  )
  .action((flags: WorkerFlags) =>
    // For its wording of a refused key. The worker has a client of its own.
    withClient(flags, () => {
      const { agent, profile: profiles = [DEFAULT_PROFILE], maxSessions } = flags;
      const { url, key } = findConnection(process.env, flags.data);
      return runWorker({
        agent: AGENTS[agent],
        url,
        key,
        profiles,
        maxSessions,
        onConnected: () =>
          console.log(safeLine(`Worker connected to ${url}, serving ${profiles.join(', ')}.`)),
        onOutage: tellOutage,
        onError: (error) => tell(`error: ${(error as Error).message}`),
      });
    }),
  );
