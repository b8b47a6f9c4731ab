import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { type Caller, decideWorkspace, type Workspace, type WorkspaceCommand } from '@turnlog/domain';
import { CatalogFollower } from './catalog-follower.js';
import { WorkspaceStore } from './workspace-store.js';

/** Carries any of the domain's commands to the workspace, and gives the workspace after it. */
export class ChangeWorkspaceCommand extends Command<Workspace> {
  constructor(
    readonly command: WorkspaceCommand,
    readonly caller: Caller,
  ) {
    super();
  }
}

@CommandHandler(ChangeWorkspaceCommand)
export class ChangeWorkspaceHandler implements ICommandHandler<ChangeWorkspaceCommand> {
  constructor(
    private readonly store: WorkspaceStore,
    private readonly follower: CatalogFollower,
  ) {}

  async execute({ command, caller }: ChangeWorkspaceCommand): Promise<Workspace> {
    const { workspace } = this.store;
    const before = workspace.state.catalogSeq;
    await workspace.change(caller, (state) => decideWorkspace(state, command, caller));
    if (workspace.state.catalogSeq !== before) await this.follower.followNow();
    return workspace.state;
  }
}
