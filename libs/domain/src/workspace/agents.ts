import type { Decision } from '../event.js';
import { notFound } from '../refusal.js';
import { refuseUnknownSetup } from './catalog.js';
import { workspaceEvent } from './events.js';
import { type Appliers, liveUser, type Release, type Workspace } from './state.js';

export interface CreateAgent {
  readonly type: 'createAgent';
  readonly agentId: string;
  readonly name: string;
}

export interface ReleaseAgent {
  readonly type: 'releaseAgent';
  readonly release: Release;
}

export interface SetAgentAdmin {
  readonly type: 'setAgentAdmin';
  readonly agentId: string;
  readonly userId: string;
  readonly isAdmin: boolean;
}

export function createAgent(_: Workspace, { agentId, name }: CreateAgent): Decision {
  return [workspaceEvent('agent.created', { agent_id: agentId, name: name.trim() })];
}

export function releaseAgent(workspace: Workspace, { release }: ReleaseAgent): Decision {
  if (!workspace.agents.has(release.agent_id)) return notFound('Agent', release.agent_id);
  return (
    refuseUnknownSetup(workspace, release.profile_id, release.repository_id) ?? [
      workspaceEvent('agent.released', release),
    ]
  );
}

export function setAgentAdmin(workspace: Workspace, { agentId, userId, isAdmin }: SetAgentAdmin): Decision {
  const agent = workspace.agents.get(agentId);
  if (!agent) return notFound('Agent', agentId);
  if (!liveUser(workspace, userId)) return notFound('User', userId);
  if (agent.adminIds.has(userId) === isAdmin) return [];
  return [
    workspaceEvent(isAdmin ? 'agent.admin_added' : 'agent.admin_removed', {
      agent_id: agentId,
      user_id: userId,
    }),
  ];
}

export const agentAppliers: Appliers<
  'agent.created' | 'agent.released' | 'agent.admin_added' | 'agent.admin_removed'
> = {
  'agent.created': ({ agents }, { agent_id: id, name }) =>
    agents.set(id, { id, name, adminIds: new Set(), releases: [] }),
  'agent.released': ({ agents, releases }, release) => {
    releases.set(release.release_id, release);
    agents.get(release.agent_id)!.releases.push(release);
  },
  'agent.admin_added': ({ agents }, { agent_id, user_id }) => agents.get(agent_id)!.adminIds.add(user_id),
  'agent.admin_removed': ({ agents }, { agent_id, user_id }) =>
    agents.get(agent_id)!.adminIds.delete(user_id),
};
