import { Injectable, Logger, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { BlobStore } from '@turnlog/blobs';
import { type CheckpointFiles, keptFiles, type Session, unrestricted } from '@turnlog/domain';
import { ReadModels } from '@turnlog/projections';
import { SessionCache } from '../sessions/session-cache.js';
import { CheckpointStore, filesOf } from './checkpoint-store.js';

/** A session as it stood when it was noted, one pass before its blobs are deleted. */
interface Noted {
  readonly kept: readonly CheckpointFiles[];
  readonly prunedAt: number;
}

/** The time between passes, and so the least that a download or a backup has to finish with a pruned checkpoint. */
const GRACE_MS = 15 * 60_000;
/** Notes are lost with their process, so a start looks this far behind the last pruned checkpoint. */
const LOOK_BACK_MS = 24 * 3_600_000;
/** Covers the clocks of other nodes, and appends that were under way. */
const OVERLAP_MS = 60_000;
const PAGE = 500;

/** Deletes the blobs that only pruned checkpoints name. Any node may: it is safe to do twice. */
@Injectable()
export class Pruner implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly logger = new Logger('Pruner');
  private noted = new Map<string, Noted>();
  private since: number | undefined;
  private timer: NodeJS.Timeout | undefined;
  private isStopped = false;

  constructor(
    private readonly readModels: ReadModels,
    private readonly cache: SessionCache,
    private readonly checkpoints: CheckpointStore,
    private readonly blobs: BlobStore,
  ) {}

  onApplicationBootstrap(): void {
    this.timer = setTimeout(async () => {
      await this.pass().catch((error: unknown) => this.logger.error(`Pruning will be tried again: ${error}`));
      if (!this.isStopped) this.timer!.refresh();
    }, GRACE_MS).unref();
  }

  onModuleDestroy(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  async pass(): Promise<void> {
    const failed = new Map<string, Noted>();
    for (const [sessionId, noted] of this.noted) {
      if (this.isStopped) return;
      await this.prune(sessionId, noted).catch((error: unknown) => {
        if (failed.set(sessionId, noted).size === 1)
          this.logger.error(`Pruning will be tried again: ${error}`);
      });
    }
    this.noted = failed;
    await this.takeNotes();
  }

  private takeNotes(): Promise<void> {
    const now = Date.now();
    return this.readModels.current(async (db) => {
      this.since ??=
        Number((await db.session.aggregate({ _max: { prunedAt: true } }))._max.prunedAt) - LOOK_BACK_MS;
      const due = await db.session.findMany({
        where: { prunedAt: { gt: this.since } },
        select: { id: true },
      });
      while (due.length > 0) {
        const ids = due.splice(-PAGE).map(({ id }) => id);
        for (const { state } of await db.session.findMany({
          where: { id: { in: ids } },
          select: { state: true },
        })) {
          const session = JSON.parse(state) as Session;
          this.noted.set(session.id, { kept: keptFiles(session), prunedAt: Date.parse(session.prunedAt!) });
        }
      }
      this.since = now - OVERLAP_MS;
    });
  }

  /** A later checkpoint names only blobs of the one before it, and blobs uploaded since, which are too young to go. */
  private async prune(sessionId: string, { kept, prunedAt }: Noted): Promise<void> {
    const space = filesOf(sessionId);
    const keptNow = keptFiles(await this.cache.currentSession(unrestricted(sessionId)));
    const named = new Set<string | null>();
    const outputsByManifest = new Map([...kept, ...keptNow].map((each) => [each.manifest, each.outputs]));
    for (const [manifest, outputs] of outputsByManifest) {
      const read = await this.checkpoints.manifestOf(sessionId, manifest);
      // Another node has pruned further.
      if (!read) return;
      for (const sha256 of [manifest, outputs, ...read.blobs]) named.add(sha256);
    }

    for await (const { sha256, storedAt } of this.blobs.list(space)) {
      if (named.has(sha256) || storedAt > prunedAt) continue;
      // It may have been uploaded again since it was listed.
      const facts = await this.blobs.describe(space, sha256);
      if (facts && facts.storedAt <= prunedAt) await this.blobs.remove(space, sha256);
    }
  }
}
