import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import { Refusal, type Session, type SessionRef } from '@turnlog/domain';
import { EventLog } from '@turnlog/log';
import { sessionAt } from './history.js';
import { SessionCache } from './session-cache.js';

export class GetSessionQuery extends Query<Session> {
  constructor(
    readonly ref: SessionRef,
    readonly atSeq?: number,
  ) {
    super();
  }
}

export function cursorAhead(field: string, seq: number, { lastSeq }: Session): Refusal {
  return new Refusal('CURSOR_AHEAD', `${field} is ${seq}, but the last seq is ${lastSeq}.`, {
    next_seq: lastSeq + 1,
  });
}

@QueryHandler(GetSessionQuery)
export class GetSessionHandler implements IQueryHandler<GetSessionQuery> {
  constructor(
    private readonly log: EventLog,
    private readonly cache: SessionCache,
  ) {}

  async execute({ ref, atSeq }: GetSessionQuery): Promise<Session> {
    const session = await this.cache.currentSession(ref);
    if (atSeq === undefined) return session;
    if (atSeq > session.lastSeq) throw cursorAhead('atSeq', atSeq, session);
    return sessionAt(this.log, session, atSeq);
  }
}
