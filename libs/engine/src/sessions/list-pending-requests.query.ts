import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import { currentPayloadJson, type SessionRef } from '@turnlog/domain';
import { EventLog, readEvent, sessionStream } from '@turnlog/log';
import { SessionCache } from './session-cache.js';

/** The open requests as JSON texts, oldest first, so that a tool's input is shown exactly as it was sent. */
export class ListPendingRequestsQuery extends Query<string[]> {
  constructor(readonly ref: SessionRef) {
    super();
  }
}

@QueryHandler(ListPendingRequestsQuery)
export class ListPendingRequestsHandler implements IQueryHandler<ListPendingRequestsQuery> {
  constructor(
    private readonly log: EventLog,
    private readonly cache: SessionCache,
  ) {}

  async execute({ ref }: ListPendingRequestsQuery): Promise<string[]> {
    const { id, openRequests } = await this.cache.currentSession(ref);
    return Promise.all(
      openRequests.map(async ({ seq }) =>
        currentPayloadJson((await readEvent(this.log, sessionStream(id), seq))!),
      ),
    );
  }
}
