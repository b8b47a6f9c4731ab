import { once, setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Claimed, Lease, WorkerProtocol } from '@turnlog/sdk';
import type { Agent } from './agent.js';
import { isRefusal } from './failures.js';
import { Heartbeats } from './heartbeats.js';
import { HeldSession } from './held-session.js';
import { POLL_SECONDS, polling } from './retrying.js';
import { CHECKPOINT_GRACES } from './open-agent.js';
import { Room } from './room.js';

export interface WorkerOptions {
  readonly protocol: WorkerProtocol;
  readonly agent: Agent;
  readonly workerId: string;
  readonly profiles: string[];
  /** The most sessions held at once, up to 1,000. */
  readonly maxSessions: number;
  /** How long a stopping worker waits for running turns before it interrupts them. */
  readonly drainSeconds: number;
  /** How long a session with nothing to do is kept. Default 30. */
  readonly idleSeconds?: number;
  /** How long an agent may take to obey its signal, and to close. Default 5. */
  readonly stopGraceSeconds?: number;
  /** How long an agent may take to open a session. */
  readonly openSeconds?: number;
  /** Told of a failure that the worker outlives. */
  onError(error: unknown): void;
  /** Told when the server cannot be reached, once for each outage. */
  onOutage?(error: Error): void;
}

const OPEN_SECONDS = 600;
const IDLE_SECONDS = 30;
const STOP_GRACE_SECONDS = 5;
/** How long after the agents have stopped the worker still tries to tell the server. */
const FAREWELL_MS = 5000;
const ASK_AGAIN_MS = 500;

/** Claims sessions and runs their turns. It knows the server only through the protocol. */
export class Worker {
  /** Ends when the worker stops claiming. It fails if the server refuses the worker, as for a revoked key. */
  readonly claiming: Promise<void>;
  private readonly held = new Map<HeldSession, Promise<void>>();
  private readonly room = new Room();
  private readonly heartbeats: Heartbeats;
  private readonly stopping = new AbortController();
  private readonly hurried = new AbortController();
  /** Ends the wait of a full worker: a session has left, or the worker stops. */
  private whileFull = new AbortController();

  constructor(private readonly options: WorkerOptions) {
    setMaxListeners(0, this.hurried.signal);
    this.heartbeats = new Heartbeats(options.protocol, () => this.sessions);
    this.claiming = this.claimUntilStopped();
  }

  /** Takes no new turn, waits out the drain time, interrupts what still runs, and lets every session go. */
  async stop(): Promise<void> {
    const { drainSeconds, stopGraceSeconds = STOP_GRACE_SECONDS } = this.options;
    this.stopping.abort();
    this.whileFull.abort();
    for (const session of this.sessions) session.leave();

    const abandoned = new AbortController();
    const timers = [
      setTimeout(() => this.hurried.abort(), FAREWELL_MS),
      setTimeout(() => this.sessions.forEach((session) => session.interrupt()), drainSeconds * 1000),
      setTimeout(
        () => abandoned.abort(),
        (drainSeconds + stopGraceSeconds * (1 + CHECKPOINT_GRACES)) * 1000 + FAREWELL_MS,
      ),
    ];
    const allGone = this.claiming.catch(() => {}).then(() => Promise.all(this.held.values()));
    await Promise.race([allGone, once(abandoned.signal, 'abort')]);
    for (const session of this.sessions) session.kill();
    for (const timer of timers) clearTimeout(timer);
    this.heartbeats.stop();
  }

  private get sessions(): HeldSession[] {
    return [...this.held.keys()];
  }

  private async claimUntilStopped(): Promise<void> {
    while (!this.stopping.signal.aborted) {
      const free = this.options.maxSessions - this.held.size;
      const { signal } = free > 0 ? this.stopping : (this.whileFull = new AbortController());
      try {
        await (free > 0 ? this.fill(free, signal) : this.makeRoom(signal));
      } catch (error) {
        if (signal.aborted) continue;
        if (isRefusal(error)) throw error;
        this.options.onError(error);
        await sleep(ASK_AGAIN_MS);
      }
    }
  }

  private async fill(max: number, signal: AbortSignal): Promise<void> {
    this.room.makeFor(0, []);
    for (const lease of (await this.claim(max, POLL_SECONDS, signal)).items) this.hold(lease);
  }

  /** While sessions wait, the claim is answered at once. So it is then asked at intervals, until none does. */
  private async makeRoom(signal: AbortSignal): Promise<void> {
    const { waiting } = await this.claim(0, this.room.isWanted ? 0 : POLL_SECONDS, signal);
    this.room.makeFor(waiting, this.sessions);
    if (waiting > 0) await sleep(ASK_AGAIN_MS, undefined, { signal });
  }

  /** With a `wait`, goes on until there is a lease or a waiting session. */
  private claim(max: number, wait: number, signal: AbortSignal): Promise<Claimed> {
    const { protocol, workerId, profiles, onOutage } = this.options;
    const poll = async (): Promise<Claimed | null> => {
      const claimed = await protocol.claim({ worker_id: workerId, profiles, max, wait }, signal);
      return wait === 0 || claimed.items.length > 0 || claimed.waiting > 0 ? claimed : null;
    };
    return polling(poll, signal, onOutage);
  }

  private hold(lease: Lease): void {
    const {
      openSeconds = OPEN_SECONDS,
      idleSeconds = IDLE_SECONDS,
      stopGraceSeconds = STOP_GRACE_SECONDS,
    } = this.options;
    const session = new HeldSession(lease, {
      ...this.options,
      idleSeconds,
      openSeconds,
      stopGraceSeconds,
      hurried: this.hurried.signal,
      onBreak: () => this.room.takeIfWanted(session),
    });
    if (this.stopping.signal.aborted) session.leave();
    const gone = session.run().then(() => {
      this.held.delete(session);
      this.whileFull.abort();
    });
    this.held.set(session, gone);
    this.heartbeats.keepUpWith(lease.lease_seconds);
  }
}
