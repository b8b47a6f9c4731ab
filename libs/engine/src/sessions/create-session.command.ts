import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { type Caller, type NewSession, planSession, Refusal, unrestricted } from '@turnlog/domain';
import { chunkOf, EventLog, readEvent, reservationStream, SeqConflict } from '@turnlog/log';
import { newId } from '../ids.js';
import { EMPTY_STREAM, type Idempotency, seal } from '../sealing.js';
import { Storage } from '../workspace/storage.js';
import { WorkspaceStore } from '../workspace/workspace-store.js';
import { CommandGroup, type SessionRequest } from './command-group.js';
import { emptySnapshot } from './session-cache.js';
import { type Outcome, SessionWriter } from './session-writer.js';

export class CreateSessionCommand extends Command<Outcome> {
  constructor(
    readonly session: NewSession,
    readonly caller: Caller,
    readonly idempotency?: Idempotency,
  ) {
    super();
  }
}

@CommandHandler(CreateSessionCommand)
export class CreateSessionHandler implements ICommandHandler<CreateSessionCommand> {
  constructor(
    private readonly log: EventLog,
    private readonly writer: SessionWriter,
    private readonly store: WorkspaceStore,
    private readonly storage: Storage,
  ) {}

  async execute({ session, caller, idempotency }: CreateSessionCommand): Promise<Outcome> {
    // A session keeps what it takes now, so it must not miss a change that another node has just acknowledged.
    const planned = planSession(await this.store.refresh(), session, caller);
    if (planned instanceof Refusal) throw planned;

    const command = {
      ...planned,
      storageRoom: session.message === undefined ? undefined : await this.storage.room(),
    };
    const request = { ref: unrestricted(newId()), command, caller, idempotency };
    if (!idempotency) return this.writer.execute(request);
    return this.writer.execute({
      ...request,
      ref: unrestricted(await this.reserveId(idempotency.key, request)),
    });
  }

  /** The first to write the key's own stream picks the id, so every retry on every node creates the same session. */
  private async reserveId(key: string, request: SessionRequest): Promise<string> {
    const stream = reservationStream(key);
    const ours = { session_id: request.ref.sessionId };
    // A creation that is going to be refused must not write even this. It may still repeat one that was not.
    const trial = new CommandGroup(emptySnapshot());
    trial.add(request, null);
    const [verdict] = trial.verdicts;
    if (!(verdict instanceof Refusal)) {
      const reserved = { type: 'session.reserved', payloadJson: JSON.stringify(ours) };
      try {
        await this.log.append(chunkOf(stream, seal(stream, EMPTY_STREAM, [reserved], request.caller)));
        return ours.session_id;
      } catch (error) {
        if (!(error instanceof SeqConflict)) throw error;
      }
    }
    const theirs = await readEvent(this.log, stream, 1);
    if (!theirs) throw verdict;
    return (theirs.payload as typeof ours).session_id;
  }
}
