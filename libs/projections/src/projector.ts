import { EventEmitter, once } from 'node:events';
import { Logger } from '@nestjs/common';
import { Refusal } from '@turnlog/domain';
import { type EventLog, type Position, START } from '@turnlog/log';
import type { Generation } from './generations/generation.js';
import { projectBatch } from './projecting/batch.js';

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
  private readonly logger = new Logger('Projector');
  private readonly signals = new EventEmitter().setMaxListeners(0);
  private position: Position = START;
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
    this.position = checkpoint.position;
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
    if (this.failuresInARow > 0) return { status: 'failing', failures };
    return { status: this.position < this.endAtStart ? 'catching_up' : 'current', failures };
  }

  notice(position: Position): void {
    if (position <= this.wanted) return;
    this.wanted = position;
    this.signals.emit('written');
  }

  /** Resolves once the rows hold every write that any node has acknowledged. Refuses rather than serve stale rows. */
  async caughtUp(): Promise<void> {
    const wanted = await this.log.end();
    if (this.position >= wanted) return;
    this.notice(wanted);
    const signal = AbortSignal.timeout(READ_PATIENCE_MS);
    this.waitingReads++;
    try {
      if (this.failuresInARow === 0) this.signals.emit('hurry');
      while (this.position < wanted) await once(this.signals, 'progress', { signal });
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
    while (!this.isStopped) {
      try {
        const { position, isEnd } = await this.generation.project((write) =>
          projectBatch(this.log, this.generation, write),
        );
        this.position = position;
        this.failuresInARow = 0;
        this.signals.emit('progress');
        if (isEnd) await this.waitForWork();
      } catch (error) {
        this.failures++;
        this.logger.error(
          `Projecting after position ${this.position} failed, and will be tried again: ${String((error as Error).cause ?? error).trim()}`,
        );
        await this.pause(Math.min(MAX_RETRY_MS, 50 * 2 ** this.failuresInARow++));
      }
    }
  }

  private async waitForWork(): Promise<void> {
    if (this.position >= this.wanted && !this.isStopped) await once(this.signals, 'written');
    if (this.waitingReads === 0) await this.pause(GATHER_MS);
  }

  private async pause(milliseconds: number): Promise<void> {
    if (this.isStopped) return;
    const timer = setTimeout(() => this.signals.emit('hurry'), milliseconds);
    await once(this.signals, 'hurry');
    clearTimeout(timer);
  }
}
