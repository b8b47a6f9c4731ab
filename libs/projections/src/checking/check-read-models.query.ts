import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import { Refusal, unavailable } from '@turnlog/domain';
import { EventLog, LogUnavailable, type Position } from '@turnlog/log';
import type { Generation, Snapshot } from '../generations/generation.js';
import type { Progress } from '../projecting/batch.js';
import { Batches } from '../projecting/batches.js';
import { TABLES } from '../projecting/tables.js';
import { ReadModels } from '../read-models.js';
import { compareTable, type Difference } from './compare.js';

export interface CheckResult {
  readonly generation: string;
  readonly eventCount: number;
  readonly rowCount: number;
  readonly differenceCount: number;
  /** The first `MAX_LISTED`. */
  readonly differences: readonly Difference[];
}

export interface CheckWatcher {
  readonly signal: AbortSignal;
  /** Told how much of the log is refolded, from 0 to 1. */
  onProgress(share: number): void;
}

/** Refolds the log into a generation of its own, and compares every row of the live one with it. */
export class CheckReadModelsQuery extends Query<CheckResult> {
  constructor(readonly watcher: CheckWatcher) {
    super();
  }
}

const MAX_LISTED = 10_000;
const COMPARED = [
  ...TABLES,
  { name: 'Stalled', key: ['sessionId'] } as const,
  { name: 'Checkpoint', key: ['logId'] } as const,
];

@QueryHandler(CheckReadModelsQuery)
export class CheckReadModelsHandler implements IQueryHandler<CheckReadModelsQuery> {
  private isRunning = false;

  constructor(
    private readonly log: EventLog,
    private readonly readModels: ReadModels,
  ) {}

  async execute({ watcher }: CheckReadModelsQuery): Promise<CheckResult> {
    if (this.isRunning)
      throw new Refusal('CHECK_RUNNING', 'A check is running. Try again when it has ended.');
    this.isRunning = true;
    const { shelf } = this.readModels.succession;
    let rebuilt: Generation | undefined;
    try {
      rebuilt = await shelf.openForCheck();
      return await this.check(rebuilt, watcher);
    } catch (error) {
      if (error instanceof Refusal || error instanceof LogUnavailable) throw error;
      if (watcher.signal.aborted || !shelf.store.isDamage(error)) throw unavailable('The database', error);
      const advice = 'Reproject to replace it.';
      throw new Refusal(
        'STORE_UNAVAILABLE',
        `The live generation is damaged: ${(error as Error).message}. ${advice}`,
      );
    } finally {
      this.isRunning = false;
      // If this fails, a sweep finds it.
      await rebuilt
        ?.close()
        .then(() => shelf.drop(rebuilt!.name))
        .catch(() => {});
    }
  }

  /** The two are compared at one position, so live writes raise no alarm. Only the last stretch holds a snapshot. */
  private async check(rebuilt: Generation, watcher: CheckWatcher): Promise<CheckResult> {
    const { succession } = this.readModels;
    const first = await this.refold(rebuilt, succession.live.projector.progress.position, watcher);
    return succession.live.read(async ({ generation, projector }) => {
      // Rows so wrong that the projector fails are checked as they stand.
      await projector.caughtUp().catch(() => {});
      return generation.withSnapshot(async (stored) => {
        const [checkpoint] = await stored.select(`SELECT position FROM ${stored.table('Checkpoint')}`);
        const through = BigInt(checkpoint?.position ?? first.position);
        const { eventCount } = await this.refold(rebuilt, through, watcher);
        const found = await rebuilt.withSnapshot((snapshot) => compare(stored, snapshot, watcher.signal));
        return { generation: generation.name, eventCount, ...found };
      });
    });
  }

  private async refold(rebuilt: Generation, through: Position, watcher: CheckWatcher): Promise<Progress> {
    const batches = new Batches(this.log, rebuilt);
    try {
      for (;;) {
        watcher.signal.throwIfAborted();
        const progress = await batches.projectNext({ through, isRebuilding: true });
        if (progress.stalledBy) throw new Refusal('UNKNOWN_EVENT', progress.stalledBy);
        watcher.onProgress(progress.isEnd ? 1 : Number(progress.position) / Number(through));
        if (progress.isEnd) return progress;
      }
    } finally {
      await batches.settled();
    }
  }
}

async function compare(
  stored: Snapshot,
  rebuilt: Snapshot,
  signal: AbortSignal,
): Promise<Omit<CheckResult, 'generation' | 'eventCount'>> {
  const differences: Difference[] = [];
  let differenceCount = 0;
  let rowCount = 0;
  for (const table of COMPARED) {
    signal.throwIfAborted();
    rowCount += await compareTable(table, stored, rebuilt, (difference) => {
      if (differenceCount++ < MAX_LISTED) differences.push(difference);
    });
  }
  return { rowCount, differenceCount, differences };
}
