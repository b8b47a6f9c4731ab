export interface LeaseKey {
  readonly sessionId: string;
  readonly epoch: number;
}

export interface HeldLease extends LeaseKey {
  /** Null for a worker outside any server. */
  readonly builtInWorkerId: string | null;
}

/** When each lease was last heard of. Heartbeats are no events, and no generation holds them. */
export abstract class Heartbeats {
  abstract readonly leaseSeconds: number;

  abstract beat(leases: readonly LeaseKey[]): Promise<void>;

  /** Of all the leases that are held, those silent for a whole period. One never heard of starts a period now. */
  abstract silent(held: readonly HeldLease[]): Promise<HeldLease[]>;

  /** Whether its worker is known to have ended with an earlier server, so that waiting for it is of no use. */
  abstract diedWithItsServer(lease: HeldLease): boolean;
}

export const leaseName = ({ sessionId, epoch }: LeaseKey): string => `${sessionId}/${epoch}`;

/** For the embedded store, which has one server. */
export class LocalHeartbeats extends Heartbeats {
  private heardAt = new Map<string, number>();

  constructor(
    readonly leaseSeconds: number,
    private readonly builtInWorkerId: string,
  ) {
    super();
  }

  async beat(leases: readonly LeaseKey[]): Promise<void> {
    for (const lease of leases) this.heardAt.set(leaseName(lease), performance.now());
  }

  async silent(held: readonly HeldLease[]): Promise<HeldLease[]> {
    const now = performance.now();
    this.heardAt = new Map(held.map(leaseName).map((key) => [key, this.heardAt.get(key) ?? now]));
    return held.filter((lease) => now - this.heardAt.get(leaseName(lease))! > this.leaseSeconds * 1000);
  }

  diedWithItsServer({ builtInWorkerId }: HeldLease): boolean {
    return builtInWorkerId !== null && builtInWorkerId !== this.builtInWorkerId;
  }
}
