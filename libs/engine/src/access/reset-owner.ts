import { credentialEvent, liveUsers, Refusal, SYSTEM, userWithEmail, workspaceEvent } from '@turnlog/domain';
import type { EventLog } from '@turnlog/log';
import { newId } from '../ids.js';
import { WorkspaceStore } from '../workspace/workspace-store.js';
import type { OwnerSecrets } from './create-owner.command.js';
import { OWNER_KEY_NAME, ownerKeyIssued } from './owner-key.js';
import { hashPassword, secretDigest } from './secrets.js';

/**
 * Gives an owner, the first unless named, a new password and key. Their logins end, and their earlier keys of
 * this kind are revoked. It needs no server, only the log, and a running server hears of it as from another node.
 */
export async function resetOwner(
  log: EventLog,
  { key, password }: OwnerSecrets,
  email?: string,
): Promise<string> {
  const store = new WorkspaceStore(log);
  const state = await store.refresh();
  const owner =
    email === undefined ? liveUsers(state).find(({ role }) => role === 'owner') : userWithEmail(state, email);
  if (owner?.role !== 'owner')
    throw new Refusal(
      'NOT_FOUND',
      `This installation has no owner${email ? ` ${JSON.stringify(email)}` : ''}.`,
    );

  const { user_id } = owner;
  const key_id = newId();
  const stored = [
    credentialEvent('credential.password_stored', { id: user_id, digest: await hashPassword(password) }),
    credentialEvent('credential.key_stored', { id: key_id, digest: secretDigest(key) }),
  ];
  await store.credentials.change(SYSTEM, () => stored);
  await store.workspace.change(SYSTEM, ({ keys }) => [
    ...[...keys.values()]
      .filter((each) => each.user_id === user_id && each.name === OWNER_KEY_NAME)
      .map((each) => workspaceEvent('key.revoked', { key_id: each.key_id })),
    ownerKeyIssued(key_id, user_id),
  ]);
  return owner.email;
}
