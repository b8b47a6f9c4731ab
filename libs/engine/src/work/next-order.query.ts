import { isDeepStrictEqual } from 'node:util';
import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import { type LeaseClaim, type Order, orderFor, refuseLostLease, type Session } from '@turnlog/domain';
import { LiveTails } from '../tails/live-tails.js';

/** Waits until the holder of a lease should do something other than it knows, or has lost the lease. */
export class NextOrderQuery extends Query<Order> {
  constructor(
    readonly sessionId: string,
    readonly lease: LeaseClaim,
    readonly poll: { known?: Order; waitSeconds: number; signal: AbortSignal },
  ) {
    super();
  }
}

@QueryHandler(NextOrderQuery)
export class NextOrderHandler implements IQueryHandler<NextOrderQuery> {
  constructor(private readonly tails: LiveTails) {}

  async execute({ sessionId, lease, poll }: NextOrderQuery): Promise<Order> {
    const hasNews = (session: Session): boolean =>
      session.lease?.epoch !== lease.epoch || !isDeepStrictEqual(orderFor(session), poll.known);
    const session = await this.tails.waitFor({ sessionId }, hasNews, poll.waitSeconds, poll.signal);
    const lost = refuseLostLease(session, lease);
    if (lost) throw lost;
    return orderFor(session);
  }
}
