import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdir } from 'node:fs/promises';
import type { AgentSession } from '../agent.js';
import { watch } from '../processes/watchdog.js';
import { removeTrees } from './tree.js';

const KEPT_OUTPUT_LENGTH = 800;
/** Turnlog's secrets, and what would point git at another repository. */
const WITHHELD = /^(TURNLOG_|GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR)$)/;
const NO_PROMPTS = {
  GIT_TERMINAL_PROMPT: '0',
  GIT_ASKPASS: '',
  SSH_ASKPASS_REQUIRE: 'never',
  GCM_INTERACTIVE: 'never',
};

/** Gives the commit that is checked out, or null for a repository that has none. */
export async function cloneInto(
  workspace: string,
  { url, ref }: NonNullable<AgentSession['repository']>,
  signal: AbortSignal,
): Promise<string | null> {
  if (ref?.startsWith('-')) throw new Error(`${JSON.stringify(ref)} is no branch, tag or commit.`);
  if ((await readdir(workspace)).length > 0) throw new Error('Only an empty workspace can be cloned into.');
  const git = (...args: string[]): Promise<string> => runGit(args, workspace, signal);
  try {
    await git('clone', '--quiet', '--no-hardlinks', ...(ref ? ['--no-checkout'] : []), '--', url, '.');
    if (ref) await git('checkout', '--quiet', ref, '--');
    return (await git('rev-list', '--max-count=1', '--ignore-missing', 'HEAD', '--')) || null;
  } catch (error) {
    await removeTrees(workspace, await readdir(workspace));
    throw error;
  }
}

async function runGit(args: string[], cwd: string, signal: AbortSignal): Promise<string> {
  signal.throwIfAborted();
  const inherited = Object.entries(process.env).filter(([name]) => !WITHHELD.test(name));
  const env = { ...Object.fromEntries(inherited), ...NO_PROMPTS };
  // Detached, it has no terminal for ssh to ask on, and its helpers can be killed with it.
  const git = spawn('git', args, { cwd, env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  git.on('exit', watch(git));
  const ends = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const)
    git[name]
      .setEncoding('utf8')
      .on('data', (text) => (ends[name] = (ends[name] + text).slice(-KEPT_OUTPUT_LENGTH)));

  const kill = (): void => {
    if (git.pid && git.exitCode === null && git.signalCode === null) process.kill(-git.pid, 'SIGKILL');
    git.stdout.destroy();
    git.stderr.destroy();
  };
  signal.addEventListener('abort', kill);
  const [code, killedBy] = await once(git, 'close')
    .catch((cause: Error) => Promise.reject(new Error(`git could not be run: ${cause.message}`, { cause })))
    .finally(() => signal.removeEventListener('abort', kill));
  signal.throwIfAborted();
  if (code !== 0) throw new Error(`git ${args[0]} failed: ${ends.stderr.trim() || (killedBy ?? code)}`);
  return ends.stdout.trim();
}
