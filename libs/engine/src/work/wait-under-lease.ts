import { type LeaseClaim, refuseLostLease, type Session, unrestricted } from '@turnlog/domain';
import type { LiveTails } from '../tails/live-tails.js';

export interface Poll {
  readonly waitSeconds: number;
  readonly signal: AbortSignal;
}

/** A worker's long poll. Losing the lease ends it at once, as a refusal. */
export async function waitUnderLease(
  tails: LiveTails,
  sessionId: string,
  lease: LeaseClaim,
  isNews: (session: Session) => boolean,
  { waitSeconds, signal }: Poll,
): Promise<Session> {
  const endsPoll = (session: Session): boolean =>
    refuseLostLease(session, lease) !== undefined || isNews(session);
  const session = await tails.waitFor(unrestricted(sessionId), endsPoll, waitSeconds, signal);
  const lost = refuseLostLease(session, lease);
  if (lost) throw lost;
  return session;
}
