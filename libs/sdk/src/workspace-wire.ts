/** The JSON of the routes for access, the catalog, usage and limits. The server's DTOs implement these types. */

export type Role = 'owner' | 'admin' | 'member';
export type Scope =
  | 'sessions:read'
  | 'sessions:write'
  | 'sessions:control'
  | 'sessions:approve'
  | 'sessions:recover'
  | 'worker'
  | 'audit'
  | 'admin';

/** A list that is never cut into pages. */
export interface List<Item> {
  items: Item[];
}

export interface Credentials {
  email: string;
  password: string;
}

export interface Login {
  token: string;
  expires_at: string;
}

export interface PasswordChange {
  current_password: string;
  new_password: string;
}

export interface NewUser extends Credentials {
  name: string;
  role: Role;
}

export interface User {
  id: string;
  email: string;
  name: string;
  role: Role;
  created_at: string;
}

/** Who the caller is. */
export interface Identity {
  /** What `created_by` says of its sessions: a user's id, or a service key's. */
  id: string;
  kind: 'login' | 'personal' | 'service';
  scopes: readonly Scope[];
  user: User | null;
}

export interface NewApiKey {
  name: string;
  scopes: Scope[];
  /** `personal` unless the caller is a service key. */
  kind?: 'personal' | 'service';
  /** Limits the scope `worker` to these profiles. */
  profile_ids?: string[];
}

export interface ApiKey {
  id: string;
  name: string;
  kind: 'personal' | 'service';
  scopes: readonly Scope[];
  user_id: string | null;
  profile_ids: readonly string[] | null;
  created_at: string;
}

export interface IssuedApiKey extends ApiKey {
  /** Shown this once. */
  key: string;
}

export interface Member {
  id: string;
  kind: 'user' | 'key';
  name: string;
}

/** What is null or left out comes from the base, or else is the default. */
export interface ProfileSettings {
  base_id: string | null;
  model: string | null;
  auto_allow_tools: readonly string[] | null;
  request_timeout_seconds: number | null;
  idle_timeout_seconds: number | null;
}

export interface Profile extends ProfileSettings {
  id: string;
  blocked: boolean;
  default: boolean;
}

export interface ProfileChange {
  profile_id: string;
  expected_revision: number;
}

export interface RepositorySettings {
  url: string;
  ref?: string | null;
}

export interface Repository extends Required<RepositorySettings> {
  id: string;
}

export interface NewRelease {
  version?: string | null;
  profile_id?: string | null;
  repository_id?: string | null;
}

export interface AgentRelease extends Required<NewRelease> {
  id: string;
  agent_id: string;
}

export interface Agent {
  id: string;
  name: string;
  admin_ids: string[];
  releases: AgentRelease[];
}

/** Dollars for a million tokens, with at most six decimals. Cached tokens cost as input unless set. */
export interface NewPrice {
  input_usd_per_million: string;
  output_usd_per_million: string;
  cached_usd_per_million?: string;
}

export interface Price extends Required<NewPrice> {
  model: string;
}

/** A limit that is left out stays, and null lifts it. */
export interface Budget {
  cost_limit_usd?: string | null;
  token_limit?: number | null;
}

export interface SessionLimits {
  queued_input_limit_per_session: number;
  max_turn_seconds: number;
  session_cost_limit_usd: string | null;
  session_token_limit: number | null;
}

export interface Limits extends SessionLimits {
  transcript_limit_bytes: number;
  storage_limit_bytes: number | null;
}

export interface InstallationUsage {
  storage: { used_bytes: number };
  outputs: { used_bytes: number; updated_at: string | null; complete: boolean };
}

export interface InstallationLimits {
  limits: Limits;
  usage: InstallationUsage;
}

export interface UsageQuery {
  scope: 'me' | 'installation' | 'agent';
  /** A date, meaning 00:00 UTC, or a time with an offset. */
  since: string;
  until?: string;
  group_by?: 'agent' | 'user' | 'profile' | 'day';
  agent_id?: string;
}

export interface UsageSum {
  session_count: number;
  cost_usd: string;
  cost_complete: boolean;
  token_count: number;
  run_seconds: number;
}

export interface UsageGroup extends UsageSum {
  id: string | null;
  name: string | null;
}

export interface UsageSummary extends UsageSum {
  groups?: UsageGroup[];
}
