import { Injectable } from '@nestjs/common';
import { Command, CommandHandler, type ICommandHandler, type IEvent, ofType, Saga } from '@nestjs/cqrs';
import { claimableSince, type Session } from '@turnlog/domain';
import { filter, map, type Observable } from 'rxjs';
import { SessionAdvancedEvent } from '../sessions/session-advanced.event.js';
import { WaitingClaims } from './waiting-claims.js';

export class OfferSessionCommand extends Command<void> {
  constructor(readonly session: Session) {
    super();
  }
}

@CommandHandler(OfferSessionCommand)
export class OfferSessionHandler implements ICommandHandler<OfferSessionCommand> {
  constructor(private readonly waiting: WaitingClaims) {}

  async execute({ session }: OfferSessionCommand): Promise<void> {
    this.waiting.offer(session);
  }
}

/** Hands a session that needs a worker straight to one that waits, ahead of the projector. */
@Injectable()
export class DispatchSaga {
  @Saga()
  readonly offerClaimableSessions = (events: Observable<IEvent>): Observable<OfferSessionCommand> =>
    events.pipe(
      ofType(SessionAdvancedEvent),
      filter(({ session }) => claimableSince(session) !== null),
      map(({ session }) => new OfferSessionCommand(session)),
    );
}
