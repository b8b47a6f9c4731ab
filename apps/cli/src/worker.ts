import { type Turnlog, TurnlogError } from '@turnlog/sdk';
import { startTracing, WrongTracingSetting } from '@turnlog/tracing';
import {
  acpAgent,
  DAY_SECONDS,
  DEFAULT_MAX_SESSIONS,
  DEFAULT_PROFILE,
  fakeAgent,
  MAX_SESSIONS,
  runWorker,
  SettingOutOfRange,
} from '@turnlog/worker';
import { type Command, Option } from 'commander';
import { notBlank, repeated, wholeNumber } from './arguments.js';
import { clientCommand, type ClientFlags, withClient } from './client-command.js';
import { findConnection } from './connection.js';
import { safeLine } from './escape.js';
import { tell, tellOutage } from './output.js';

const AGENTS = { fake: fakeAgent };
/** Each session is a process of some hundred megabytes, which takes seconds to start again. */
const ACP_DEFAULTS = { maxSessions: 4, idleSeconds: 300 };
const LAST_WORDS_MS = 100;

interface WorkerFlags extends ClientFlags {
  agent?: keyof typeof AGENTS;
  acp?: string;
  env?: string[];
  workspaces?: string;
  profile?: string[];
  maxSessions?: number;
  idleSeconds?: number;
}

export const workerCommand = clientCommand('worker')
  .description('run a worker until SIGTERM, which gives running turns $TURNLOG_DRAIN_SECONDS to finish')
  .option('--acp <command>', 'run an agent that speaks the Agent Client Protocol', notBlank)
  .addOption(
    new Option('--agent <name>', 'run a built-in agent')
      .choices(Object.keys(AGENTS))
      .conflicts(['acp', 'env', 'workspaces']),
  )
  .option(
    '--profile <id>',
    `a profile to serve; may be repeated (default with --agent: ${DEFAULT_PROFILE})`,
    repeated,
  )
  .option('--env <name[=value]>', 'one more variable for the agent; may be repeated', repeated)
  .option('--workspaces <dir>', "for the sessions' folders (default: ~/.cache/turnlog/workspaces)", notBlank)
  .option(
    '--max-sessions <n>',
    `the most sessions held at once (default: ${DEFAULT_MAX_SESSIONS}, with --acp ${ACP_DEFAULTS.maxSessions})`,
    wholeNumber(1, MAX_SESSIONS),
  )
  .option(
    '--idle-seconds <n>',
    `how long an idle session is held (default: 30, with --acp ${ACP_DEFAULTS.idleSeconds})`,
    wholeNumber(0, DAY_SECONDS),
  )
  .action((flags: WorkerFlags, command: Command) => {
    if (!flags.acp && !flags.agent)
      command.error('error: name an agent with --acp "COMMAND" or --agent fake');
    if (flags.acp && (!flags.profile || flags.profile.includes(DEFAULT_PROFILE)))
      command.error(`error: --acp needs --profile with a name of your choice, other than ${DEFAULT_PROFILE}`);
    return traced(() => withClient(flags, (client) => work(client, flags, command))).catch(
      (error: unknown) => {
        if (error instanceof WrongTracingSetting || error instanceof SettingOutOfRange)
          command.error(safeLine(`error: ${error.message}`));
        throw error;
      },
    );
  });

async function traced(run: () => Promise<void>): Promise<void> {
  const tracing = await startTracing('turnlog-worker', (cause) =>
    tell(`warning: spans were lost: ${(cause as Error).message}`),
  );
  if (!tracing) return run();
  try {
    await run();
  } finally {
    await tracing.stop();
    // A request that the collector never answers would keep the process alive.
    setTimeout(() => process.exit(), LAST_WORDS_MS).unref();
  }
}

async function work(client: Turnlog, flags: WorkerFlags, command: Command): Promise<void> {
  const { acp, env, workspaces, profile: profiles = [DEFAULT_PROFILE] } = flags;
  const { url, key } = findConnection(process.env, flags.data);
  const { maxSessions, idleSeconds } = { ...(acp && ACP_DEFAULTS), ...flags };
  const agent = acp
    ? await acpAgent({ command: acp, key, env, workspaces }).catch(({ message }: Error) =>
        command.error(safeLine(`error: ${message}`)),
      )
    : AGENTS[flags.agent!];
  await runWorker({
    agent,
    url,
    key,
    profiles,
    maxSessions,
    idleSeconds,
    onConnected: async () => {
      if (acp) for (const id of profiles) await ensureProfile(client, id);
      console.log(safeLine(`Worker connected to ${url}, serving ${profiles.join(', ')}.`));
    },
    onOutage: tellOutage,
    onError: (error) => tell(`error: ${(error as Error).message}`),
  });
}

async function ensureProfile(client: Turnlog, id: string): Promise<void> {
  const hasStatus = (error: unknown, status: number): boolean =>
    error instanceof TurnlogError && error.status === status;
  try {
    await client.profiles.get(id);
    return;
  } catch (error) {
    if (!hasStatus(error, 404)) throw error;
  }
  await client.profiles.set(id, {}).catch((cause: unknown) => {
    if (!hasStatus(cause, 403)) throw cause;
    const advice = `An admin can, with: turnlog profiles set ${id}`;
    throw new Error(`Profile ${id} does not exist, and this key may not create it. ${advice}`, { cause });
  });
  console.log(safeLine(`Created profile ${id}.`));
}
