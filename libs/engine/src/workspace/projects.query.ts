import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import type { Project } from '@turnlog/domain';
import { WorkspaceStore } from './workspace-store.js';

export class GetProjectQuery extends Query<Project> {
  constructor(readonly id: string) {
    super();
  }
}

@QueryHandler(GetProjectQuery)
export class GetProjectHandler implements IQueryHandler<GetProjectQuery> {
  constructor(private readonly store: WorkspaceStore) {}

  execute({ id }: GetProjectQuery): Promise<Project> {
    return this.store.project(id);
  }
}

export class ListProjectsQuery extends Query<Project[]> {}

@QueryHandler(ListProjectsQuery)
export class ListProjectsHandler implements IQueryHandler<ListProjectsQuery> {
  constructor(private readonly store: WorkspaceStore) {}

  async execute(): Promise<Project[]> {
    return [...(await this.store.workspace.refresh()).projects.values()];
  }
}
