import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { credentialEvent, SYSTEM, workspaceEvent } from '@turnlog/domain';
import { newId } from '../ids.js';
import { WorkspaceStore } from '../workspace/workspace-store.js';
import { ownerKeyIssued } from './owner-key.js';
import { hashPassword, isPassword, secretDigest } from './secrets.js';

export interface OwnerSecrets {
  readonly key: string;
  readonly password: string;
}

type SecretName = keyof OwnerSecrets;

/** Creates the owner unless there is one. It asks for the secrets only then, and names those that lost to another node's. */
export class CreateOwnerCommand extends Command<SecretName[]> {
  constructor(readonly secrets: () => Promise<OwnerSecrets>) {
    super();
  }
}

@CommandHandler(CreateOwnerCommand)
export class CreateOwnerHandler implements ICommandHandler<CreateOwnerCommand> {
  constructor(private readonly store: WorkspaceStore) {}

  // The credentials stream decides whose secrets count. Any start after a crash finishes the rest.
  async execute({ secrets }: CreateOwnerCommand): Promise<SecretName[]> {
    const { credentials, workspace } = this.store;
    if (workspace.state.users.size > 0) return [];
    const unused =
      credentials.state.keyIdsByHash.size === 0 ? await this.storeCredentials(await secrets()) : [];

    const [user_id] = credentials.state.passwordHashesByUserId.keys();
    const [key_id] = credentials.state.keyIdsByHash.values();
    const owner = [
      workspaceEvent('user.created', {
        user_id: user_id!,
        email: 'owner@localhost',
        name: 'Owner',
        role: 'owner',
      }),
      ownerKeyIssued(key_id!, user_id!),
    ];
    await workspace.change(SYSTEM, ({ users }) => (users.size === 0 ? owner : []));
    return unused;
  }

  private async storeCredentials({ key, password }: OwnerSecrets): Promise<SecretName[]> {
    const stored = [
      credentialEvent('credential.password_stored', { id: newId(), digest: await hashPassword(password) }),
      credentialEvent('credential.key_stored', { id: newId(), digest: secretDigest(key) }),
    ];
    const { credentials } = this.store;
    await credentials.change(SYSTEM, ({ keyIdsByHash }) => (keyIdsByHash.size === 0 ? stored : []));

    const [passwordHash] = credentials.state.passwordHashesByUserId.values();
    const holds = {
      key: credentials.state.keyIdsByHash.has(secretDigest(key)),
      password: await isPassword(passwordHash!, password),
    };
    return (['key', 'password'] as const).filter((name) => !holds[name]);
  }
}
