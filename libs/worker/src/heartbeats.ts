import type { LeaseRef, WorkerProtocol } from '@turnlog/sdk';
import type { HeldSession } from './held-session.js';

const BEATS_PER_LEASE = 5;

const keyOf = ({ session_id, epoch }: LeaseRef): string => `${session_id}/${epoch}`;

/** Renews all of a worker's leases in one call, and kills the sessions that it has lost. */
export class Heartbeats {
  private timer: NodeJS.Timeout | undefined;
  private leaseSeconds = Infinity;

  constructor(
    private readonly protocol: WorkerProtocol,
    private readonly held: () => HeldSession[],
  ) {}

  /** Beats often enough for the shortest lease that was ever given. */
  keepUpWith(leaseSeconds: number): void {
    if (leaseSeconds >= this.leaseSeconds) return;
    this.stop();
    this.leaseSeconds = leaseSeconds;
    // The next beat is the retry.
    this.timer = setInterval(() => this.beat().catch(() => {}), (leaseSeconds * 1000) / BEATS_PER_LEASE);
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private async beat(): Promise<void> {
    const sessions = this.held();
    if (sessions.length === 0) return;
    const leases = sessions.map(({ lease: { session_id, epoch } }) => ({ session_id, epoch }));
    const lost = new Set((await this.protocol.heartbeat(leases)).lost.map(keyOf));
    for (const session of sessions) if (lost.has(keyOf(session.lease))) session.kill();
  }
}
