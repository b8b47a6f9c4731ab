import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import {
  type Caller,
  callerOfLogin,
  credentialEvent,
  forbidden,
  Refusal,
  refuseUnlessLoggedIn,
} from '@turnlog/domain';
import { newId } from '../ids.js';
import { WorkspaceStore } from '../workspace/workspace-store.js';
import { PasswordChecker } from './password-checker.js';
import { hashPassword, newSecret, secretDigest } from './secrets.js';

export const LOGIN_SECONDS = 14 * 86_400;

const wrongLogin = (): Refusal => new Refusal('UNAUTHENTICATED', 'The email or the password is wrong.');

export class LogInCommand extends Command<{ token: string; expires_at: string }> {
  constructor(
    readonly email: string,
    readonly password: string,
  ) {
    super();
  }
}

@CommandHandler(LogInCommand)
export class LogInHandler implements ICommandHandler<LogInCommand> {
  constructor(
    private readonly store: WorkspaceStore,
    private readonly passwords: PasswordChecker,
  ) {}

  async execute({ email, password }: LogInCommand): Promise<{ token: string; expires_at: string }> {
    const checked = await this.passwords.check(email, password);
    const [id, token] = [newId(), newSecret('tls_')];
    const caller = checked && callerOfLogin(this.store.workspace.state, id, checked.user.user_id);
    if (!caller) throw wrongLogin();

    const { user_id } = checked.user;
    const expires_at = new Date(Date.now() + LOGIN_SECONDS * 1000).toISOString();
    const started = credentialEvent('credential.login_started', {
      id,
      digest: secretDigest(token),
      user_id,
      expires_at,
    });
    // A password that was changed while it was being checked opens no login.
    await this.store.credentials.change(caller, ({ passwordHashesByUserId }) =>
      passwordHashesByUserId.get(user_id) === checked.passwordHash ? [started] : wrongLogin(),
    );
    return { token, expires_at };
  }
}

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
