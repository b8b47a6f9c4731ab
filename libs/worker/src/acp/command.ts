import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { split } from 'shlex';
import { reasonOf } from '../failures.js';

/** The words of a command. Its paths become absolute, since the agent runs in another folder. */
export function parseCommand(command: string): string[] {
  const [program, ...args] = wordsOf(command);
  if (!program) throw new Error("The agent's command is blank.");
  if (/^\w+=/.test(program))
    throw new Error("The agent's command runs without a shell. Give it variables with --env NAME=VALUE.");
  return [program.includes('/') ? anchored(program) : program, ...args.map(anchoredArgument)];
}

function wordsOf(command: string): string[] {
  try {
    return split(command);
  } catch (cause) {
    throw new Error(reasonOf(cause, "The agent's command cannot be split into words: "), { cause });
  }
}

function anchoredArgument(word: string): string {
  const flag = /^--[\w-]+=/.exec(word)?.[0] ?? '';
  return flag + anchored(word.slice(flag.length));
}

/** A bare word such as `acp` is a subcommand even if a file has that name, and `.` means the workspace. */
function anchored(word: string): string {
  if (word.startsWith('~/')) return join(homedir(), word.slice(2));
  const isPath = /^\.\.?\/./.test(word) || (/\/|.\.\w+$/.test(word) && existsSync(word));
  return isPath ? resolve(word) : word;
}
