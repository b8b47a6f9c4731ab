import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { type Caller, refuseLostLease } from '@turnlog/domain';
import { SessionCache } from '../sessions/session-cache.js';
import { Heartbeats, type LeaseKey } from './heartbeats.js';

/** Renews the leases that the caller holds, and gives back those that it does not. */
export class HeartbeatCommand extends Command<LeaseKey[]> {
  constructor(
    readonly leases: readonly LeaseKey[],
    readonly caller: Caller,
  ) {
    super();
  }
}

@CommandHandler(HeartbeatCommand)
export class HeartbeatHandler implements ICommandHandler<HeartbeatCommand> {
  constructor(
    private readonly heartbeats: Heartbeats,
    private readonly cache: SessionCache,
  ) {}

  async execute({ leases, caller }: HeartbeatCommand): Promise<LeaseKey[]> {
    const isHeld = await Promise.all(
      leases.map(async ({ sessionId, epoch }) => {
        const { session } = await this.cache.current(sessionId);
        return session !== null && !refuseLostLease(session, { epoch, holder: caller.by });
      }),
    );
    await this.heartbeats.beat(leases.filter((_, index) => isHeld[index]));
    return leases.filter((_, index) => !isHeld[index]);
  }
}
