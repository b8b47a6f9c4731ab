import { setImmediate } from 'node:timers/promises';
import type { AgentEvent } from '@turnlog/sdk';

// Each event is counted with room for its envelope, so that a batch fits in one append and one request.
const MAX_BATCH_BYTES = 600_000;
const ENVELOPE_BYTES = 800;

/** Sends an agent's events in order. Those written while a batch is under way go together in the next. */
export class Outbox {
  private batch: AgentEvent[] = [];
  private batchBytes = 0;
  private sent: Promise<void> = Promise.resolve();

  constructor(private readonly send: (events: AgentEvent[]) => Promise<void>) {}

  /** Resolves at once, unless a full batch is still waiting to be stored. */
  add(event: AgentEvent): Promise<void> {
    const json = JSON.stringify(event);
    const bytes = Buffer.byteLength(json) + ENVELOPE_BYTES;
    const isFull = this.batch.length > 0 && this.batchBytes + bytes > MAX_BATCH_BYTES;
    const room = isFull ? this.sent : Promise.resolve();
    if (isFull || this.batch.length === 0) this.startBatch();
    // A copy, since the agent may change its object before the batch leaves.
    this.batch.push(JSON.parse(json) as AgentEvent);
    this.batchBytes += bytes;
    return room;
  }

  /** Resolves once all is stored. After a batch fails, nothing later is sent. */
  flushed(): Promise<void> {
    return this.sent;
  }

  private startBatch(): void {
    const batch: AgentEvent[] = (this.batch = []);
    this.batchBytes = 0;
    this.sent = this.sent.then(async () => {
      await setImmediate();
      if (this.batch === batch) this.batch = [];
      await this.send(batch);
    });
    // The failure reaches whoever awaits `flushed`.
    this.sent.catch(() => {});
  }
}
