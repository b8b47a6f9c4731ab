import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { catalogOf, type SessionCommand } from '@turnlog/domain';
import { CheckpointStore } from '../files/checkpoint-store.js';
import { Storage } from '../workspace/storage.js';
import { WorkspaceStore } from '../workspace/workspace-store.js';
import type { SessionRequest } from './command-group.js';
import { SessionCache } from './session-cache.js';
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
    private readonly cache: SessionCache,
    private readonly checkpoints: CheckpointStore,
  ) {}

  execute({ request }: ChangeSessionCommand): Promise<Outcome> {
    const informing = this.withFacts(request);
    if (!informing) return this.writer.execute(request);
    return Promise.resolve(informing).then((command) => this.writer.execute({ ...request, command }));
  }

  /** What a command needs to know from outside its session, if anything. */
  private withFacts({ ref, command }: SessionRequest): Promise<SessionCommand> | SessionCommand | undefined {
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
        return { ...command, price: workspace.prices.get(command.usage.model) };
      case 'endTurn':
        return this.cache.heldSession(ref.sessionId, command.lease).then(async (session) => ({
          ...command,
          price: command.usage && workspace.prices.get(command.usage.model),
          // Only the lease's holder adds checkpoints, so the kept ones stay as they are until this is decided.
          ...(session.runningTurn?.id === command.turnId &&
            (await this.checkpoints.admit(session, command.manifest))),
        }));
      default:
        return undefined;
    }
  }
}
