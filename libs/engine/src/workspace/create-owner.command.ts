import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { credentialStored, SCOPES, SYSTEM, workspaceEvent } from '@turnlog/domain';
import { newId } from '../ids.js';
import { keyDigest, WorkspaceStore } from './workspace-store.js';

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
    if (workspace.state.ownerId !== null) return [];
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
      workspaceEvent('key.issued', { key_id: key_id!, name: 'owner', user_id: user_id!, scopes: SCOPES }),
    ];
    await workspace.change(SYSTEM, ({ ownerId }) => (ownerId === null ? owner : []));
    return unused;
  }

  private async storeCredentials({ key, password }: OwnerSecrets): Promise<SecretName[]> {
    const argon2 = await import('@node-rs/argon2');
    const stored = [
      credentialStored('password', newId(), await argon2.hash(password)),
      credentialStored('key', newId(), keyDigest(key)),
    ];
    const { credentials } = this.store;
    await credentials.change(SYSTEM, ({ keyIdsByHash }) => (keyIdsByHash.size === 0 ? stored : []));

    const [passwordHash] = credentials.state.passwordHashesByUserId.values();
    const holds = {
      key: credentials.state.keyIdsByHash.has(keyDigest(key)),
      password: await argon2.verify(passwordHash!, password),
    };
    return (['key', 'password'] as const).filter((name) => !holds[name]);
  }
}
