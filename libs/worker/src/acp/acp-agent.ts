import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import type { Agent, AgentSession } from '../agent.js';
import { reasonOf } from '../failures.js';
import { SessionFolder } from '../folder/session-folder.js';
import { prepareRoot } from '../folder/tenancy.js';
import { isCloneTurn, recordClone } from './clone-turn.js';
import { parseCommand } from './command.js';
import { Conversation } from './conversation.js';
import { AgentEnvironment } from './environment.js';
import { type Saved, savedIn } from './saved-state.js';

export interface AcpOptions {
  /** Split into words as a shell would, and run without one. */
  readonly command: string;
  /** The worker's key, which is kept out of the agent's environment. */
  readonly key: string;
  /** More variables for the agent, each `NAME` or `NAME=VALUE`. */
  readonly env?: readonly string[];
  /** Where the sessions' folders go. Default: `turnlog/workspaces` in the user's cache folder. */
  readonly workspaces?: string;
}

interface Held {
  readonly session: AgentSession;
  readonly folder: SessionFolder;
  readonly conversation: Conversation;
  /** The repository that a technical session has yet to clone. */
  toClone: { url: string; ref: string | null } | null;
}

export async function createAcpAgent({
  command,
  key,
  env = [],
  workspaces,
}: AcpOptions): Promise<Agent<Held>> {
  const words = parseCommand(command);
  const named = basename(words[0]!) === 'npx' ? [userNpmSettings(), ...env] : env;
  const launch = { words, environment: new AgentEnvironment(process.env, named, key) };
  const cache = process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
  const root = resolve(workspaces ?? join(cache, 'turnlog', 'workspaces'));
  // Otherwise every session that this worker claims would fail to start.
  await prepareRoot(root).catch((cause: unknown) => {
    throw new Error(reasonOf(cause, 'The folder for workspaces cannot be used: '), { cause });
  });

  return {
    async open(session) {
      const folder = await SessionFolder.open(root, session);
      const saved = savedIn(session);
      const conversation = new Conversation(launch, folder, session, saved);
      const toClone = !folder.wasRestored || saved?.isStillToClone ? session.repository : null;
      if (toClone && session.technical) return { session, folder, conversation, toClone };
      try {
        if (toClone) await folder.clone(session.signal);
        await conversation.connect(session.signal);
        return { session, folder, conversation, toClone: null };
      } catch (error) {
        await folder.close();
        throw error;
      }
    },

    async runTurn(turn, held) {
      if (held.toClone) await recordClone(turn, held.folder, held.toClone);
      held.toClone = null;
      if (!isCloneTurn(held.session, turn.turnId, turn.message)) await held.conversation.prompt(turn);
    },

    async checkpoint({ folder, conversation, toClone }) {
      const manifest = await folder.checkpoint().catch(async () => {
        // What the agent left running may keep changing a file. Losing that is better than losing the turn's work.
        await conversation.stop();
        return folder.checkpoint();
      });
      const saved: Saved = { ...conversation.save(), isStillToClone: toClone !== null };
      return { state: JSON.stringify(saved), manifest };
    },

    async close({ folder, conversation }) {
      await conversation.stop();
      await folder.close();
    },
  };
}

/** With another home, npx would not find the registry that the user has set. */
function userNpmSettings(): string {
  const { npm_config_userconfig: lower, NPM_CONFIG_USERCONFIG: upper } = process.env;
  return `npm_config_userconfig=${lower || upper || join(homedir(), '.npmrc')}`;
}
