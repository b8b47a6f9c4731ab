import type { RecordedEvent } from '../event.js';
import type { Price } from '../session/usage.js';
import type { Limits, ProfileSettings, RepositorySettings, WorkspacePayloads } from './events.js';

export const DEFAULT_PROJECT_ID = 'default';
export const FAKE_PROFILE_ID = 'fake';

export const NO_SETTINGS: ProfileSettings = {
  base_id: null,
  model: null,
  auto_allow_tools: null,
  request_timeout_seconds: null,
  idle_timeout_seconds: null,
};

/** A removed user is kept, so that their sessions still have a name. */
export type User = WorkspacePayloads['user.created'] & { readonly created_at: string; isRemoved: boolean };
export type Key = WorkspacePayloads['key.issued'] & { readonly created_at: string };
export type Release = WorkspacePayloads['agent.released'];

export interface Project {
  readonly id: string;
  readonly name: string;
  readonly createdBy: string | null;
  /** Users and service keys. */
  readonly memberIds: Set<string>;
  /** The link that makes a session the project's technical one. */
  bootstrap?: WorkspacePayloads['project.bootstrapped'];
}

export interface Profile {
  readonly id: string;
  settings: ProfileSettings;
  isBlocked: boolean;
}

export interface Agent {
  readonly id: string;
  readonly name: string;
  readonly adminIds: Set<string>;
  readonly releases: Release[];
}

/** All that is not a session. Folded in place, since copying the maps for each event would be quadratic. */
export interface Workspace {
  readonly users: Map<string, User>;
  /** Only those that still work. */
  readonly keys: Map<string, Key>;
  readonly projects: Map<string, Project>;
  readonly profiles: Map<string, Profile>;
  defaultProfileId: string;
  readonly repositories: Map<string, RepositorySettings>;
  /** The seq of the last change to a profile or a repository, which tells a newer view of them from an older. */
  catalogSeq: number;
  readonly agents: Map<string, Agent>;
  readonly releases: Map<string, Release>;
  readonly prices: Map<string, Price>;
  limits: Limits;
}

export type Appliers<Type extends keyof WorkspacePayloads> = {
  readonly [Each in Type]: (
    workspace: Workspace,
    payload: WorkspacePayloads[Each],
    event: RecordedEvent,
  ) => unknown;
};

/** What a new installation offers. */
export function emptyWorkspace(): Workspace {
  const project: Project = {
    id: DEFAULT_PROJECT_ID,
    name: DEFAULT_PROJECT_ID,
    createdBy: null,
    memberIds: new Set(),
  };
  return {
    users: new Map(),
    keys: new Map(),
    projects: new Map([[project.id, project]]),
    profiles: new Map([[FAKE_PROFILE_ID, { id: FAKE_PROFILE_ID, settings: NO_SETTINGS, isBlocked: false }]]),
    defaultProfileId: FAKE_PROFILE_ID,
    repositories: new Map(),
    catalogSeq: 0,
    agents: new Map(),
    releases: new Map(),
    prices: new Map([['fake', { input_tokens: '3', output_tokens: '15', cached_tokens: '0.3' }]]),
    limits: {
      queued_input_limit_per_session: 100,
      max_turn_seconds: 3600,
      session_cost_limit_usd: '25',
      session_token_limit: null,
      transcript_limit_bytes: 512 * 1024 * 1024,
      storage_limit_bytes: null,
    },
  };
}

export function liveUser({ users }: Workspace, id: string): User | undefined {
  const user = users.get(id);
  return user?.isRemoved ? undefined : user;
}

export function liveUsers({ users }: Workspace): User[] {
  return [...users.values()].filter(({ isRemoved }) => !isRemoved);
}
