import { Injectable } from '@nestjs/common';
import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import { ReadModels, type Totals } from '@turnlog/projections';
import { WorkspaceStore } from './workspace-store.js';

/** With less room than this, a message waits for the projector, so that the limit is not overshot by its lag. */
const NEARLY_FULL_BYTES = 16 * 1024 * 1024;

/** How much input the installation holds, and how much more it takes. */
@Injectable()
export class Storage {
  constructor(
    private readonly store: WorkspaceStore,
    private readonly readModels: ReadModels,
  ) {}

  totals(): Promise<Totals> {
    return this.readModels.current((db) => db.checkpoint.findFirstOrThrow());
  }

  async room(): Promise<number | undefined> {
    const limit = this.store.workspace.state.limits.storage_limit_bytes;
    if (limit === null) return undefined;
    const roughly = limit - Number((await this.readModels.totals()).inputBytes);
    return roughly > NEARLY_FULL_BYTES ? roughly : limit - Number((await this.totals()).inputBytes);
  }
}

export class GetStorageQuery extends Query<Totals> {}

@QueryHandler(GetStorageQuery)
export class GetStorageHandler implements IQueryHandler<GetStorageQuery> {
  constructor(private readonly storage: Storage) {}

  execute(): Promise<Totals> {
    return this.storage.totals();
  }
}
