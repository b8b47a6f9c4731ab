import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import type { Workspace } from '@turnlog/domain';
import { WorkspaceStore } from './workspace-store.js';

export class GetWorkspaceQuery extends Query<Workspace> {}

@QueryHandler(GetWorkspaceQuery)
export class GetWorkspaceHandler implements IQueryHandler<GetWorkspaceQuery> {
  constructor(private readonly store: WorkspaceStore) {}

  execute(): Promise<Workspace> {
    return this.store.refresh();
  }
}
