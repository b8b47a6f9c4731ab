import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { Connection } from './connection.mjs';
import { peakMegabytesOf, residentMegabytesOf } from './memory.mjs';

const PATIENCE_MS = 60_000;
const TELL_PEAK_MEMORY = new URL('tell-peak-memory.mjs', import.meta.url).href;

// Every system runs on its defaults, whatever the shell has set.
const shellEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !name.startsWith('TURNLOG_')),
);

async function end(child) {
  child.kill('SIGTERM');
  await once(child, 'exit', { signal: AbortSignal.timeout(PATIENCE_MS) });
}

/** One system's data, and the process that serves it on loopback. */
export class Server {
  dataDir = mkdtempSync(join(tmpdir(), 'turnlog-bench-'));
  storage;
  nodeFlags = [];
  hasWorkerProcess = false;
  workerArgs;
  /** The system's requests. Set while it runs. */
  api;
  /** A connection for whatever needs only one. */
  connection;
  /** The most resident memory of the processes stopped so far. */
  peakMegabytes;
  workerPeakMegabytes;
  url;
  /** From the last spawn until it listened. */
  startMs;
  /** Whether its log has events that no session's `eventCount` tells of. */
  hasUncountedEvents = false;
  #sessions = [];
  #connections = [];
  #process;
  #worker;
  #command;

  /** Gives the system an empty place in its store. */
  static async create(system) {
    const server = new Server(system);
    server.storage = await system.store.allocate(server.dataDir);
    return server;
  }

  constructor(system) {
    this.system = system;
    // Before its store stops.
    process.prependListener('exit', this.#abandon);
  }

  async start() {
    const args = [...this.nodeFlags, ...this.system.args(this.dataDir, this)];
    // A line for each start and stop would bury the progress.
    const env = { ...shellEnv, TURNLOG_LOG_LEVEL: 'warn', ...this.system.env?.(this.storage) };
    const spawnedAt = performance.now();
    this.#process = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'inherit'] });
    this.url = await this.#printedUrl();
    this.startMs = performance.now() - spawnedAt;
    this.api = this.system.api(this.dataDir);
    this.connection = this.connect();
    await this.settle();
    if (!this.hasWorkerProcess) return;
    const workerArgs = [...this.nodeFlags, ...this.workerArgs(this.dataDir)];
    this.#worker = spawn(process.execPath, workerArgs, {
      env: { ...shellEnv, TURNLOG_URL: this.url },
      stdio: ['ignore', 'ignore', 'inherit'],
    });
  }

  connect() {
    this.#connections.push(new Connection(this.url));
    return this.#connections.at(-1);
  }

  /** New sessions. Whoever appends to one keeps its `eventCount`. */
  async createSessions(count) {
    const sessions = [];
    while (sessions.length < count) {
      sessions.push({ ...(await this.api.createSession(this.connection)), eventCount: 0 });
    }
    this.#sessions.push(...sessions);
    return sessions;
  }

  /** A new session whose first turn is queued. */
  async createWithMessage(message) {
    const session = { ...(await this.api.createWithMessage(this.connection, message)), eventCount: 0 };
    this.#sessions.push(session);
    return session;
  }

  /** Runs the system's command line against this server, and fails unless it succeeds. */
  async runCommand(args, { input, env, tellsMemory } = {}) {
    const flags = [...this.nodeFlags, ...(tellsMemory ? ['--import', TELL_PEAK_MEMORY] : [])];
    this.#command = spawn(process.execPath, [...flags, this.system.command, ...args], {
      env: { ...shellEnv, TURNLOG_URL: this.url, TURNLOG_DATA: this.dataDir, ...env },
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    });
    this.#command.stdin.end(input);
    const [[code], stdout, stderr, peak] = await Promise.all([
      once(this.#command, 'exit'),
      ...this.#command.stdio.slice(1).map((stream) => text(stream)),
    ]);
    if (code !== 0) throw new Error(`${args.join(' ')} exited with ${code}:\n${stdout}${stderr}`);
    return { stdout, stderr, peakMegabytes: Number(peak) || undefined };
  }

  get residentMegabytes() {
    return residentMegabytesOf(this.#process);
  }

  /** Waits until the system has done the work that it put off, such as projections. */
  async settle() {
    await this.api.settle?.(this.connection);
  }

  async stop() {
    const peak = peakMegabytesOf(this.#process);
    this.peakMegabytes = peak && Math.max(this.peakMegabytes ?? 0, peak);
    await Promise.all(this.#connections.splice(0).map((connection) => connection.close()));
    if (this.#worker) {
      this.workerPeakMegabytes = peakMegabytesOf(this.#worker);
      await end(this.#worker);
    }
    await end(this.#process);
  }

  async diskBytesPerEvent() {
    if (this.#sessions.length === 0 || this.hasUncountedEvents) return undefined;
    const bytes = await this.storage.bytes();
    return bytes / this.#sessions.reduce((sum, { eventCount }) => sum + eventCount, 0);
  }

  async destroy() {
    this.#abandon();
    await this.storage.drop?.();
  }

  #abandon = () => {
    process.off('exit', this.#abandon);
    this.#command?.kill('SIGKILL');
    this.#worker?.kill('SIGKILL');
    this.#process?.kill('SIGKILL');
    rmSync(this.dataDir, { recursive: true, force: true, maxRetries: 3 });
  };

  async #printedUrl() {
    const { stdout } = this.#process;
    for await (const line of createInterface({ input: stdout, signal: AbortSignal.timeout(PATIENCE_MS) })) {
      const url = /listening on (http:\S+)/.exec(line)?.[1];
      if (!url) continue;
      // A full pipe would stall the server.
      stdout.on('readable', () => stdout.read());
      return url;
    }
    throw new Error(`${this.system.id} did not start.`);
  }
}
