import { evolveAll, type Session } from '@turnlog/domain';
import { type EventLog, eventsOf, readChunks, sessionStream } from '@turnlog/log';

/** The session as it stood after an event, folded from the start of its stream. */
export async function sessionAt(log: EventLog, current: Session, seq: number): Promise<Session> {
  if (seq === current.lastSeq) return current;
  let session: Session | null = null;
  for await (const chunk of readChunks(log, sessionStream(current.id), 0, seq)) {
    session = evolveAll(session, eventsOf(chunk));
  }
  return session!;
}
