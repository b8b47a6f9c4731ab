import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import {
  type Caller,
  type Create,
  DEFAULT_LIMITS,
  DEFAULT_PROFILE_ID,
  notFound,
  Refusal,
} from '@turnlog/domain';
import { chunkOf, EventLog, readEvent, reservationStream, SeqConflict } from '@turnlog/log';
import { newId } from '../ids.js';
import { EMPTY_STREAM, type Idempotency, seal } from '../sealing.js';
import { WorkspaceStore } from '../workspace/workspace-store.js';
import { CommandGroup, type SessionRequest } from './command-group.js';
import { emptySnapshot } from './session-cache.js';
import type { SessionRef } from './session-ref.js';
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

    const request = { ref: { sessionId: newId() }, command, caller, idempotency };
    if (!idempotency) return this.writer.execute(request);
    return this.writer.execute({ ...request, ref: await this.reserve(idempotency.key, request) });
  }

  /** The first to write the key's own stream picks the id, so every retry on every node creates the same session. */
  private async reserve(key: string, request: SessionRequest): Promise<SessionRef> {
    // A creation that is going to be refused must not write even this.
    const trial = new CommandGroup(emptySnapshot());
    trial.add(request, null);
    if (trial.verdicts[0] instanceof Refusal) throw trial.verdicts[0];

    const stream = reservationStream(key);
    const ours = { session_id: request.ref.sessionId };
    const reserved = { type: 'session.reserved', payloadJson: JSON.stringify(ours) };
    try {
      await this.log.append(chunkOf(stream, seal(stream, EMPTY_STREAM, [reserved], request.caller)));
      return request.ref;
    } catch (error) {
      if (!(error instanceof SeqConflict)) throw error;
    }
    const theirs = (await readEvent(this.log, stream, 1))!.payload as typeof ours;
    return { sessionId: theirs.session_id };
  }
}
