/** Who may sum which sessions, and what their groups are called. */
import { notFound, type Refusal } from '../refusal.js';
import {
  type Caller,
  forbidden,
  isAdmin,
  refuseUnlessLoggedIn,
  refuseUnlessLoggedInOwner,
} from './access.js';
import type { Workspace } from './state.js';

export const USAGE_SCOPES = ['me', 'installation', 'agent'] as const;
export type UsageScope = (typeof USAGE_SCOPES)[number];

export const USAGE_GROUPINGS = ['agent', 'user', 'profile', 'day'] as const;
export type UsageGrouping = (typeof USAGE_GROUPINGS)[number];

export function refuseUsageScope(
  { agents }: Workspace,
  caller: Caller,
  scope: UsageScope,
  agentId?: string,
): Refusal | undefined {
  if (scope === 'me') return undefined;
  if (scope === 'installation') return refuseUnlessLoggedInOwner(caller, 'scope=installation');
  const agent = agents.get(agentId!);
  if (!agent) return notFound('agent_id', agentId!);
  const mayRead = isAdmin(caller) || agent.adminIds.has(caller.actor.id);
  return (
    refuseUnlessLoggedIn(caller, 'scope=agent') ??
    (mayRead ? undefined : forbidden("scope=agent is for owners, admins and the agent's own admins."))
  );
}

export function groupName(
  { agents, users }: Workspace,
  grouping: UsageGrouping,
  id: string | null,
): string | null {
  if (id === null || grouping === 'profile' || grouping === 'day') return id;
  if (grouping === 'agent') return agents.get(id)?.name ?? null;
  const name = users.get(id)?.name;
  // People do type their address as their name.
  return name && !/\S@\S/.test(name) ? name : null;
}
