import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Connection } from './connection.mjs';

const PATIENCE_MS = 60_000;

// Every system runs on its defaults, whatever the shell has set.
const shellEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !name.startsWith('TURNLOG_')),
);

/** Only Linux tells it. */
function peakMegabytesOf({ pid }) {
  if (process.platform !== 'linux') return undefined;
  const [, kilobytes] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'));
  return (kilobytes * 1024) / 1e6;
}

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
  /** The system's requests. Set while it runs. */
  api;
  /** A connection for whatever needs only one. */
  connection;
  /** The most resident memory of the processes stopped so far. */
  peakMegabytes;
  workerPeakMegabytes;
  #sessions = [];
  #connections = [];
  #process;
  #worker;
  #url;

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
    const env = { ...shellEnv, ...this.system.env?.(this.storage) };
    this.#process = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'inherit'] });
    this.#url = await this.#printedUrl();
    this.api = this.system.api(this.dataDir);
    this.connection = this.connect();
    await this.settle();
    if (!this.hasWorkerProcess) return;
    const workerArgs = [...this.nodeFlags, ...this.system.workerArgs(this.dataDir)];
    this.#worker = spawn(process.execPath, workerArgs, {
      env: { ...shellEnv, TURNLOG_URL: this.#url },
      stdio: ['ignore', 'ignore', 'inherit'],
    });
  }

  connect() {
    this.#connections.push(new Connection(this.#url));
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
    if (this.#sessions.length === 0) return undefined;
    const bytes = await this.storage.bytes();
    return bytes / this.#sessions.reduce((sum, { eventCount }) => sum + eventCount, 0);
  }

  async destroy() {
    this.#abandon();
    await this.storage.drop?.();
  }

  #abandon = () => {
    process.off('exit', this.#abandon);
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
