import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';

export interface Claimant {
  readonly by: string;
  readonly workerId: string;
  readonly profiles: readonly string[];
}

/** The workers that have lately asked this node for work. An open claim looks again, and so is noted, every second. */
@Injectable()
export class WorkerRoll {
  private readonly seen = new LRUCache<string, Claimant & { at: number }>({ max: 10_000, ttl: 15_000 });

  note(claimant: Claimant): void {
    this.seen.set(`${claimant.workerId}\n${claimant.by}`, { ...claimant, at: Date.now() });
  }

  recent(): Iterable<Claimant & { at: number }> {
    return this.seen.values();
  }
}
