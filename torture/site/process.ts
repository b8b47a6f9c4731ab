import { type ChildProcess, spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { cleanEnv } from '../../apps/server/test/support/server.js';
import { eventually } from '../patience.js';
import type { RunRecord } from '../record.js';

interface Program {
  name: string;
  args: string[];
  env: Record<string, string>;
  /** What it prints once it is up. Before that it may exit, as a server does whose store is down. */
  greeting: RegExp;
}

/** A server or a worker under a supervisor. Its output goes to a file, and an exit that nobody asked for is noted. */
export class Supervised {
  readonly name: string;
  /** Set while it is up. */
  greeting: RegExpExecArray | null = null;
  private child: ChildProcess | undefined;
  private isWanted = false;

  constructor(
    private readonly program: Program,
    private readonly folder: string,
    private readonly record: RunRecord,
  ) {
    this.name = program.name;
    process.on('exit', () => this.signal('SIGKILL'));
  }

  get pid() {
    return this.child?.pid;
  }

  async start() {
    this.isWanted = true;
    this.launch();
    if (!(await eventually(() => this.greeting, 20))) this.record.stuck.push(`${this.name} did not start.`);
  }

  signal(signal: NodeJS.Signals) {
    if (this.child?.kill(signal)) this.log(`-- ${new Date().toISOString()} ${signal}\n`);
  }

  async stop(signal: NodeJS.Signals) {
    this.isWanted = false;
    this.signal(signal);
    if (await eventually(() => !this.child, 20)) return;
    this.record.stuck.push(`${this.name} did not exit on ${signal}.`);
    await this.stop('SIGKILL');
  }

  private launch() {
    if (this.child || !this.isWanted) return;
    const { args, env, greeting } = this.program;
    const child = (this.child = spawn(process.execPath, args, { env: { ...cleanEnv, ...env } }));
    let printed = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => {
        this.log(text);
        this.greeting ??= greeting.exec((printed += text));
      });
    }
    child.on('close', (code, signal) => {
      const ending = `${this.name} ended with ${signal ?? `exit code ${code}`} at ${new Date().toISOString()}.`;
      const isAskedFor = !this.isWanted && (code === 0 || signal === 'SIGKILL' || signal === 'SIGTERM');
      if (this.greeting && !isAskedFor) this.record.surprises.push(ending);
      this.log(`-- ${ending}\n`);
      this.child = undefined;
      this.greeting = null;
      setTimeout(() => this.launch(), 500);
    });
  }

  private log(text: string | Buffer) {
    appendFileSync(join(this.folder, `${this.name}.log`), text);
  }
}
