import { EventEmitter, once, setMaxListeners } from 'node:events';
import type { Lease, WorkerProtocol } from '@turnlog/sdk';
import type { Agent } from './agent.js';
import { HeldSession } from './held-session.js';
import { retrying } from './retrying.js';

export interface WorkerOptions {
  readonly protocol: WorkerProtocol;
  readonly agent: Agent;
  readonly workerId: string;
  readonly profiles: string[];
  /** The most sessions held at once. */
  readonly maxSessions: number;
  /** How long a stopping worker waits for running turns before it interrupts them. */
  readonly drainSeconds: number;
  onError(error: unknown): void;
}

const CLAIM_WAIT_SECONDS = 30;
const HEARTBEATS_PER_LEASE = 5;
/** How long after the drain the worker still tries to tell the server how its turns ended. */
const FAREWELL_MS = 5000;

/** Claims sessions and runs their turns. It knows the server only through the protocol. */
export class Worker {
  private readonly held = new Map<HeldSession, Promise<void>>();
  private readonly changes = new EventEmitter();
  private readonly stopping = new AbortController();
  private readonly abandoned = new AbortController();
  private heartbeat: NodeJS.Timeout | undefined;
  private readonly claiming: Promise<void>;

  constructor(private readonly options: WorkerOptions) {
    setMaxListeners(0, this.abandoned.signal);
    this.claiming = this.claimUntilStopped().catch((error: unknown) => this.report(error));
  }

  /** Takes no new turn, waits out the drain time, interrupts what still runs, and lets every session go. */
  async stop(): Promise<void> {
    this.stopping.abort();
    for (const session of this.held.keys()) session.leave();
    const drainMs = this.options.drainSeconds * 1000;
    const timers = [
      setTimeout(() => this.held.forEach((_, session) => session.interrupt()), drainMs),
      setTimeout(() => this.abandoned.abort(), drainMs + FAREWELL_MS),
    ];
    await this.claiming;
    await Promise.race([Promise.all(this.held.values()), once(this.abandoned.signal, 'abort')]);
    for (const timer of [...timers, this.heartbeat]) clearTimeout(timer);
  }

  private async claimUntilStopped(): Promise<void> {
    const { protocol, workerId, profiles, maxSessions } = this.options;
    const { signal } = this.stopping;
    while (!signal.aborted) {
      const max = maxSessions - this.held.size;
      if (max > 0) {
        const request = { worker_id: workerId, profiles, max, wait: CLAIM_WAIT_SECONDS };
        for (const lease of (await retrying(() => protocol.claim(request, signal), signal)).items)
          this.hold(lease);
      } else {
        // An idle session must not keep out one that has work.
        for (const session of this.held.keys()) if (session.isIdle) session.leave();
        await once(this.changes, 'change', { signal });
      }
    }
  }

  private hold(lease: Lease): void {
    const { protocol, agent } = this.options;
    const announceChange = (): void => void this.changes.emit('change');
    const session = new HeldSession(lease, {
      protocol,
      agent,
      abandoned: this.abandoned.signal,
      onIdle: announceChange,
    });
    const ended = session.run().catch((error: unknown) => this.report(error));
    this.held.set(session, ended.then(() => this.held.delete(session)).then(announceChange));
    if (this.stopping.signal.aborted) session.leave();
    this.heartbeat ??= setInterval(() => this.beat(), (lease.lease_seconds * 1000) / HEARTBEATS_PER_LEASE);
  }

  private beat(): void {
    const leases = Array.from(this.held.keys(), ({ lease: { session_id, epoch } }) => ({
      session_id,
      epoch,
    }));
    // The next beat is the retry.
    if (leases.length > 0) this.options.protocol.heartbeat(leases).catch(() => {});
  }

  /** Losing a lease and being stopped are part of a worker's life. */
  private report(error: unknown): void {
    const { name, code } = error as { name?: string; code?: string };
    if (code !== 'LEASE_LOST' && name !== 'AbortError') this.options.onError(error);
  }
}
