import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { callerOfLogin, credentialEvent, Refusal } from '@turnlog/domain';
import { newId } from '../ids.js';
import { WorkspaceStore } from '../workspace/workspace-store.js';
import { PasswordChecker } from './password-checker.js';
import { newSecret, secretDigest } from './secrets.js';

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
