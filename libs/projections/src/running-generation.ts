import type { EventLog } from '@turnlog/log';
import type { Generation } from './generations/generation.js';
import { Projector } from './projector.js';

/** An open generation with its projector. One that is replaced runs on until its last read has ended. */
export class RunningGeneration {
  private readCount = 0;
  private closing: Promise<void> | undefined;
  private onUnread: (() => void) | undefined;

  private constructor(
    readonly generation: Generation,
    readonly projector: Projector,
  ) {}

  static async start(log: EventLog, generation: Generation): Promise<RunningGeneration> {
    const projector = new Projector(log, generation);
    try {
      await projector.start();
    } catch (error) {
      await generation.close();
      throw error;
    }
    return new RunningGeneration(generation, projector);
  }

  async read<Result>(read: (running: this) => Promise<Result>): Promise<Result> {
    this.readCount++;
    try {
      return await read(this);
    } finally {
      if (--this.readCount === 0) this.onUnread?.();
    }
  }

  async closeWhenUnread(): Promise<void> {
    if (this.readCount > 0) await new Promise<void>((resolve) => (this.onUnread = resolve));
    await this.close();
  }

  close(): Promise<void> {
    return (this.closing ??= this.projector.stop().then(() => this.generation.close()));
  }
}
