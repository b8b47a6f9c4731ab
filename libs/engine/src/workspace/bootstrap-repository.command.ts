import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import {
  type Caller,
  decideWorkspace,
  isReferredTo,
  planSession,
  readingSight,
  Refusal,
  unrestricted,
} from '@turnlog/domain';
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
    const outcome = await this.writer.execute({ ref: unrestricted(sessionId), command, caller });
    // Anyone may open sessions in `default`, but sees only their own there.
    if (isReferredTo(await outcome.session(), { sessionId, sight: readingSight(caller) })) return sessionId;
    throw new Refusal(
      'TECHNICAL_SESSION_EXISTS',
      "Another caller has opened the project's technical session.",
    );
  }
}
