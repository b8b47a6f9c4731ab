import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { bootstrapProject, type Caller } from '@turnlog/domain';
import { newId } from '../ids.js';
import { creation } from '../sessions/create-session.command.js';
import { SessionWriter } from '../sessions/session-writer.js';
import { WorkspaceStore } from './workspace-store.js';

/** Opens the project's one technical session, and gives its id. */
export class BootstrapRepositoryCommand extends Command<string> {
  constructor(
    readonly bootstrap: { projectId: string; repositoryId: string; traceParent: string | null },
    readonly caller: Caller,
  ) {
    super();
  }
}

@CommandHandler(BootstrapRepositoryCommand)
export class BootstrapRepositoryHandler implements ICommandHandler<BootstrapRepositoryCommand> {
  constructor(
    private readonly store: WorkspaceStore,
    private readonly writer: SessionWriter,
  ) {}

  // The link is decided first, in the workspace's stream. A retry after a crash finds it and creates the session.
  async execute({ bootstrap, caller }: BootstrapRepositoryCommand): Promise<string> {
    const { projectId, repositoryId } = bootstrap;
    await this.store.project(projectId);
    await this.store.workspace.change(caller, ({ projects }) =>
      bootstrapProject(projects.get(projectId)!, repositoryId, newId()),
    );

    const sessionId = (await this.store.project(projectId)).bootstrap!.session_id;
    const command = creation({ ...bootstrap, kind: 'criativa' }, caller, true);
    await this.writer.execute({ ref: { sessionId }, command, caller });
    return sessionId;
  }
}
