import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import {
  type Caller,
  decideWorkspace,
  FAKE_PROFILE_ID,
  isReferredTo,
  notFound,
  planSession,
  readingSight,
  Refusal,
  unrestricted,
} from '@turnlog/domain';
import { newId } from '../ids.js';
import { SessionWriter } from '../sessions/session-writer.js';
import { WorkspaceStore } from './workspace-store.js';

/** The ACP worker knows the clone's turn by these very words, and cannot import them. */
const CLONE_MESSAGE = "Clone the project's repository.";

/** Opens the project's one technical session, and gives its id. */
export class BootstrapRepositoryCommand extends Command<string> {
  constructor(
    readonly bootstrap: {
      projectId: string;
      repositoryId: string;
      profileId?: string;
      traceParent: string | null;
    },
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
    const { profiles, defaultProfileId, repositories } = await this.store.refresh();
    const { projectId, repositoryId, profileId = defaultProfileId } = bootstrap;
    // The fake agent has no workspace, and a repository outside the catalog is provisioned elsewhere.
    const message =
      profileId !== FAKE_PROFILE_ID && repositories.has(repositoryId) ? CLONE_MESSAGE : undefined;
    if (!profiles.has(profileId)) throw notFound('profileId', profileId);
    const link = { type: 'bootstrapProject', projectId, repositoryId, sessionId: newId() } as const;
    await workspace.change(caller, (state) => decideWorkspace(state, link, caller));

    const sessionId = workspace.state.projects.get(projectId)!.bootstrap!.session_id;
    const command = planSession(
      workspace.state,
      { ...bootstrap, message, kind: 'criativa', technical: true },
      caller,
    );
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
