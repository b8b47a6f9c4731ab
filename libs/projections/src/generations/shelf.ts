import { Logger } from '@nestjs/common';
import { type EventLog, LogUnavailable, readEvent, START } from '@turnlog/log';
import { NO_TOTALS } from '../projecting/totals.js';
import type { Generation, GenerationStore } from './generation.js';
import { GenerationNames } from './names.js';

/** A rebuild starts as `building`. Whichever comes first, a swap or a cancel, settles it for all nodes. */
export type Stage = 'building' | 'live' | 'cancelled';

export async function stageOf({ db }: Generation): Promise<Stage> {
  return (await db.rebuild.findFirstOrThrow()).stage as Stage;
}

/** Gives the stage that holds, which is not the wanted one if another node came first. */
export async function settle(generation: Generation, stage: 'live' | 'cancelled'): Promise<Stage> {
  await generation.db.rebuild.updateMany({ where: { stage: 'building' }, data: { stage } });
  return stageOf(generation);
}

/** The generations in a store: finds those that fit this build and log, makes new ones, and drops the unwanted. */
export class Shelf {
  readonly names: GenerationNames;
  /** Of this build, but cancelled or unreadable. */
  private readonly rejected = new Set<string>();
  private unusedSince = new Map<string, number>();

  constructor(
    readonly store: GenerationStore,
    private readonly log: EventLog,
  ) {
    this.names = new GenerationNames(log.id);
  }

  /** The newest generation that has gone live, or else an empty one. Those of another log go. */
  openLive(): Promise<Generation> {
    return this.store.exclusively(async () => {
      const stored = await this.store.list();
      for (const name of stored.filter((each) => !this.names.isOfThisLog(each))) await this.dropForeign(name);
      return (
        (await this.openNewest(stored, '', ['live'])) ?? (await this.create(this.names.after(stored), 'live'))
      );
    });
  }

  /** A newer generation than the live one: begun by any node, or by this one if it is wanted and there is none. */
  openSuccessor(live: Generation, isWanted: boolean): Promise<Generation | undefined> {
    return this.store.exclusively(async () => {
      const stored = await this.store.list();
      const begun = await this.openNewest(stored, live.name, ['building', 'live']);
      if (begun || !isWanted) return begun;
      return this.create(this.names.after([...stored, live.name]), 'building');
    });
  }

  openForCheck(): Promise<Generation> {
    return this.store.exclusively(() => this.create(this.names.forCheck(), 'building'));
  }

  mayFollow(name: string, liveName: string): boolean {
    return this.names.isOfThisBuild(name) && name > liveName && !this.rejected.has(name);
  }

  reject(name: string): void {
    this.rejected.add(name);
  }

  /** Drops it, unless a node has it open. */
  async drop(name: string): Promise<void> {
    await this.store.exclusively(() => this.store.drop(name));
  }

  /** Drops what the live generation has replaced, and what checks and other builds have left behind. */
  async sweep(stored: readonly string[], live: Generation): Promise<void> {
    const unusedSince = new Map<string, number>();
    for (const name of stored) {
      if (name === live.name || this.mayFollow(name, live.name) || (await this.store.isInUse(name))) continue;
      unusedSince.set(name, this.unusedSince.get(name) ?? performance.now());
      // Only another build's may be wanted again. A check's is left when its connections outlive its own drop.
      const isSpent = this.names.isOfThisBuild(name) || this.names.isOfCheck(name);
      if (isSpent || performance.now() - unusedSince.get(name)! >= this.store.unusedMs) await this.drop(name);
    }
    this.unusedSince = unusedSince;
  }

  private async create(name: string, stage: Stage): Promise<Generation> {
    await this.store.create(name);
    const generation = await this.store.open(name);
    const logId = this.log.id;
    try {
      await generation.db.checkpoint.create({
        data: { logId, position: START, eventCount: 0, ...NO_TOTALS },
      });
      await generation.db.rebuild.create({ data: { logId, stage } });
      return generation;
    } catch (error) {
      await generation.close();
      throw error;
    }
  }

  private async dropForeign(name: string): Promise<void> {
    if (!(await this.store.drop(name)))
      throw new Error('It holds read models of another event log, and running nodes use them.');
    new Logger('Projector').warn(
      'The read models were built from another event log. They are dropped and built anew.',
    );
  }

  private async openNewest(
    stored: readonly string[],
    afterName: string,
    stages: readonly Stage[],
  ): Promise<Generation | undefined> {
    for (const name of stored
      .filter((each) => this.mayFollow(each, afterName))
      .sort()
      .reverse()) {
      let generation: Generation | undefined;
      let stage: Stage | undefined;
      try {
        generation = await this.store.open(name);
        stage = await this.stageIfFitting(generation);
        if (stage && stages.includes(stage)) return generation;
      } catch (error) {
        // A broken generation is worth no more than a missing one. One that is out of reach is tried again.
        if (error instanceof LogUnavailable || !this.store.isDamage(error)) {
          await generation?.close();
          throw error;
        }
      }
      await generation?.close();
      if (stage !== 'building') this.reject(name);
    }
    return undefined;
  }

  /** Nothing if the log no longer holds the last event that it projected, as after a restore. */
  private async stageIfFitting(generation: Generation): Promise<Stage | undefined> {
    const { stream, seq, hash } = await generation.db.checkpoint.findUniqueOrThrow({
      where: { logId: this.log.id },
    });
    const fits = stream === null || (await readEvent(this.log, stream, seq!))?.hash === hash;
    return fits ? stageOf(generation) : undefined;
  }
}
