import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import { ReadModels } from '@turnlog/projections';
import { WorkspaceStore } from '../workspace/workspace-store.js';

export interface WorkCount {
  /** Sessions that wait for a worker. */
  readonly waiting: number;
  readonly leased: number;
}

/** Over all nodes, as far as it is projected. It does not wait for a projector that is behind. */
export class CountWorkQuery extends Query<WorkCount> {}

@QueryHandler(CountWorkQuery)
export class CountWorkHandler implements IQueryHandler<CountWorkQuery> {
  constructor(
    private readonly readModels: ReadModels,
    private readonly store: WorkspaceStore,
  ) {}

  execute(): Promise<WorkCount> {
    // With the profiles named, the index skips the sessions that do not wait.
    const profileId = { in: [...this.store.workspace.state.profiles.keys()] };
    return this.readModels.asProjected(async (db) => ({
      waiting: await db.session.count({ where: { profileId, claimableSince: { gte: 0 } } }),
      leased: await db.session.count({ where: { leaseEpoch: { gt: 0 } } }),
    }));
  }
}
