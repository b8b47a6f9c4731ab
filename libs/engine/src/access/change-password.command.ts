import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { type Caller, credentialEvent, forbidden, refuseUnlessLoggedIn } from '@turnlog/domain';
import { WorkspaceStore } from '../workspace/workspace-store.js';
import { PasswordChecker } from './password-checker.js';
import { hashPassword } from './secrets.js';

export class ChangePasswordCommand extends Command<void> {
  constructor(
    readonly passwords: { current: string; next: string },
    readonly caller: Caller,
  ) {
    super();
  }
}

@CommandHandler(ChangePasswordCommand)
export class ChangePasswordHandler implements ICommandHandler<ChangePasswordCommand> {
  constructor(
    private readonly store: WorkspaceStore,
    private readonly checker: PasswordChecker,
  ) {}

  async execute({ passwords, caller }: ChangePasswordCommand): Promise<void> {
    const refusal = refuseUnlessLoggedIn(caller, 'Changing a password');
    if (refusal) throw refusal;
    const { user_id: id, email } = this.store.workspace.state.users.get(caller.user!.id)!;
    const checked = await this.checker.check(email, passwords.current);
    const wrong = forbidden('current_password is wrong.');
    if (!checked) throw wrong;

    const digest = await hashPassword(passwords.next);
    const stored = credentialEvent('credential.password_stored', {
      id,
      digest,
      kept_login_id: caller.loginId,
    });
    await this.store.credentials.change(caller, ({ passwordHashesByUserId }) =>
      passwordHashesByUserId.get(id) === checked.passwordHash ? [stored] : wrong,
    );
  }
}
