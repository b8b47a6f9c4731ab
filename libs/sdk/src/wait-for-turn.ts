import type { Turnlog } from './client.js';
import { type WaitOptions, watch, type Watched } from './watch.js';
import type { Session, SessionEvent, Turn } from './wire.js';

/** Gives the turn once it has ended, however it ended. Throws a `BlockedError` if it cannot end without a person. */
export async function waitForTurn(
  client: Turnlog,
  sessionId: string,
  turnId: string,
  options: WaitOptions = {},
): Promise<Turn> {
  // The session is read first, so a turn that is still open afterwards ends beyond its `next_seq`.
  const session = await client.sessions.get(sessionId, options);
  const turn = await client.sessions.turns.get(sessionId, turnId, options);
  if (turn.ended_at !== null) return turn;

  const events = eventsOfTurn(client, session, {
    ...options,
    turnId: turn.turn_id,
    afterSeq: session.next_seq - 1,
  });
  while (!(await events.next()).done);
  return client.sessions.turns.get(sessionId, turnId, options);
}

/** The events of one turn as they happen, the last being `turn.ended`. Throws like `waitForTurn`. */
export async function* followTurn(
  client: Turnlog,
  sessionId: string,
  turnId: string,
  { afterSeq = 0, ...options }: WaitOptions & { afterSeq?: number } = {},
): AsyncGenerator<SessionEvent> {
  const session = await client.sessions.get(sessionId, options);
  const { turn_id, ended_at } = await client.sessions.turns.get(sessionId, turnId, options);
  if (ended_at === null)
    return yield* eventsOfTurn(client, session, { ...options, turnId: turn_id, afterSeq });

  for await (const event of client.sessions.events.list(sessionId, { ...options, afterSeq })) {
    if (event.turnId !== turn_id) continue;
    yield event;
    if (event.type === 'turn.ended') return;
  }
}

async function* eventsOfTurn(
  client: Turnlog,
  session: Session,
  watched: Watched,
): AsyncGenerator<SessionEvent> {
  for await (const event of watch(client, session, watched)) {
    if (event.turnId !== watched.turnId) continue;
    yield event;
    if (event.type === 'turn.ended') return;
  }
}
