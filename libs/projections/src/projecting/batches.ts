import type { EventLog } from '@turnlog/log';
import type { Generation } from '../generations/generation.js';
import { type Batch, foldBatch, type Progress, type Reach } from './batch.js';

/** Projects a log into a generation. While one batch is written, the next is folded. */
export class Batches {
  private ahead: Promise<Batch | undefined> | undefined;

  constructor(
    private readonly log: EventLog,
    private readonly generation: Generation,
  ) {}

  /** Writes the changed rows and the checkpoint together. */
  projectNext(reach: Reach): Promise<Progress> {
    const { log, generation } = this;
    return generation.project(async (write) => {
      const checkpoint = await generation.db.checkpoint.findUniqueOrThrow({ where: { logId: log.id } });
      // What was folded ahead is void if the write failed, or another node has had a turn since.
      const guess = await this.ahead;
      const { changes, progress, folds } =
        guess?.changes.from === checkpoint.position
          ? guess
          : await foldBatch(log, generation, checkpoint, reach);

      const writing = progress.position === changes.from ? undefined : write(changes);
      this.ahead =
        progress.isEnd || progress.stalledBy
          ? undefined
          : foldBatch(log, generation, changes.checkpoint, { ...reach, before: folds }).catch(
              () => undefined,
            );
      await writing;
      return progress;
    });
  }

  /** After this, nothing reads the generation any more. */
  async settled(): Promise<void> {
    await this.ahead;
  }
}
