import { invalidField, notFound, Refusal } from '../refusal.js';
import type { Create } from '../session/creation.js';
import type { Caller } from './access.js';
import { refuseUnknownSetup, setupOf, standingOf } from './catalog.js';
import { refuseOpeningSessions } from './projects.js';
import type { Workspace } from './state.js';

/** What a caller asks for. */
export interface NewSession extends Pick<Create, 'projectId' | 'kind' | 'title' | 'message' | 'traceParent'> {
  readonly profileId?: string;
  readonly agentReleaseId?: string;
  readonly repositoryId?: string;
  readonly technical?: boolean;
}

function refuseOtherThan(
  fixed: string | null | undefined,
  asked: string | undefined,
  field: string,
): Refusal | undefined {
  return fixed && asked && fixed !== asked
    ? invalidField(field, `must be ${fixed}, which the agent's release sets, or be left out.`)
    : undefined;
}

/** Adds to a request all that a session takes from its caller and the workspace. */
export function planSession(workspace: Workspace, wanted: NewSession, caller: Caller): Create | Refusal {
  const { projectId, kind, title, message, traceParent, agentReleaseId, technical = false } = wanted;
  const release = workspace.releases.get(agentReleaseId!);
  const profileId = wanted.profileId ?? release?.profile_id ?? workspace.defaultProfileId;
  const repositoryId = wanted.repositoryId ?? release?.repository_id ?? null;
  const refusal =
    refuseOpeningSessions(workspace, projectId, caller) ??
    (agentReleaseId !== undefined && !release ? notFound('agent_release_id', agentReleaseId) : undefined) ??
    refuseOtherThan(release?.profile_id, wanted.profileId, 'profile_id') ??
    refuseOtherThan(release?.repository_id, wanted.repositoryId, 'repository_id') ??
    // A bootstrap may be for a repository that is provisioned elsewhere.
    refuseUnknownSetup(workspace, profileId, technical ? null : repositoryId);
  if (refusal) return refusal;

  const { limits } = workspace;
  const taken = { profileId, repositoryId, setup: setupOf(workspace, profileId, repositoryId) };
  return {
    type: 'create',
    projectId,
    kind,
    title,
    message,
    traceParent,
    technical,
    createdBy: caller.actor.id,
    userId: caller.user?.id ?? null,
    agentId: release?.agent_id ?? null,
    agentReleaseId: agentReleaseId ?? null,
    ...taken,
    standing: standingOf(workspace, taken),
    limits: {
      queued_input_limit: limits.queued_input_limit_per_session,
      max_turn_seconds: limits.max_turn_seconds,
      cost_limit_usd: limits.session_cost_limit_usd,
      token_limit: limits.session_token_limit,
      transcript_limit_bytes: limits.transcript_limit_bytes,
    },
  };
}
