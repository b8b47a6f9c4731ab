/** Profiles and repositories: the settings that a session takes, and is held to. */
import type { Decision } from '../event.js';
import { invalidField, notFound, type Refusal } from '../refusal.js';
import type { Setup, Standing } from '../session/events.js';
import type { Catalog, Taken } from '../session/setup.js';
import { type ProfileSettings, type RepositorySettings, workspaceEvent } from './events.js';
import type { Appliers, Profile, Workspace } from './state.js';

export interface SetProfile {
  readonly type: 'setProfile';
  readonly profileId: string;
  readonly settings: ProfileSettings;
}

export interface MarkProfile {
  readonly type: 'markProfile';
  readonly profileId: string;
  readonly mark: 'blocked' | 'unblocked' | 'made_default';
}

export interface SetRepository {
  readonly type: 'setRepository';
  readonly repositoryId: string;
  readonly settings: RepositorySettings;
}

const DEFAULT_REQUEST_TIMEOUT_SECONDS = 1800;

/** Settings are always built with their members in one order. */
const isSame = (first: unknown, second: unknown): boolean => JSON.stringify(first) === JSON.stringify(second);

/** A profile, its base, that one's base, and so on. */
function lineageOf({ profiles }: Workspace, profileId: string | null): Profile[] {
  const lineage: Profile[] = [];
  for (let profile = profiles.get(profileId!); profile; profile = profiles.get(profile.settings.base_id!))
    lineage.push(profile);
  return lineage;
}

export function setupOf(workspace: Workspace, profileId: string, repositoryId: string | null): Setup {
  const lineage = lineageOf(workspace, profileId);
  const nearest = <Name extends keyof ProfileSettings>(name: Name): ProfileSettings[Name] | null =>
    lineage.find(({ settings }) => settings[name] !== null)?.settings[name] ?? null;
  return {
    profile: {
      model: nearest('model'),
      auto_allow_tools: [...new Set(nearest('auto_allow_tools'))].sort(),
      request_timeout_seconds: nearest('request_timeout_seconds') ?? DEFAULT_REQUEST_TIMEOUT_SECONDS,
      idle_timeout_seconds: nearest('idle_timeout_seconds'),
    },
    repository: workspace.repositories.get(repositoryId!) ?? null,
  };
}

/** How the catalog stands toward a session that took this setup. */
export function standingOf(workspace: Workspace, taken: Taken): Standing {
  const { profileId, repositoryId, setup } = taken;
  const blocker = lineageOf(workspace, profileId).find(({ isBlocked }) => isBlocked);
  const now = setupOf(workspace, profileId, repositoryId);
  return {
    catalog_seq: workspace.catalogSeq,
    blocked_by: blocker?.id ?? null,
    mismatch: (['profile', 'repository'] as const).find((part) => !isSame(now[part], setup[part])) ?? null,
  };
}

export function catalogOf(workspace: Workspace): Catalog {
  return {
    setupOf: (profileId, repositoryId) =>
      workspace.profiles.has(profileId) ? setupOf(workspace, profileId, repositoryId) : undefined,
    standingOf: (taken) => standingOf(workspace, taken),
  };
}

export function refuseUnknownSetup(
  { profiles, repositories }: Workspace,
  profileId: string | null,
  repositoryId: string | null,
): Refusal | undefined {
  if (profileId !== null && !profiles.has(profileId)) return notFound('profile_id', profileId);
  return repositoryId !== null && !repositories.has(repositoryId)
    ? notFound('repository_id', repositoryId)
    : undefined;
}

export function setProfile(workspace: Workspace, { profileId, settings }: SetProfile): Decision {
  const { base_id } = settings;
  if (base_id === profileId || lineageOf(workspace, base_id).some(({ id }) => id === profileId)) {
    return invalidField('base_id', `would make profile ${profileId} its own base.`);
  }
  if (base_id !== null && !workspace.profiles.has(base_id)) return notFound('base_id', base_id);
  if (isSame(workspace.profiles.get(profileId)?.settings, settings)) return [];
  return [workspaceEvent('profile.set', { profile_id: profileId, settings })];
}

export function markProfile(workspace: Workspace, { profileId, mark }: MarkProfile): Decision {
  const profile = workspace.profiles.get(profileId);
  if (!profile) return notFound('Profile', profileId);
  const isSoAlready = {
    blocked: profile.isBlocked,
    unblocked: !profile.isBlocked,
    made_default: workspace.defaultProfileId === profileId,
  };
  return isSoAlready[mark] ? [] : [workspaceEvent(`profile.${mark}`, { profile_id: profileId })];
}

export function setRepository(
  { repositories }: Workspace,
  { repositoryId, settings }: SetRepository,
): Decision {
  if (isSame(repositories.get(repositoryId), settings)) return [];
  return [workspaceEvent('repository.set', { repository_id: repositoryId, settings })];
}

const markedBlocked =
  (isBlocked: boolean): Appliers<'profile.blocked'>['profile.blocked'] =>
  (workspace, { profile_id }, { seq }) => {
    workspace.profiles.get(profile_id)!.isBlocked = isBlocked;
    workspace.catalogSeq = seq;
  };

export const catalogAppliers: Appliers<
  'profile.set' | 'profile.blocked' | 'profile.unblocked' | 'profile.made_default' | 'repository.set'
> = {
  'profile.set': (workspace, { profile_id: id, settings }, { seq }) => {
    workspace.profiles.set(id, { id, settings, isBlocked: workspace.profiles.get(id)?.isBlocked ?? false });
    workspace.catalogSeq = seq;
  },
  'profile.blocked': markedBlocked(true),
  'profile.unblocked': markedBlocked(false),
  'profile.made_default': (workspace, { profile_id }) => (workspace.defaultProfileId = profile_id),
  'repository.set': (workspace, { repository_id, settings }, { seq }) => {
    workspace.repositories.set(repository_id, settings);
    workspace.catalogSeq = seq;
  },
};
