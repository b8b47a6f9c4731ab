import { setTimeout as sleep } from 'node:timers/promises';
import { ulid } from 'ulid';
import type { Connections } from './connections.js';

export const CHANNEL = 'turnlog_appended';
const PAUSE_MS = 20;

/**
 * Tells other nodes that the log has grown: at once after a quiet time, and else once for many commits.
 * It is no part of the commit, because NOTIFY holds a lock of the whole cluster until its commit is synced.
 */
export class Announcer {
  /** Lets this node pass over its own announcements. */
  readonly sender = ulid();
  private hasNews = false;
  private running: Promise<void> | undefined;

  constructor(private readonly connections: Connections) {}

  announce(): void {
    this.hasNews = true;
    this.running ??= this.run();
  }

  async drained(): Promise<void> {
    await this.running;
  }

  private async run(): Promise<void> {
    while (this.hasNews) {
      this.hasNews = false;
      // The poll finds what a lost announcement was about.
      await this.connections.query({ text: `NOTIFY ${CHANNEL}, '${this.sender}'` }).catch(() => {});
      await sleep(PAUSE_MS);
    }
    this.running = undefined;
  }
}
