import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { type Caller, decideWorkspace, planSession, Refusal, unrestricted } from '@turnlog/domain';
import { newId } from '../ids.js';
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
    const { workspace } = this.store;
    const link = { type: 'bootstrapProject', ...bootstrap, sessionId: newId() } as const;
    await workspace.change(caller, (state) => decideWorkspace(state, link, caller));

    const sessionId = workspace.state.projects.get(bootstrap.projectId)!.bootstrap!.session_id;
    const command = planSession(workspace.state, { ...bootstrap, kind: 'criativa', technical: true }, caller);
    if (command instanceof Refusal) throw command;
    await this.writer.execute({ ref: unrestricted(sessionId), command, caller });
    return sessionId;
  }
}
