import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { catalogOf, type SessionCommand } from '@turnlog/domain';
import { Storage } from '../workspace/storage.js';
import { WorkspaceStore } from '../workspace/workspace-store.js';
import type { SessionRequest } from './command-group.js';
import { type Outcome, SessionWriter } from './session-writer.js';

/** Carries any of the domain's commands to an existing session. */
export class ChangeSessionCommand extends Command<Outcome> {
  constructor(readonly request: SessionRequest) {
    super();
  }
}

@CommandHandler(ChangeSessionCommand)
export class ChangeSessionHandler implements ICommandHandler<ChangeSessionCommand> {
  constructor(
    private readonly writer: SessionWriter,
    private readonly store: WorkspaceStore,
    private readonly storage: Storage,
  ) {}

  execute({ request }: ChangeSessionCommand): Promise<Outcome> {
    const informing = this.withFacts(request.command);
    if (!informing) return this.writer.execute(request);
    return Promise.resolve(informing).then((command) => this.writer.execute({ ...request, command }));
  }

  /** What a command needs to know of the workspace, if anything. */
  private withFacts(command: SessionCommand): Promise<SessionCommand> | SessionCommand | undefined {
    const workspace = this.store.workspace.state;
    switch (command.type) {
      case 'sendMessage':
        return this.storage
          .room()
          .then((storageRoom) => ({ ...command, storageRoom, catalog: catalogOf(workspace) }));
      case 'startTurn':
        return { ...command, catalog: catalogOf(workspace) };
      case 'changeProfile':
        return this.store.refresh().then((current) => ({ ...command, catalog: catalogOf(current) }));
      case 'reportUsage':
      case 'endTurn':
        return command.usage && { ...command, price: workspace.prices.get(command.usage.model) };
      default:
        return undefined;
    }
  }
}
