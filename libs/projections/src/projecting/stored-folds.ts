import type { Session } from '@turnlog/domain';
import type { PrismaClient } from '../generated/sqlite/client.js';
import { SessionFold } from './session-fold.js';

/** A fold for each id, in their order, that starts at the session's row, or at nothing if it has none. */
export async function foldsOfRows(db: PrismaClient, ids: readonly string[]): Promise<SessionFold[]> {
  const rows = await db.session.findMany({
    where: { id: { in: [...ids] } },
    select: { id: true, state: true, hash: true },
  });
  const starts = new Map(
    rows.map(({ id, state, hash }) => [id, { session: JSON.parse(state) as Session, hash }]),
  );
  return ids.map((id) => new SessionFold(starts.get(id)));
}
