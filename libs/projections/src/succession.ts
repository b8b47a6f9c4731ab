import { Logger } from '@nestjs/common';
import { Refusal, unavailable } from '@turnlog/domain';
import type { EventLog, Position } from '@turnlog/log';
import pLimit from 'p-limit';
import { settle, type Shelf, stageOf } from './generations/shelf.js';
import { RunningGeneration } from './running-generation.js';

const REVIEW_MS = 1000;

/**
 * Which generation this node serves, and which it builds to replace it. All that nodes must agree on is in
 * the store, so every node joins a rebuild that one has begun, and a crash loses no more than a batch.
 */
export class Succession {
  next: RunningGeneration | undefined;
  private readonly logger = new Logger('Projector');
  private readonly replaced = new Set<RunningGeneration>();
  private readonly oneAtATime = pLimit(1);
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;

  private constructor(
    private readonly log: EventLog,
    readonly shelf: Shelf,
    public live: RunningGeneration,
  ) {}

  static async open(log: EventLog, shelf: Shelf): Promise<Succession> {
    const succession = new Succession(log, shelf, await RunningGeneration.start(log, await shelf.openLive()));
    await succession.review();
    return succession;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.timer);
    // Waits for the step that is under way.
    await this.oneAtATime(() => {});
    await Promise.all([this.live, this.next, ...this.replaced].map((each) => each?.close()));
  }

  notice(position: Position): void {
    this.live.projector.notice(position);
    this.next?.projector.notice(position);
  }

  /** Begins a rebuild, unless one is under way. */
  reproject(): Promise<void> {
    return this.inTurn(async () => {
      await this.settleNext();
      await this.findNext(true);
    });
  }

  cancel(): Promise<void> {
    return this.inTurn(async () => {
      await this.findNext(false);
      if (!this.next || (await settle(this.next.generation, 'cancelled')) !== 'cancelled')
        throw new Refusal('NOT_REPROJECTING', 'No rebuild is under way.');
      await this.abandon(this.next);
    });
  }

  /** Brings this node up to what the store says. A store that is down shows in health, and is tried again. */
  async review(): Promise<void> {
    await this.inTurn(async () => {
      const stored = await this.shelf.store.list();
      const { name } = this.live.generation;
      if (this.next && !stored.includes(this.next.generation.name)) await this.abandon(this.next);
      const isLost = !stored.includes(name);
      if (isLost || stored.some((each) => this.shelf.mayFollow(each, name))) await this.findNext(isLost);
      await this.settleNext();
      await this.shelf.sweep(stored, this.live.generation);
    }).catch(() => {});
    clearTimeout(this.timer);
    if (!this.isClosed) this.timer = setTimeout(() => void this.review(), REVIEW_MS).unref();
  }

  private inTurn(step: () => Promise<void>): Promise<void> {
    const done = this.oneAtATime(() => (this.isClosed ? undefined : step()));
    return done.catch((error: unknown) => {
      throw error instanceof Refusal ? error : unavailable('The database', error);
    });
  }

  private async findNext(isWanted: boolean): Promise<void> {
    if (this.next) return;
    const generation = await this.shelf.openSuccessor(this.live.generation, isWanted);
    if (!generation) return;
    this.next = await RunningGeneration.start(this.log, generation);
    this.logger.log(`Rebuilding the read models as ${generation.name}`);
    void this.next.projector.reachedEnd.then(() => this.review());
  }

  private async settleNext(): Promise<void> {
    const { next } = this;
    if (!next) return;
    const isReady = next.projector.hasReachedEnd;
    const stage = await (isReady ? settle(next.generation, 'live') : stageOf(next.generation));
    if (stage === 'cancelled') return this.abandon(next);
    if (!isReady) return;

    const replaced = this.live;
    this.replaced.add(replaced);
    this.live = next;
    this.next = undefined;
    this.logger.log(`The rebuilt read models ${next.generation.name} are live`);
    void replaced
      .closeWhenUnread()
      .finally(() => this.replaced.delete(replaced))
      .then(() => this.review())
      .catch((error: unknown) => this.logger.error(`Closing a replaced generation failed: ${error}`));
  }

  private async abandon(next: RunningGeneration): Promise<void> {
    this.next = undefined;
    this.logger.log(`The rebuild of ${next.generation.name} was given up`);
    this.shelf.reject(next.generation.name);
    await next.close();
    await this.shelf.drop(next.generation.name);
  }
}
