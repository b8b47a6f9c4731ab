import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import {
  type Catalog,
  catalogOf,
  hasStandingChanged,
  type Session,
  SYSTEM,
  unrestricted,
} from '@turnlog/domain';
import { type ReadModelClient, ReadModels } from '@turnlog/projections';
import { SessionWriter } from '../sessions/session-writer.js';
import { WorkspaceStore } from './workspace-store.js';

const SESSIONS_AT_ONCE = 500;
/** Finds what a crash left undone, and sessions that another node opened on an older catalog. */
const LOOK_EVERY_MS = 5000;
const ANSWER_WITHIN_MS = 3000;

/** Tells open sessions of a change to the catalog, each by an event of its own. Any node may: a repeat decides nothing. */
@Injectable()
export class CatalogFollower implements OnApplicationBootstrap, OnModuleDestroy {
  private lastPass: Promise<void> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;
  private isStopped = false;

  constructor(
    private readonly store: WorkspaceStore,
    private readonly readModels: ReadModels,
    private readonly writer: SessionWriter,
  ) {}

  onApplicationBootstrap(): void {
    this.timer = setTimeout(
      () => void this.pass().then(() => this.isStopped || this.timer!.refresh()),
      LOOK_EVERY_MS,
    );
  }

  onModuleDestroy(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  /** Resolves once all sessions know, or after a few seconds if there are too many, and the rest follow. */
  followNow(): Promise<void> {
    return Promise.race([this.pass(), sleep(ANSWER_WITHIN_MS, undefined, { ref: false })]);
  }

  private pass(): Promise<void> {
    // A store that is down shows in health, and the next pass goes on.
    return (this.lastPass = this.lastPass.then(() => this.tellAll()).catch(() => {}));
  }

  private async tellAll(): Promise<void> {
    const workspace = await this.store.refresh();
    if (workspace.catalogSeq === 0) return;
    await this.readModels.current((db) => this.tellEachKind(db, catalogOf(workspace)));
  }

  private async tellEachKind(db: ReadModelClient, catalog: Catalog): Promise<void> {
    // One step along the index for each kind of session, however many sessions there are of it.
    for (let key = ''; !this.isStopped;) {
      const sample = await db.session.findFirst({
        where: { catalogKey: { gt: key } },
        orderBy: { catalogKey: 'asc' },
        select: { catalogKey: true, state: true },
      });
      if (!sample) return;
      key = sample.catalogKey!;
      const session = JSON.parse(sample.state) as Session;
      if (!hasStandingChanged(session.standing, catalog.standingOf(session))) continue;

      const command = { type: 'followCatalog', catalog } as const;
      for (let after: string | undefined = ''; after !== undefined && !this.isStopped;) {
        const rows: { id: string }[] = await db.session.findMany({
          where: { catalogKey: key, id: { gt: after } },
          orderBy: { id: 'asc' },
          take: SESSIONS_AT_ONCE,
          select: { id: true },
        });
        await Promise.allSettled(
          rows.map(({ id }) => this.writer.execute({ ref: unrestricted(id), command, caller: SYSTEM })),
        );
        after = rows.at(-1)?.id;
      }
    }
  }
}
