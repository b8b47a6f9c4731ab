import { type Actor, ENGINE_ACTOR } from '../event.js';
import { Refusal } from '../refusal.js';
import type { Sight } from '../session/visibility.js';
import { type Role, type Scope, SCOPES } from './events.js';
import { type Key, liveUser, type Workspace } from './state.js';

/** Who sends a request. */
export interface Caller {
  /** What the `by` of its events says. */
  readonly by: string;
  /** The actor of its events where it names none. Its id is a user's, or a service key's. */
  readonly actor: Actor;
  readonly scopes: readonly Scope[];
  /** Null for a service key. A personal key acts as its user. */
  readonly user: { readonly id: string; readonly role: Role } | null;
  /** Set for a person who logged in, and null for any key. */
  readonly loginId: string | null;
  /** The profiles that it may work on. Null is all. */
  readonly profileIds: readonly string[] | null;
  readonly sight: Sight;
}

/** The server itself: its timers, its first start and its built-in worker. */
export const SYSTEM: Caller = {
  by: 'system',
  actor: ENGINE_ACTOR,
  scopes: SCOPES,
  user: null,
  loginId: null,
  profileIds: null,
  sight: null,
};

const SCOPES_OF_ROLE: Record<Role, readonly Scope[]> = {
  owner: SCOPES,
  admin: SCOPES,
  member: ['sessions:read', 'sessions:write', 'sessions:control', 'sessions:approve'],
};

export function forbidden(message: string): Refusal {
  return new Refusal('FORBIDDEN', message);
}

/** An owner or an admin, also through a personal key, or a service key with the scope `admin`. */
export function isAdmin({ user, scopes }: Pick<Caller, 'user' | 'scopes'>): boolean {
  return user ? user.role !== 'member' : scopes.includes('admin');
}

export function hasScope({ scopes }: Caller, scope: Scope): boolean {
  return scopes.includes(scope) || (scope === 'sessions:read' && scopes.includes('audit'));
}

/** The visibility rule: a session is seen by its creator, its project's members, its agent's admins, and admins. */
function sightOf({ projects, agents }: Workspace, caller: Omit<Caller, 'sight'>): Sight {
  if (isAdmin(caller)) return null;
  const { id } = caller.actor;
  return {
    createdBy: [id],
    projectId: [...projects.values()]
      .filter(({ memberIds }) => memberIds.has(id))
      .map((project) => project.id),
    agentId: [...agents.values()].filter(({ adminIds }) => adminIds.has(id)).map((agent) => agent.id),
  };
}

/** The scope `audit` widens what a caller reads, never what it may change. */
export function readingSight({ sight, scopes }: Caller): Sight {
  return scopes.includes('audit') ? null : sight;
}

function callerFor(
  workspace: Workspace,
  userId: string | null,
  key: Key | null,
  loginId: string | null,
): Caller | undefined {
  const user = userId === null ? null : liveUser(workspace, userId);
  if (user === undefined) return undefined;
  const caller = {
    by: key ? `key:${key.key_id}` : `user:${userId}`,
    actor: { kind: 'user', id: userId ?? key!.key_id } as const,
    scopes: key?.scopes ?? SCOPES_OF_ROLE[user!.role],
    user: user && { id: user.user_id, role: user.role },
    loginId,
    profileIds: key?.profile_ids ?? null,
  };
  return { ...caller, sight: sightOf(workspace, caller) };
}

export function callerOfKey(workspace: Workspace, keyId: string): Caller | undefined {
  const key = workspace.keys.get(keyId);
  return key && callerFor(workspace, key.user_id, key, null);
}

export function callerOfLogin(workspace: Workspace, loginId: string, userId: string): Caller | undefined {
  return callerFor(workspace, userId, null, loginId);
}

export function refuseUnlessLoggedIn({ loginId }: Caller, what: string): Refusal | undefined {
  return loginId === null ? forbidden(`${what} needs a login. No API key will do.`) : undefined;
}

export function refuseUnlessLoggedInOwner(caller: Caller, what: string): Refusal | undefined {
  return (
    refuseUnlessLoggedIn(caller, what) ??
    (caller.user?.role === 'owner' ? undefined : forbidden(`${what} is for owners only.`))
  );
}

export function refuseForeignProfiles(
  { profileIds }: Caller,
  wanted: readonly string[] | null,
): Refusal | undefined {
  if (profileIds === null || wanted?.every((id) => profileIds.includes(id))) return undefined;
  return forbidden(`This key is limited to the profiles ${profileIds.join(', ')}.`);
}
