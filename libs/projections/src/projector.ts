import { EventEmitter, once } from 'node:events';
import { Logger } from '@nestjs/common';
import { Refusal } from '@turnlog/domain';
import { type EventLog, type Position, START } from '@turnlog/log';
import type { Generation } from './generations/generation.js';
import type { Progress } from './projecting/batch.js';
import { Batches } from './projecting/batches.js';

/** While nobody waits for them, writes gather this long, so that many share one transaction. */
const GATHER_MS = 400;
const MAX_RETRY_MS = 2000;
const READ_PATIENCE_MS = 5000;

export interface ProjectorHealth {
  readonly status: 'current' | 'catching_up' | 'failing';
  /** Batches that failed since this process started, each of which was tried again. */
  readonly failures: number;
}

/**
 * Keeps one generation up to date. It is only woken from outside: what it projects, it reads from the log.
 * Every node runs one, and they take turns by the batch, so there is no leader to elect or to lose.
 */
export class Projector {
  progress: Progress = { position: START, eventCount: 0, isEnd: false };
  lastError: { message: string; at: string } | undefined;
  hasReachedEnd = false;
  private readonly logger = new Logger('Projector');
  private readonly signals = new EventEmitter().setMaxListeners(0);
  /** Resolves when it first holds all of the log. */
  readonly reachedEnd: Promise<unknown> = once(this.signals, 'end');
  private began = { ...this.progress, at: performance.now() };
  private endAtStart: Position = START;
  /** The last write that this node knows of. */
  private wanted: Position = START;
  private waitingReads = 0;
  private failures = 0;
  private failuresInARow = 0;
  private isStopped = false;
  private running: Promise<void> | undefined;

  constructor(
    private readonly log: EventLog,
    private readonly generation: Generation,
  ) {}

  async start(): Promise<void> {
    const checkpoint = await this.generation.db.checkpoint.findUniqueOrThrow({
      where: { logId: this.log.id },
    });
    this.progress = {
      position: checkpoint.position,
      eventCount: Number(checkpoint.eventCount),
      isEnd: false,
    };
    if (checkpoint.stalledBy) this.advance({ ...this.progress, stalledBy: checkpoint.stalledBy });
    this.began = { ...this.progress, at: performance.now() };
    this.endAtStart = await this.log.end();
    this.notice(this.endAtStart);
    this.running = this.run();
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    this.signals.emit('written');
    this.signals.emit('hurry');
    await this.running;
  }

  get health(): ProjectorHealth {
    const { failures } = this;
    if (this.failuresInARow > 0 || this.progress.stalledBy) return { status: 'failing', failures };
    return { status: this.progress.position < this.endAtStart ? 'catching_up' : 'current', failures };
  }

  /** How fast it is building, if it still is. */
  paceTo(end: Position): { eventsPerSecond: number; secondsLeft: number } | undefined {
    const { position, eventCount } = this.progress;
    if (this.hasReachedEnd || position <= this.began.position) return undefined;
    const seconds = (performance.now() - this.began.at) / 1000;
    return {
      eventsPerSecond: (eventCount - this.began.eventCount) / seconds,
      secondsLeft: Math.max(0, (seconds * Number(end - position)) / Number(position - this.began.position)),
    };
  }

  notice(position: Position): void {
    if (position <= this.wanted) return;
    this.wanted = position;
    this.signals.emit('written');
  }

  /** Resolves once the rows hold every write that any node has acknowledged. Refuses rather than serve stale rows. */
  async caughtUp(): Promise<void> {
    const wanted = await this.log.end();
    if (this.progress.position >= wanted) return;
    this.notice(wanted);
    const signal = AbortSignal.timeout(READ_PATIENCE_MS);
    this.waitingReads++;
    try {
      if (this.failuresInARow === 0) this.signals.emit('hurry');
      while (this.progress.position < wanted) await once(this.signals, 'progress', { signal });
    } catch {
      throw new Refusal(
        'READ_MODELS_BEHIND',
        'The read models have not caught up with the log yet. Try again shortly.',
      );
    } finally {
      this.waitingReads--;
    }
  }

  private async run(): Promise<void> {
    const batches = new Batches(this.log, this.generation);
    while (!this.isStopped) {
      try {
        const progress = await batches.projectNext({
          isRebuilding: !this.hasReachedEnd && this.waitingReads === 0,
        });
        this.advance(progress);
        this.failuresInARow = 0;
        this.signals.emit('progress');
        if (!progress.isEnd) continue;
        this.hasReachedEnd = true;
        this.signals.emit('end');
        await this.waitForWork();
      } catch (error) {
        this.failures++;
        this.noteError(
          `Projecting after position ${this.progress.position} failed, and will be tried again: ${String((error as Error).cause ?? error).trim()}`,
        );
        await this.pause(Math.min(MAX_RETRY_MS, 50 * 2 ** this.failuresInARow++));
      }
    }
    await batches.settled();
  }

  private advance(progress: Progress): void {
    if (progress.stalledBy && !this.progress.stalledBy) this.noteError(progress.stalledBy);
    this.progress = progress;
  }

  private noteError(message: string): void {
    this.lastError = { message, at: new Date().toISOString() };
    this.logger.error(message);
  }

  private async waitForWork(): Promise<void> {
    if (this.progress.position >= this.wanted && !this.isStopped) await once(this.signals, 'written');
    if (this.waitingReads === 0) await this.pause(GATHER_MS);
  }

  private async pause(milliseconds: number): Promise<void> {
    if (this.isStopped) return;
    const timer = setTimeout(() => this.signals.emit('hurry'), milliseconds);
    await once(this.signals, 'hurry');
    clearTimeout(timer);
  }
}
