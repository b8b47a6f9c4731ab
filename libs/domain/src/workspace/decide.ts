import { type Decision, type RecordedEvent, unknownEvent } from '../event.js';
import { currentPayload } from '../upcasters.js';
import type { Caller } from './access.js';
import { agentAppliers, createAgent, releaseAgent, setAgentAdmin } from './agents.js';
import { catalogAppliers, markProfile, setProfile, setRepository } from './catalog.js';
import type { WorkspacePayloads } from './events.js';
import { bootstrapProject, createProject, projectAppliers, setMember } from './projects.js';
import { setLimits, setPrice, spendingAppliers } from './spending.js';
import type { Appliers, Workspace } from './state.js';
import { createUser, issueKey, removeUser, revokeKey, userAppliers } from './users.js';

const rules = {
  createUser,
  removeUser,
  issueKey,
  revokeKey,
  createProject,
  setMember,
  bootstrapProject,
  setProfile,
  markProfile,
  setRepository,
  createAgent,
  releaseAgent,
  setAgentAdmin,
  setPrice,
  setLimits,
};

export type WorkspaceCommand = Parameters<(typeof rules)[keyof typeof rules]>[1];

export function decideWorkspace(workspace: Workspace, command: WorkspaceCommand, caller: Caller): Decision {
  return rules[command.type](workspace, command as never, caller);
}

const appliers: Appliers<keyof WorkspacePayloads> = {
  ...userAppliers,
  ...projectAppliers,
  ...catalogAppliers,
  ...agentAppliers,
  ...spendingAppliers,
};

export const WORKSPACE_EVENT_TYPES: readonly string[] = Object.keys(appliers);

export function applyToWorkspace(workspace: Workspace, event: RecordedEvent): void {
  const apply = appliers[event.type as keyof WorkspacePayloads];
  if (!apply) throw unknownEvent(event);
  apply(workspace, currentPayload(event) as never, event);
}
