import type { Draft } from '../event.js';
import type { Usd } from '../money.js';
import type { Price } from '../session/usage.js';
import { engineDraft } from '../upcasters.js';

export const SCOPES = [
  'sessions:read',
  'sessions:write',
  'sessions:control',
  'sessions:approve',
  'sessions:recover',
  'worker',
  'audit',
  'admin',
] as const;
export type Scope = (typeof SCOPES)[number];

export const ROLES = ['owner', 'admin', 'member'] as const;
export type Role = (typeof ROLES)[number];

/** What a profile sets. Null takes the base's value, or else the default. */
export interface ProfileSettings {
  readonly base_id: string | null;
  readonly model: string | null;
  readonly auto_allow_tools: readonly string[] | null;
  readonly request_timeout_seconds: number | null;
  readonly idle_timeout_seconds: number | null;
}

export interface RepositorySettings {
  readonly url: string;
  readonly ref: string | null;
}

export interface Limits {
  readonly queued_input_limit_per_session: number;
  readonly max_turn_seconds: number;
  readonly session_cost_limit_usd: Usd | null;
  readonly session_token_limit: number | null;
  readonly transcript_limit_bytes: number;
  readonly storage_limit_bytes: number | null;
}

type Membership = { project_id: string; member_id: string };
type AgentAdmin = { agent_id: string; user_id: string };

/** The payload of each event of the workspace's stream. */
export interface WorkspacePayloads {
  'user.created': { user_id: string; email: string; name: string; role: Role };
  'user.removed': { user_id: string };
  /** A service key has no user. */
  'key.issued': {
    key_id: string;
    name: string;
    user_id: string | null;
    scopes: readonly Scope[];
    profile_ids: readonly string[] | null;
  };
  'key.revoked': { key_id: string };
  'project.created': { project_id: string; name: string; created_by: string };
  'project.member_added': Membership;
  'project.member_removed': Membership;
  'project.bootstrapped': { project_id: string; repository_id: string; session_id: string };
  'profile.set': { profile_id: string; settings: ProfileSettings };
  'profile.blocked': { profile_id: string };
  'profile.unblocked': { profile_id: string };
  'profile.made_default': { profile_id: string };
  'repository.set': { repository_id: string; settings: RepositorySettings };
  'agent.created': { agent_id: string; name: string };
  'agent.released': {
    agent_id: string;
    release_id: string;
    version: string | null;
    profile_id: string | null;
    repository_id: string | null;
  };
  'agent.admin_added': AgentAdmin;
  'agent.admin_removed': AgentAdmin;
  'price.set': { model: string; price: Price };
  'price.removed': { model: string };
  'limits.set': Partial<Limits>;
}

export function workspaceEvent<Type extends keyof WorkspacePayloads>(
  type: Type,
  payload: WorkspacePayloads[Type],
): Draft {
  return engineDraft(type, payload);
}
