import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { Heartbeats, type LeaseKey } from './heartbeats.js';

export class HeartbeatCommand extends Command<void> {
  constructor(readonly leases: readonly LeaseKey[]) {
    super();
  }
}

@CommandHandler(HeartbeatCommand)
export class HeartbeatHandler implements ICommandHandler<HeartbeatCommand> {
  constructor(private readonly heartbeats: Heartbeats) {}

  execute({ leases }: HeartbeatCommand): Promise<void> {
    return this.heartbeats.beat(leases);
  }
}
