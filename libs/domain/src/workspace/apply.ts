import { type RecordedEvent, unknownEvent } from '../event.js';
import { currentPayload } from '../upcasters.js';
import { agentAppliers } from './agents.js';
import { catalogAppliers } from './catalog.js';
import type { WorkspacePayloads } from './events.js';
import { projectAppliers } from './projects.js';
import { spendingAppliers } from './spending.js';
import type { Appliers, Workspace } from './state.js';
import { userAppliers } from './users.js';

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
