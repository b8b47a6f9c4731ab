import { setImmediate } from 'node:timers/promises';
import type { AgentEvent } from '@turnlog/sdk';
import { isRefusal } from './failures.js';

// Each event is counted with room for its envelope, so that a batch fits in one append and one request.
const MAX_BATCH_BYTES = 600_000;
const ENVELOPE_BYTES = 800;

/**
 * Sends the writes of a turn in order. Events written while a batch is under way go together in the next.
 * After a write fails, nothing later is sent.
 */
export class Outbox {
  private batch: AgentEvent[] = [];
  private batchBytes = 0;
  private sent: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly send: (events: AgentEvent[]) => Promise<void>,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  /** Resolves at once, unless a full batch is still waiting to be stored. Throws for what JSON cannot hold. */
  add(event: AgentEvent): Promise<void> {
    const json = JSON.stringify(event);
    const bytes = Buffer.byteLength(json) + ENVELOPE_BYTES;
    const isFull = this.batch.length > 0 && this.batchBytes + bytes > MAX_BATCH_BYTES;
    const room = isFull ? this.settled() : Promise.resolve();
    if (isFull || this.batch.length === 0) this.startBatch();
    // A copy, since the agent may change its object before the batch leaves.
    this.batch.push(JSON.parse(json) as AgentEvent);
    this.batchBytes += bytes;
    return room;
  }

  /** Makes a write after all earlier ones, and before any later one. */
  inOrder<Result>(write: () => Promise<Result>): Promise<Result> {
    this.batch = [];
    const written = this.sent.then(write);
    written.catch(this.onFailure);
    this.sent = written;
    return written;
  }

  /** Resolves once all is stored, or has failed. */
  async settled(): Promise<void> {
    await this.sent.catch(() => {});
  }

  private startBatch(): void {
    const batch: AgentEvent[] = [];
    void this.inOrder(async () => {
      // Takes along what the agent writes in the same breath, at the cost of no timer.
      await setImmediate();
      if (this.batch === batch) this.batch = [];
      await this.sendUpToRefusal(batch);
    });
    this.batch = batch;
    this.batchBytes = 0;
  }

  /** A batch is refused whole, so halving it saves the events before the one at fault. */
  private async sendUpToRefusal(events: AgentEvent[]): Promise<void> {
    try {
      await this.send(events);
    } catch (error) {
      if (events.length === 1 || !isRefusal(error)) throw error;
      const half = events.length >> 1;
      await this.sendUpToRefusal(events.slice(0, half));
      await this.sendUpToRefusal(events.slice(half));
    }
  }
}
