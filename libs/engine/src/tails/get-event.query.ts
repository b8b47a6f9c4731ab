import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import { notFound, type SessionRef } from '@turnlog/domain';
import { EventLog, readEvent, seqOfEventId, sessionStream, type StoredEvent } from '@turnlog/log';
import { SessionCache } from '../sessions/session-cache.js';

export class GetEventQuery extends Query<StoredEvent> {
  constructor(
    readonly ref: SessionRef,
    readonly eventId: string,
  ) {
    super();
  }
}

@QueryHandler(GetEventQuery)
export class GetEventHandler implements IQueryHandler<GetEventQuery> {
  constructor(
    private readonly log: EventLog,
    private readonly cache: SessionCache,
  ) {}

  async execute({ ref, eventId }: GetEventQuery): Promise<StoredEvent> {
    const { id, lastSeq } = await this.cache.currentSession(ref);
    const seq = seqOfEventId(eventId) ?? 0;
    const event = seq >= 1 && seq <= lastSeq ? await readEvent(this.log, sessionStream(id), seq) : undefined;
    if (event?.head.id !== eventId) throw notFound('Event', eventId);
    return event;
  }
}
