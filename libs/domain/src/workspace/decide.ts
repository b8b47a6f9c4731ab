import type { Decision } from '../event.js';
import type { Caller } from './access.js';
import { createAgent, releaseAgent, setAgentAdmin } from './agents.js';
import { markProfile, setProfile, setRepository } from './catalog.js';
import { bootstrapProject, createProject, setMember } from './projects.js';
import { setLimits, setPrice } from './spending.js';
import type { Workspace } from './state.js';
import { createUser, issueKey, removeUser, revokeKey } from './users.js';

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
