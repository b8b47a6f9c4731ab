import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import type { Installation, Store } from './stores.js';

export const BIN = resolve('dist/apps/cli/src/main.js');

/** The environment without any Turnlog or OpenTelemetry setting of the person who runs the tests. */
export const cleanEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(TURNLOG|OTEL)_/.test(name)),
);

const SHIFTED_CLOCK = pathToFileURL(resolve('apps/server/test/support/shifted-clock.js'));

/** The environment of a process whose clock is ahead, or with a negative number behind. */
export const clockShiftedBy = (seconds: number) => ({
  NODE_OPTIONS: `--import=${SHIFTED_CLOCK}?seconds=${seconds}`,
});

export interface ServerOptions {
  /** Another build's command. */
  bin?: string;
  args?: string[];
  env?: Record<string, string>;
}

/** Polls until `probe` gives something truthy. The test's own time limit is the only deadline that matters. */
export async function until<T>(probe: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (let attempt = 0; attempt < 2500; attempt++) {
    const value = await probe();
    if (value) return value;
    await sleep(20);
  }
  throw new Error(`Gave up waiting for ${probe}`);
}

export const newDataDir = () => mkdtemp(join(tmpdir(), 'turnlog-'));

/** Runs `serve` where it is expected to exit by itself. One that starts after all is killed, and has no status. */
export async function failedStart(dataDir: string, env: Record<string, string> = {}) {
  const args = [BIN, 'serve', '--data', dataDir, '--port', '0'];
  const child = spawn(process.execPath, args, { env: { ...cleanEnv, ...env } });
  child.stdout.once('data', () => child.kill('SIGKILL'));
  const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
  return { status, lines: stderr.trim().split('\n') };
}

/** The built product as a real process, known to tests only by its URL, its key and its data folder. */
export class TestServer {
  url = '';
  key = '';
  /** Everything that the current process has printed. */
  output = '';
  stderr = '';
  process!: ChildProcess;
  private port = 0;

  constructor(
    readonly dataDir: string,
    readonly installation: Installation,
    private options: ServerOptions,
  ) {}

  static async start(store: Store, options: ServerOptions = {}) {
    const dataDir = await newDataDir();
    const server = new TestServer(dataDir, await store.install(dataDir), options);
    await server.start();
    return server;
  }

  /** Another node of the same installation, with a data folder of its own. Destroying it leaves the stores. */
  async sibling(options = this.options) {
    const node = new TestServer(
      await newDataDir(),
      { ...this.installation, destroy: async () => {} },
      options,
    );
    node.key = this.key;
    return node;
  }

  /** Starts again after `stop`, on the same port. New options replace the old. */
  async start(options = this.options) {
    this.options = options;
    this.output = this.stderr = '';
    const args = [
      options.bin ?? BIN,
      'serve',
      '--data',
      this.dataDir,
      '--port',
      String(this.port),
      ...(options.args ?? []),
    ];
    this.process = spawn(process.execPath, args, {
      env: { ...cleanEnv, ...this.installation.env, ...options.env },
    });
    for (const stream of [this.process.stdout!, this.process.stderr!])
      stream.on('data', (text) => (this.output += text));
    this.process.stderr!.on('data', (text) => (this.stderr += text));

    this.url = await until(() => {
      if (!this.isRunning) throw new Error(`The server exited:\n${this.output}`);
      return /listening on (http:\S+)/.exec(this.output)?.[1];
    });
    this.port = Number(new URL(this.url).port);
    this.key =
      options.env?.TURNLOG_OWNER_KEY ??
      (this.key || (await readFile(join(this.dataDir, 'owner.key'), 'utf8').catch(() => '')).trim());
    await until(async () => (await fetch(`${this.url}/readyz`)).ok);
  }

  get isRunning() {
    return this.process.exitCode === null && this.process.signalCode === null;
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM') {
    if (!this.isRunning) return;
    this.process.kill(signal);
    await once(this.process, 'exit');
  }

  async restart(signal?: NodeJS.Signals, options?: ServerOptions) {
    await this.stop(signal);
    await this.start(options);
  }

  async destroy() {
    await this.stop('SIGKILL');
    await this.installation.destroy();
    await rm(this.dataDir, { recursive: true, force: true });
  }
}
