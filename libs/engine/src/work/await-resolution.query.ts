import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import { currentPayload, type LeaseClaim, notFound, type Resolution, type Session } from '@turnlog/domain';
import { EventLog, readEvent, sessionStream } from '@turnlog/log';
import { LiveTails } from '../tails/live-tails.js';
import { type Poll, waitUnderLease } from './wait-under-lease.js';

/** Waits for the answer to a request of the running turn. Null if the time is up first. */
export class AwaitResolutionQuery extends Query<Resolution | null> {
  constructor(
    readonly request: { sessionId: string; requestId: string },
    readonly lease: LeaseClaim,
    readonly poll: Poll,
  ) {
    super();
  }
}

@QueryHandler(AwaitResolutionQuery)
export class AwaitResolutionHandler implements IQueryHandler<AwaitResolutionQuery> {
  constructor(
    private readonly log: EventLog,
    private readonly tails: LiveTails,
  ) {}

  async execute({
    request: { sessionId, requestId },
    lease,
    poll,
  }: AwaitResolutionQuery): Promise<Resolution | null> {
    const isOver = ({ openRequests }: Session): boolean => !openRequests.some(({ id }) => id === requestId);
    const session = await waitUnderLease(this.tails, sessionId, lease, isOver, poll);
    if (!isOver(session)) return null;

    const resolved = session.resolvedRequests.find(({ id }) => id === requestId);
    if (!resolved) throw notFound('Request', requestId);
    return currentPayload((await readEvent(this.log, sessionStream(sessionId), resolved.seq))!) as Resolution;
  }
}
