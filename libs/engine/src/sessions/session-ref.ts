import { notFound, type Session } from '@turnlog/domain';

/** How a request names a session. With a project, the session must be in it. */
export interface SessionRef {
  readonly sessionId: string;
  readonly projectId?: string;
}

export function isReferredTo(session: Session | null, { projectId }: SessionRef): session is Session {
  return session !== null && (projectId === undefined || projectId === session.projectId);
}

export function requireSession(session: Session | null, ref: SessionRef): Session {
  if (!isReferredTo(session, ref)) throw notFound('Session', ref.sessionId);
  return session;
}
