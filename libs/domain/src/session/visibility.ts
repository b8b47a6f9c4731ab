import { notFound } from '../refusal.js';
import type { Session } from './state.js';

const VISIBLE_BY = ['createdBy', 'projectId', 'agentId'] as const;
export type VisibleBy = (typeof VISIBLE_BY)[number];

/**
 * Which sessions a caller sees: those with one of these values, or with null all of them.
 * It is data so that one session and a query over many are judged by the same thing.
 */
export type Sight = Readonly<Record<VisibleBy, readonly string[]>> | null;

/** How a request names a session. With a project, the session must be in it. */
export interface SessionRef {
  readonly sessionId: string;
  readonly projectId?: string;
  readonly sight: Sight;
}

/** For the engine itself, and for a worker, whose lease is what gives it the session. */
export function unrestricted(sessionId: string): SessionRef {
  return { sessionId, sight: null };
}

export function isReferredTo(session: Session | null, { projectId, sight }: SessionRef): session is Session {
  if (session === null || (projectId !== undefined && projectId !== session.projectId)) return false;
  return sight === null || VISIBLE_BY.some((member) => sight[member].includes(session[member]!));
}

/** A session that the caller may not see is one that does not exist. */
export function requireSession(session: Session | null, ref: SessionRef): Session {
  if (!isReferredTo(session, ref)) throw notFound('Session', ref.sessionId);
  return session;
}

export function hasNarrowed(before: Sight, now: Sight): boolean {
  if (now === null || before === null) return now !== null;
  return VISIBLE_BY.some((member) => before[member].some((value) => !now[member].includes(value)));
}
