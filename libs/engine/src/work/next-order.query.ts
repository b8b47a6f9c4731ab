import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import { type LeaseClaim, type Order, orderFor, type Session } from '@turnlog/domain';
import { LiveTails } from '../tails/live-tails.js';
import { type Poll, waitUnderLease } from './wait-under-lease.js';

/** Waits until the holder of a lease should do something other than it knows, or has lost the lease. */
export class NextOrderQuery extends Query<Order> {
  constructor(
    readonly sessionId: string,
    readonly lease: LeaseClaim,
    readonly poll: Poll & { known?: string },
  ) {
    super();
  }
}

@QueryHandler(NextOrderQuery)
export class NextOrderHandler implements IQueryHandler<NextOrderQuery> {
  constructor(private readonly tails: LiveTails) {}

  async execute({ sessionId, lease, poll }: NextOrderQuery): Promise<Order> {
    const isNews = (session: Session): boolean => orderFor(session).tag !== poll.known;
    return orderFor(await waitUnderLease(this.tails, sessionId, lease, isNews, poll));
  }
}
