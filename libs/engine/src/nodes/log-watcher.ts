import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnModuleDestroy, type OnApplicationBootstrap } from '@nestjs/common';
import { CREDENTIALS_STREAM, EventLog, type Growth, sessionIdOf, WORKSPACE_STREAM } from '@turnlog/log';
import { SessionCache } from '../sessions/session-cache.js';
import { LiveTails } from '../tails/live-tails.js';
import { WaitingClaims } from '../work/waiting-claims.js';
import { WorkspaceStore } from '../workspace/workspace-store.js';

const RETRY_MS = 500;

/** Brings what other nodes append to those who wait on this one. It reads only streams that someone waits for. */
@Injectable()
export class LogWatcher implements OnApplicationBootstrap, OnModuleDestroy {
  /** The streams being read, and whether each has grown since its read began. */
  private readonly reading = new Map<string, boolean>();
  private isStopped = false;

  constructor(
    private readonly log: EventLog,
    private readonly cache: SessionCache,
    private readonly tails: LiveTails,
    private readonly claims: WaitingClaims,
    private readonly workspace: WorkspaceStore,
  ) {}

  // Not onModuleInit: waiting there lets Fastify fix its routes before Nest has given them its error handler.
  // Watching starts first, so nothing falls between it and the first read.
  async onApplicationBootstrap(): Promise<void> {
    await this.log.watch((grown) => grown.forEach((growth) => this.notice(growth)));
    await this.workspace.refresh();
  }

  onModuleDestroy(): void {
    this.isStopped = true;
  }

  private notice({ stream, lastSeq }: Growth): void {
    if (stream === WORKSPACE_STREAM || stream === CREDENTIALS_STREAM) {
      return void this.catchUp(WORKSPACE_STREAM, () => this.workspace.refresh());
    }
    const sessionId = sessionIdOf(stream);
    if (sessionId === undefined || lastSeq <= this.cache.knownSeq(sessionId)) return;
    this.claims.lookAgain();
    if (this.tails.isWatched(sessionId)) {
      void this.catchUp(stream, async () => this.tails.isWatched(sessionId) && this.cache.current(sessionId));
    }
  }

  /** No second notice is promised, so a read that fails is tried until it works. */
  private async catchUp(stream: string, read: () => Promise<unknown>): Promise<void> {
    const isUnderWay = this.reading.has(stream);
    this.reading.set(stream, true);
    if (isUnderWay) return;

    while (this.reading.get(stream) && !this.isStopped) {
      this.reading.set(stream, false);
      await read().catch(async () => {
        this.reading.set(stream, true);
        await sleep(RETRY_MS);
      });
    }
    this.reading.delete(stream);
  }
}
