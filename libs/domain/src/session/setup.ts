/** A session takes its profile's and repository's settings, and starts no turn once the catalog disagrees. */
import type { Decision, Draft } from '../event.js';
import { notFound, Refusal } from '../refusal.js';
import { activateIfNew, refuseClosed, refuseStaleRevision } from './admission.js';
import { record, recordByEngine, type Setup, type Standing } from './events.js';
import { issueDone } from './receipts.js';
import { type Evolvers, isClosed, type Session } from './state.js';

export type Taken = Pick<Session, 'profileId' | 'repositoryId' | 'setup'>;

/** The catalog as the node that decides knows it. */
export interface Catalog {
  /** Undefined if there is no such profile. */
  setupOf(profileId: string, repositoryId: string | null): Setup | undefined;
  standingOf(taken: Taken): Standing;
}

/** Does nothing but let `catalogChanges` run. */
export interface FollowCatalog {
  readonly type: 'followCatalog';
  readonly catalog?: Catalog;
}

export interface ChangeProfile {
  readonly type: 'changeProfile';
  readonly profileId: string;
  readonly expectedRevision: number;
  readonly catalog?: Catalog;
}

export function hasStandingChanged(recorded: Standing, now: Standing): boolean {
  // A node that has not heard of the latest change must not undo it.
  return (
    now.catalog_seq >= recorded.catalog_seq &&
    (now.blocked_by !== recorded.blocked_by || now.mismatch !== recorded.mismatch)
  );
}

export function catalogChanges(session: Session, catalog: Catalog): Draft[] {
  const standing = catalog.standingOf(session);
  return !isClosed(session) && hasStandingChanged(session.standing, standing)
    ? [recordByEngine('session.catalog_changed', standing)]
    : [];
}

export function refuseBlocked(profileId: string, { blocked_by: blocker }: Standing): Refusal | undefined {
  if (blocker === null) return undefined;
  const isOwn = blocker === profileId;
  return new Refusal(
    'PROFILE_BLOCKED',
    `Profile ${profileId} ${isOwn ? 'is blocked' : `has a blocked base, ${blocker}`}.`,
    {
      profile_id: blocker,
      reason_code: isOwn ? 'blocked' : 'base_blocked',
    },
  );
}

export function changeProfile(
  session: Session,
  { profileId, expectedRevision, catalog }: ChangeProfile,
): Decision {
  const { repositoryId, runningTurn } = session;
  const setup = catalog?.setupOf(profileId, repositoryId);
  if (!catalog || !setup) return notFound('profile_id', profileId);
  const standing = catalog.standingOf({ profileId, repositoryId, setup });
  return (
    refuseClosed(session) ??
    refuseStaleRevision(session, expectedRevision) ??
    (runningTurn
      ? new Refusal('TURN_RUNNING', `The profile cannot change while turn ${runningTurn.id} runs.`)
      : undefined) ??
    refuseBlocked(profileId, standing) ?? [
      issueDone('change_profile', { profile_id: profileId }),
      ...activateIfNew(session),
      record('session.profile_changed', {
        revision: session.revision + 1,
        profile_id: profileId,
        setup,
        standing,
      }),
    ]
  );
}

export const setupEvolvers: Evolvers<'session.catalog_changed' | 'session.profile_changed'> = {
  // Earlier failed starts are forgotten, or their attention would hide why no worker tries again.
  'session.catalog_changed': (_, standing, { seq }) => ({ standing, gateSeq: seq, failedStarts: null }),
  'session.profile_changed': (
    { lease },
    { revision, profile_id: profileId, setup, standing },
    { createdAt },
  ) => ({
    revision,
    profileId,
    setup,
    standing,
    failedStarts: null,
    // The worker took the session on with the old settings.
    lease: lease && { ...lease, dismissedAt: lease.dismissedAt ?? createdAt },
  }),
};
