import type { Decision } from '../event.js';
import { invalidField, notFound, Refusal } from '../refusal.js';
import { type Caller, forbidden, hasScope, isAdmin, readingSight } from './access.js';
import { workspaceEvent } from './events.js';
import { type Appliers, DEFAULT_PROJECT_ID, liveUser, type Project, type Workspace } from './state.js';

export interface CreateProject {
  readonly type: 'createProject';
  readonly projectId: string;
  readonly name: string;
}

export interface SetMember {
  readonly type: 'setMember';
  readonly projectId: string;
  readonly memberId: string;
  readonly isMember: boolean;
}

export interface BootstrapProject {
  readonly type: 'bootstrapProject';
  readonly projectId: string;
  readonly repositoryId: string;
  readonly sessionId: string;
}

export function projectsSeenBy({ projects }: Workspace, caller: Caller): Project[] {
  const sight = readingSight(caller);
  const isSeen = ({ id }: Project): boolean =>
    sight === null || id === DEFAULT_PROJECT_ID || sight.projectId.includes(id);
  return [...projects.values()].filter(isSeen);
}

export function refuseOpeningSessions(
  { projects }: Workspace,
  projectId: string,
  caller: Caller,
): Refusal | undefined {
  const project = projects.get(projectId);
  if (!project) return notFound('project_id', projectId);
  if (projectId === DEFAULT_PROJECT_ID || isAdmin(caller) || project.memberIds.has(caller.actor.id))
    return undefined;
  return forbidden(`Only members of project ${projectId}, and admins, may open sessions in it.`);
}

export function createProject(_: Workspace, { projectId, name }: CreateProject, { actor }: Caller): Decision {
  return [
    workspaceEvent('project.created', { project_id: projectId, name: name.trim(), created_by: actor.id }),
  ];
}

export function setMember(
  workspace: Workspace,
  { projectId, memberId, isMember }: SetMember,
  caller: Caller,
): Decision {
  const project = workspace.projects.get(projectId);
  if (!project) return notFound('Project', projectId);
  // The scope, not the role: a member sees every session of the project, so an admin's narrow key must not add one anywhere.
  const isInCharge = project.createdBy === caller.actor.id && project.memberIds.has(caller.actor.id);
  if (!isInCharge && !hasScope(caller, 'admin'))
    return forbidden("Changing a project's members needs the scope admin, or its creator while a member.");

  const key = workspace.keys.get(memberId);
  if (!key && !liveUser(workspace, memberId)) return notFound('User or key', memberId);
  if (key?.user_id)
    return invalidField('The member', `is a personal key, which acts as its user. Name user ${key.user_id}.`);
  if (project.memberIds.has(memberId) === isMember) return [];
  return [
    workspaceEvent(isMember ? 'project.member_added' : 'project.member_removed', {
      project_id: projectId,
      member_id: memberId,
    }),
  ];
}

/** The first request makes the link. Asking again for the same repository finds it there. */
export function bootstrapProject(workspace: Workspace, command: BootstrapProject, caller: Caller): Decision {
  const { projectId: project_id, repositoryId: repository_id, sessionId: session_id } = command;
  const refusal = refuseOpeningSessions(workspace, project_id, caller);
  if (refusal) return refusal;
  const { bootstrap } = workspace.projects.get(project_id)!;
  if (!bootstrap) return [workspaceEvent('project.bootstrapped', { project_id, repository_id, session_id })];
  if (bootstrap.repository_id === repository_id) return [];
  return new Refusal(
    'TECHNICAL_SESSION_EXISTS',
    "repositoryId differs from the one that the project's technical session was opened for.",
  );
}

export const projectAppliers: Appliers<
  'project.created' | 'project.member_added' | 'project.member_removed' | 'project.bootstrapped'
> = {
  'project.created': ({ projects }, { project_id: id, name, created_by: createdBy }) =>
    projects.set(id, { id, name, createdBy, memberIds: new Set([createdBy]) }),
  'project.member_added': ({ projects }, { project_id, member_id }) =>
    projects.get(project_id)!.memberIds.add(member_id),
  'project.member_removed': ({ projects }, { project_id, member_id }) =>
    projects.get(project_id)!.memberIds.delete(member_id),
  'project.bootstrapped': ({ projects }, bootstrap) =>
    (projects.get(bootstrap.project_id)!.bootstrap = bootstrap),
};
