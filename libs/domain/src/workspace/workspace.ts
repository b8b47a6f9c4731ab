import { type Decision, type Draft, EVENT_VERSION, type RecordedEvent, unknownEvent } from '../event.js';
import { Refusal } from '../refusal.js';
import type { Caller, Scope } from './access.js';

export const DEFAULT_PROJECT_ID = 'default';

export interface Project {
  readonly id: string;
  readonly name: string;
  /** The link that makes a session the project's technical one. */
  readonly bootstrap?: WorkspacePayloads['project.bootstrapped'];
}

/** Users, keys and projects. Folded in place, since copying the maps for each event would be quadratic. */
export interface Workspace {
  ownerId: string | null;
  readonly callersByKeyId: Map<string, Caller>;
  readonly projects: Map<string, Project>;
}

export interface WorkspacePayloads {
  'user.created': { user_id: string; email: string; name: string; role: 'owner' };
  'key.issued': { key_id: string; name: string; user_id: string; scopes: readonly Scope[] };
  'project.created': { project_id: string; name: string; created_by: string };
  'project.bootstrapped': { project_id: string; repository_id: string; session_id: string };
}

export function workspaceEvent<Type extends keyof WorkspacePayloads>(
  type: Type,
  payload: WorkspacePayloads[Type],
): Draft {
  return { type, payloadJson: JSON.stringify(payload) };
}

export function emptyWorkspace(): Workspace {
  const projects = new Map([[DEFAULT_PROJECT_ID, { id: DEFAULT_PROJECT_ID, name: DEFAULT_PROJECT_ID }]]);
  return { ownerId: null, callersByKeyId: new Map(), projects };
}

const appliers: {
  [Type in keyof WorkspacePayloads]: (workspace: Workspace, payload: WorkspacePayloads[Type]) => void;
} = {
  'user.created': (workspace, { user_id }) => {
    workspace.ownerId ??= user_id;
  },
  'key.issued': ({ callersByKeyId }, { key_id, user_id, scopes }) => {
    callersByKeyId.set(key_id, { by: `key:${key_id}`, actor: { kind: 'user', id: user_id }, scopes });
  },
  'project.created': ({ projects }, { project_id, name }) => {
    projects.set(project_id, { id: project_id, name });
  },
  'project.bootstrapped': ({ projects }, bootstrap) => {
    projects.set(bootstrap.project_id, { ...projects.get(bootstrap.project_id)!, bootstrap });
  },
};

export function applyToWorkspace(workspace: Workspace, event: RecordedEvent): void {
  const apply = appliers[event.type as keyof WorkspacePayloads];
  if (!apply || event.v !== EVENT_VERSION) throw unknownEvent(event);
  apply(workspace, event.payload as never);
}

/** The first request makes the link. Asking again for the same repository finds it there. */
export function bootstrapProject(project: Project, repositoryId: string, sessionId: string): Decision {
  const { bootstrap } = project;
  if (!bootstrap) {
    const link = { project_id: project.id, repository_id: repositoryId, session_id: sessionId };
    return [workspaceEvent('project.bootstrapped', link)];
  }
  if (bootstrap.repository_id === repositoryId) return [];
  return new Refusal(
    'TECHNICAL_SESSION_EXISTS',
    `repositoryId differs from the one that the project's technical session ${bootstrap.session_id} was opened for.`,
  );
}
