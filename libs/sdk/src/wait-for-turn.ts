import type { Turnlog } from './client.js';
import { TurnlogError } from './error.js';
import type { ReadOptions } from './events.js';
import type { SessionEvent, Turn } from './wire.js';

/** Gives the turn once it has ended, however it ended. Throws if it cannot end without a person. */
export async function waitForTurn(
  client: Turnlog,
  sessionId: string,
  turnId: string,
  options: Omit<ReadOptions, 'afterSeq'> = {},
): Promise<Turn> {
  // The session is read first, so a turn that is still open afterwards ends beyond its `next_seq`.
  const session = await client.sessions.get(sessionId, options);
  const turn = await client.sessions.turns.get(sessionId, turnId, options);
  if (turn.ended_at !== null) return turn;
  if (session.admission_state === 'recovery_required') throw recoveryRequired(sessionId, turnId);

  const events = followTurn(client, sessionId, turnId, { ...options, afterSeq: session.next_seq - 1 });
  while (!(await events.next()).done);
  return client.sessions.turns.get(sessionId, turnId, options);
}

/** The events of one turn as they happen, the last being `turn.ended`. Throws like `waitForTurn`. */
export async function* followTurn(
  client: Turnlog,
  sessionId: string,
  turnId: string,
  options: ReadOptions = {},
): AsyncGenerator<SessionEvent> {
  for await (const event of client.sessions.events.stream(sessionId, options)) {
    if (event.turnId === turnId) {
      yield event;
      if (event.type === 'turn.ended') return;
    } else if (event.type === 'recovery.required') {
      // In a replay this may be history, so the session has the last word.
      const session = await client.sessions.get(sessionId, options);
      if (session.admission_state === 'recovery_required') throw recoveryRequired(sessionId, turnId);
    }
  }
}

function recoveryRequired(sessionId: string, turnId: string): TurnlogError {
  return new TurnlogError({
    code: 'RECOVERY_REQUIRED',
    message: `Turn ${turnId} cannot start: the outcome of an earlier turn of session ${sessionId} is unknown.`,
  });
}
