import type { Session, Turnlog } from '@turnlog/sdk';
import { Option } from 'commander';
import { wholeNumber } from './arguments.js';
import type { ClientFlags } from './client-command.js';
import { tell } from './output.js';

export interface WaitFlags extends ClientFlags {
  timeout?: number;
}

const PATIENCE_MS = 2000;
const MAX_TIMEOUT_SECONDS = 7 * 24 * 3600;

export function timeoutOption(what: string): Option {
  return new Option('--timeout <seconds>', `stop waiting after this long; ${what} goes on`).argParser(
    wholeNumber(1, MAX_TIMEOUT_SECONDS),
  );
}

export function deadlineOf({ timeout }: WaitFlags): AbortSignal | undefined {
  return timeout ? AbortSignal.timeout(timeout * 1000) : undefined;
}

/** Says once what a wait that drags on is waiting for. Gives the function that calls this off. */
export function explainLongWait(
  client: Turnlog,
  sessionId: string,
  explain: (awaited: string, session: Session) => string | undefined,
): () => void {
  const waiting = new AbortController();
  const patience = setTimeout(async () => {
    // If the server has gone, the event stream says so.
    const session = await client.sessions.get(sessionId, { signal: waiting.signal }).catch(() => undefined);
    // An open request has been shown, and a prompt may be on the screen.
    if (!session || session.status === 'needs_input') return;
    const awaited = session.current_turn_id
      ? `turn ${session.current_turn_id} to end`
      : `a worker for profile "${session.profile_id}"`;
    const explanation = explain(awaited, session);
    if (explanation) tell(explanation);
  }, PATIENCE_MS);
  return () => {
    clearTimeout(patience);
    waiting.abort();
  };
}
