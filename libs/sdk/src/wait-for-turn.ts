import type { Turnlog } from './client.js';
import { type WaitOptions, watch } from './watch.js';
import type { SessionEvent, Turn } from './wire.js';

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

  const watched = { ...options, turnId: turn.turn_id, afterSeq: session.next_seq - 1 };
  const events = eventsOfTurn(watch(client, session, watched), turn.turn_id);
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
  const events =
    ended_at === null
      ? watch(client, session, { ...options, turnId: turn_id, afterSeq })
      : client.sessions.events.list(sessionId, { ...options, afterSeq });
  yield* eventsOfTurn(events, turn_id);
}

async function* eventsOfTurn(
  events: AsyncIterable<SessionEvent>,
  turnId: string,
): AsyncGenerator<SessionEvent> {
  for await (const event of events) {
    if (event.turnId !== turnId) continue;
    yield event;
    if (event.type === 'turn.ended') return;
  }
}
