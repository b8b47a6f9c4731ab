import type { Decision } from '../event.js';
import { invalidField, notFound, Refusal } from '../refusal.js';
import { type Caller, forbidden, refuseForeignProfiles } from './access.js';
import { type Role, type Scope, SCOPES, workspaceEvent } from './events.js';
import { type Appliers, type Key, liveUser, liveUsers, type User, type Workspace } from './state.js';

export interface CreateUser {
  readonly type: 'createUser';
  readonly userId: string;
  readonly email: string;
  readonly name: string;
  readonly role: Role;
}

export interface RemoveUser {
  readonly type: 'removeUser';
  readonly userId: string;
}

export interface IssueKey {
  readonly type: 'issueKey';
  readonly keyId: string;
  readonly name: string;
  readonly kind?: 'personal' | 'service';
  readonly scopes: readonly Scope[];
  readonly profileIds: readonly string[] | null;
}

export interface RevokeKey {
  readonly type: 'revokeKey';
  readonly keyId: string;
}

export function cleanEmail(email: string): string {
  return email.trim().normalize('NFC').toLowerCase();
}

export function userWithEmail(workspace: Workspace, email: string): User | undefined {
  const wanted = cleanEmail(email);
  return liveUsers(workspace).find((user) => user.email === wanted);
}

/** A narrow key of an owner does not count: with a new owner's password it would have all that it was denied. */
function refuseAboveRank({ user, scopes }: Caller, role: Role | undefined): Refusal | undefined {
  if (role !== 'owner' || (user?.role === 'owner' && scopes.length === SCOPES.length)) return undefined;
  return forbidden('Only an owner, logged in or with a key of every scope, may do that to an owner.');
}

export function createUser(
  workspace: Workspace,
  { userId, email, name, role }: CreateUser,
  caller: Caller,
): Decision {
  const refusal = refuseAboveRank(caller, role);
  if (refusal) return refusal;
  if (userWithEmail(workspace, email)) return new Refusal('EMAIL_TAKEN', 'email belongs to another user.');
  return [
    workspaceEvent('user.created', { user_id: userId, email: cleanEmail(email), name: name.trim(), role }),
  ];
}

export function removeUser(workspace: Workspace, { userId }: RemoveUser, caller: Caller): Decision {
  const user = liveUser(workspace, userId);
  if (!user) return notFound('User', userId);
  const refusal = refuseAboveRank(caller, user.role);
  if (refusal) return refusal;
  if (!liveUsers(workspace).some((other) => other !== user && other.role === 'owner')) {
    return new Refusal('LAST_OWNER', 'The last owner cannot be removed.');
  }
  return [workspaceEvent('user.removed', { user_id: userId })];
}

/** A member manages their own keys while logged in. A leaked key must not be able to make more. */
export function refuseKeyManagement({ loginId, scopes }: Caller): Refusal | undefined {
  return loginId !== null || scopes.includes('admin')
    ? undefined
    : forbidden('Managing keys needs a login or the scope admin.');
}

export function issueKey(_: Workspace, command: IssueKey, caller: Caller): Decision {
  const { keyId, name, profileIds, kind = caller.user ? 'personal' : 'service' } = command;
  const scopes = [...new Set(command.scopes)];
  const refusal = refuseKeyManagement(caller) ?? refuseForeignProfiles(caller, profileIds);
  if (refusal) return refusal;
  const lacking = scopes.filter((scope) => !caller.scopes.includes(scope));
  if (lacking.length > 0)
    return forbidden(`scopes goes above the issuer's own, who lacks ${lacking.join(', ')}.`);
  if (kind === 'service' && !caller.scopes.includes('admin'))
    return forbidden('A service key needs the scope admin to issue.');
  if (kind === 'personal' && !caller.user)
    return invalidField('kind', 'must be service, since a service key has no user.');
  if (profileIds && !scopes.includes('worker'))
    return invalidField('profile_ids', 'limits the scope worker, which scopes lacks.');

  const user_id = kind === 'personal' ? caller.user!.id : null;
  return [
    workspaceEvent('key.issued', {
      key_id: keyId,
      name: name.trim(),
      user_id,
      scopes,
      profile_ids: profileIds,
    }),
  ];
}

export function keysManagedBy({ keys }: Workspace, { scopes, user }: Caller): Key[] {
  return [...keys.values()].filter(({ user_id }) => scopes.includes('admin') || user_id === user?.id);
}

export function revokeKey(workspace: Workspace, { keyId }: RevokeKey, caller: Caller): Decision {
  const refusal = refuseKeyManagement(caller);
  if (refusal) return refusal;
  const key = keysManagedBy(workspace, caller).find(({ key_id }) => key_id === keyId);
  if (!key) return notFound('Key', keyId);
  const isOwnKey = key.user_id === caller.user?.id;
  return (
    refuseAboveRank(caller, isOwnKey ? undefined : workspace.users.get(key.user_id!)?.role) ?? [
      workspaceEvent('key.revoked', { key_id: keyId }),
    ]
  );
}

function dropMemberships({ projects, agents }: Workspace, id: string): void {
  for (const { memberIds } of projects.values()) memberIds.delete(id);
  for (const { adminIds } of agents.values()) adminIds.delete(id);
}

export const userAppliers: Appliers<'user.created' | 'user.removed' | 'key.issued' | 'key.revoked'> = {
  'user.created': ({ users }, user, { createdAt }) =>
    users.set(user.user_id, { ...user, created_at: createdAt, isRemoved: false }),
  'user.removed': (workspace, { user_id }) => {
    workspace.users.get(user_id)!.isRemoved = true;
    for (const key of workspace.keys.values()) if (key.user_id === user_id) workspace.keys.delete(key.key_id);
    dropMemberships(workspace, user_id);
  },
  'key.issued': ({ keys }, key, { createdAt }) => keys.set(key.key_id, { ...key, created_at: createdAt }),
  'key.revoked': (workspace, { key_id }) => {
    workspace.keys.delete(key_id);
    dropMemberships(workspace, key_id);
  },
};
