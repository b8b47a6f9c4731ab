import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { type Caller, type Create, DEFAULT_LIMITS, DEFAULT_PROFILE_ID, notFound } from '@turnlog/domain';
import { chunkOf, EventLog, readEvent, reservationStream, SeqConflict } from '@turnlog/log';
import { newId } from '../ids.js';
import { EMPTY_STREAM, type Idempotency, seal } from '../sealing.js';
import { WorkspaceStore } from '../workspace/workspace-store.js';
import { idempotencyConflict } from './command-group.js';
import { type Outcome, SessionWriter } from './session-writer.js';

export interface NewSession extends Pick<Create, 'projectId' | 'kind' | 'title' | 'message' | 'traceParent'> {
  readonly profileId?: string;
  readonly agentReleaseId?: string;
  readonly repositoryId?: string;
}

export class CreateSessionCommand extends Command<Outcome> {
  constructor(
    readonly session: NewSession,
    readonly caller: Caller,
    readonly idempotency?: Idempotency,
  ) {
    super();
  }
}

/** Adds to a request the facts that a session takes from its caller and the installation. */
export function creation(session: NewSession, caller: Caller, technical: boolean): Create {
  const {
    projectId,
    kind,
    title,
    message,
    traceParent,
    profileId = DEFAULT_PROFILE_ID,
    repositoryId = null,
  } = session;
  const facts = { technical, createdBy: caller.actor.id, limits: DEFAULT_LIMITS };
  return { type: 'create', projectId, kind, title, message, traceParent, profileId, repositoryId, ...facts };
}

@CommandHandler(CreateSessionCommand)
export class CreateSessionHandler implements ICommandHandler<CreateSessionCommand> {
  constructor(
    private readonly log: EventLog,
    private readonly writer: SessionWriter,
    private readonly workspace: WorkspaceStore,
  ) {}

  async execute({ session, caller, idempotency }: CreateSessionCommand): Promise<Outcome> {
    const command = creation(session, caller, false);
    await this.workspace.project(session.projectId);
    // An installation has one profile, and no agent release or repository.
    if (command.profileId !== DEFAULT_PROFILE_ID) throw notFound('profile_id', command.profileId);
    if (session.agentReleaseId !== undefined) throw notFound('agent_release_id', session.agentReleaseId);
    if (session.repositoryId !== undefined) throw notFound('repository_id', session.repositoryId);

    const sessionId = idempotency ? await this.reserveId(idempotency, caller) : newId();
    return this.writer.execute({ ref: { sessionId }, command, caller, idempotency });
  }

  /** The first to write the key's own stream picks the id, so every retry on every node creates the same session. */
  private async reserveId({ key, request }: Idempotency, caller: Caller): Promise<string> {
    const stream = reservationStream(key);
    const ours = { session_id: newId(), request };
    const events = seal(
      stream,
      EMPTY_STREAM,
      [{ type: 'session.reserved', payloadJson: JSON.stringify(ours) }],
      caller,
    );
    try {
      await this.log.append(chunkOf(stream, events));
      return ours.session_id;
    } catch (error) {
      if (!(error instanceof SeqConflict)) throw error;
    }
    const theirs = (await readEvent(this.log, stream, 1))!.payload as typeof ours;
    if (theirs.request !== request) throw idempotencyConflict();
    return theirs.session_id;
  }
}
