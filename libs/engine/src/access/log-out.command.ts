import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { type Caller, credentialEvent, refuseUnlessLoggedIn } from '@turnlog/domain';
import { WorkspaceStore } from '../workspace/workspace-store.js';

export class LogOutCommand extends Command<void> {
  constructor(readonly caller: Caller) {
    super();
  }
}

@CommandHandler(LogOutCommand)
export class LogOutHandler implements ICommandHandler<LogOutCommand> {
  constructor(private readonly store: WorkspaceStore) {}

  execute({ caller }: LogOutCommand): Promise<void> {
    const ended = credentialEvent('credential.login_ended', { id: caller.loginId! });
    return this.store.credentials.change(
      caller,
      () => refuseUnlessLoggedIn(caller, 'Logging out') ?? [ended],
    );
  }
}
