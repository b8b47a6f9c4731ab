import {
  applyToWorkspace,
  catalogOf,
  decideWorkspace,
  emptyWorkspace,
  NO_SETTINGS,
  Refusal,
  SYSTEM,
} from '../src/index.js';
import type { ProfileSettings, WorkspaceCommand } from '../src/index.js';
import { recorded } from './given.js';

export const profile = (profileId: string, settings: Partial<ProfileSettings> = {}): WorkspaceCommand => ({
  type: 'setProfile',
  profileId,
  settings: { ...NO_SETTINGS, ...settings },
});
export const block = (profileId: string): WorkspaceCommand => ({
  type: 'markProfile',
  profileId,
  mark: 'blocked',
});
export const unblock = (profileId: string): WorkspaceCommand => ({
  type: 'markProfile',
  profileId,
  mark: 'unblocked',
});
export const repository = (repositoryId: string, ref: string | null = null): WorkspaceCommand => ({
  type: 'setRepository',
  repositoryId,
  settings: { url: '/srv/shop.git', ref },
});

export function workspaceAfter(...history: WorkspaceCommand[]) {
  const workspace = emptyWorkspace();
  let seq = 0;
  for (const command of history) {
    const decision = decideWorkspace(workspace, command, SYSTEM);
    if (decision instanceof Refusal) throw decision;
    for (const draft of decision) applyToWorkspace(workspace, recorded(draft, ++seq));
  }
  return workspace;
}

export const catalogAfter = (...history: WorkspaceCommand[]) => catalogOf(workspaceAfter(...history));
