import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { stripVTControlCharacters } from 'node:util';
import { killTree } from '../processes/process-tree.js';
import { watch } from '../processes/watchdog.js';
import type { AgentEnvironment } from './environment.js';

export interface Launch {
  readonly words: readonly string[];
  readonly environment: AgentEnvironment;
}

export interface Place {
  readonly workspace: string;
  readonly home: string;
}

const KEPT_STDERR_LENGTH = 64 * 1024;
/** Together these stay within the 1,000 characters of a reason. */
const CAUSE_LENGTH = 380;
const SHOWN_STDERR_LENGTH = 600;
/** How long a process that escaped the kill may hold the agent's pipes open. */
const PIPES_MS = 1000;
const MARK_NAME = 'AGENT_PROCESS_TREE';

/** An agent's program, which takes all that it started with it when it ends. */
export class AgentProcess {
  readonly child: ChildProcessWithoutNullStreams;
  /** How it ended, once all its output is read. */
  readonly ended: Promise<string>;
  isRunning = true;
  private stderr = '';
  private readonly mark: string;
  private readonly stopWatching: () => void;

  constructor(
    private readonly launch: Launch,
    { workspace, home }: Place,
  ) {
    const [program, ...args] = launch.words;
    const treeId = randomUUID();
    this.mark = `${MARK_NAME}=${treeId}`;
    const env = { ...launch.environment.withHome(home), [MARK_NAME]: treeId };
    const child = (this.child = spawn(program!, args, { cwd: workspace, env, detached: true }));
    this.stopWatching = watch(child, this.mark);
    this.ended = new Promise((resolve) => {
      child.on('error', ({ message }) => resolve(`could not be run (${message})`));
      child.on('close', (code, signal) =>
        resolve(signal ? `was ended by ${signal}` : `exited with code ${code}`),
      );
    });
    if (child.pid === undefined) {
      this.isRunning = false;
      return;
    }
    // A write to an agent that has died is told by its exit.
    child.stdin.on('error', () => {});
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.stderr = (this.stderr + text).slice(-KEPT_STDERR_LENGTH);
    });
    child.on('exit', () => {
      this.kill();
      setTimeout(() => [child.stdout, child.stderr].forEach((pipe) => pipe.destroy()), PIPES_MS).unref();
    });
  }

  kill(): void {
    if (!this.isRunning) return;
    this.isRunning = false;
    killTree(this.child.pid!, this.mark);
    this.stopWatching();
  }

  /** A reason for the log: the cause, then the end of stderr, without the values of the agent's variables. */
  explain(cause: string): string {
    const clean = (text: string): string => this.launch.environment.redact(stripVTControlCharacters(text));
    const end = clean(this.stderr).trim().slice(-SHOWN_STDERR_LENGTH);
    return (clean(cause).slice(0, CAUSE_LENGTH) + (end && ` Its stderr ends: ${end}`)).replace(
      /\p{Cs}/gu,
      '',
    );
  }
}
