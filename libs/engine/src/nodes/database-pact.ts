import { setTimeout as sleep } from 'node:timers/promises';
import { type Draft, type RecordedEvent, SYSTEM } from '@turnlog/domain';
import { DATABASES_STREAM, type EventLog } from '@turnlog/log';
import { FoldedStream } from '../workspace/folded-stream.js';

interface Databases {
  adopted?: string;
  proposed?: string;
}

const REVIEW_MS = 500;
const OBJECTION_MS = 6 * REVIEW_MS;

function apply(databases: Databases, { type, payload }: RecordedEvent): void {
  const { database_id: id } = payload as { database_id: string };
  databases.proposed = type === 'database.proposed' ? id : undefined;
  if (type === 'database.adopted') databases.adopted = id;
}

/**
 * Nodes that keep heartbeats in different databases would take live workers for lost ones, so the log
 * records the one in use. Another may replace it, but only if no running node objects.
 */
export class DatabasePact {
  private readonly stream: FoldedStream<Databases>;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    log: EventLog,
    private readonly databaseId: string,
  ) {
    this.stream = new FoldedStream(log, DATABASES_STREAM, {}, apply);
  }

  /** False if running nodes use another database. `onReplaced` is for a node that was not there to object. */
  async join(onReplaced: () => void): Promise<boolean> {
    await this.stream.change(SYSTEM, ({ adopted }) =>
      this.isAdopted ? [] : this.record(adopted ? 'proposed' : 'adopted'),
    );
    if (!this.isAdopted) {
      await sleep(OBJECTION_MS);
      await this.stream.change(SYSTEM, ({ proposed }) =>
        proposed === this.databaseId ? this.record('adopted') : [],
      );
    }
    if (this.isAdopted) this.reviewSoon(onReplaced);
    return this.isAdopted;
  }

  leave(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private reviewSoon(onReplaced: () => void): void {
    this.timer = setTimeout(async () => {
      // A log that is down shows in health, and the next review tries again.
      await this.stream
        .change(SYSTEM, ({ proposed }) => (proposed && this.isAdopted ? this.record('adopted') : []))
        .catch(() => {});
      if (!this.isAdopted) onReplaced();
      else if (this.timer) this.reviewSoon(onReplaced);
    }, REVIEW_MS);
  }

  private get isAdopted(): boolean {
    return this.stream.state.adopted === this.databaseId;
  }

  private record(step: 'proposed' | 'adopted'): Draft[] {
    return [{ type: `database.${step}`, payloadJson: JSON.stringify({ database_id: this.databaseId }) }];
  }
}
