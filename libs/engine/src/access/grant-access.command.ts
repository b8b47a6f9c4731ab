import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import {
  type Caller,
  credentialEvent,
  decideWorkspace,
  Refusal,
  type Workspace,
  type WorkspaceCommand,
} from '@turnlog/domain';
import { WorkspaceStore } from '../workspace/workspace-store.js';
import { hashPassword, secretDigest } from './secrets.js';

/** Creates a user with a password, or issues a key, and gives the workspace after it. */
export class GrantAccessCommand extends Command<Workspace> {
  constructor(
    readonly command: Extract<WorkspaceCommand, { type: 'createUser' | 'issueKey' }>,
    readonly secret: string,
    readonly caller: Caller,
  ) {
    super();
  }
}

@CommandHandler(GrantAccessCommand)
export class GrantAccessHandler implements ICommandHandler<GrantAccessCommand> {
  constructor(private readonly store: WorkspaceStore) {}

  // The hash goes first, and opens nothing until the workspace names its id. A refusal must not write even that.
  async execute({ command, secret, caller }: GrantAccessCommand): Promise<Workspace> {
    const { workspace, credentials } = this.store;
    const trial = decideWorkspace(await workspace.refresh(), command, caller);
    if (trial instanceof Refusal) throw trial;

    const stored =
      command.type === 'issueKey'
        ? credentialEvent('credential.key_stored', { id: command.keyId, digest: secretDigest(secret) })
        : credentialEvent('credential.password_stored', {
            id: command.userId,
            digest: await hashPassword(secret),
          });
    await credentials.change(caller, () => [stored]);
    await workspace.change(caller, (state) => decideWorkspace(state, command, caller));
    return workspace.state;
  }
}
