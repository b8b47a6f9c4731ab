import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { type Caller, type Project, workspaceEvent } from '@turnlog/domain';
import { newId } from '../ids.js';
import { WorkspaceStore } from './workspace-store.js';

export class CreateProjectCommand extends Command<Project> {
  constructor(
    readonly name: string,
    readonly caller: Caller,
  ) {
    super();
  }
}

@CommandHandler(CreateProjectCommand)
export class CreateProjectHandler implements ICommandHandler<CreateProjectCommand> {
  constructor(private readonly store: WorkspaceStore) {}

  async execute({ name, caller }: CreateProjectCommand): Promise<Project> {
    const id = newId();
    const created = workspaceEvent('project.created', { project_id: id, name, created_by: caller.actor.id });
    await this.store.workspace.change(caller, () => [created]);
    return this.store.project(id);
  }
}
