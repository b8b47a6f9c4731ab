/** Follows a session for a caller who waits on it, and notices when only a person can end the wait. */
import type { Turnlog } from './client.js';
import { BlockedError } from './error.js';
import type { ReadOptions } from './events.js';
import { type RequestHandler, RequestHandling } from './request-handling.js';
import type { AdmissionState, PendingRequest, Session, SessionEvent } from './wire.js';

export interface WaitOptions extends Omit<ReadOptions, 'afterSeq'> {
  /** Gets each request that holds up the wait, which then goes on. That includes those of an earlier turn. */
  onRequest?: RequestHandler;
  /** Never throw a `BlockedError`: someone else will answer, resume or recover. */
  keepWaiting?: boolean;
}

interface Watched extends WaitOptions {
  afterSeq: number;
  /** The turn that is waited for, open at `afterSeq`. Without one, it is whichever turn runs. */
  turnId?: string;
}

/** The states in which no queued turn starts by itself. */
const HALTED: { [State in AdmissionState]?: { code: BlockedError['code']; remedy: string } } = {
  pausing: { code: 'SESSION_PAUSED', remedy: 'a resume' },
  paused: { code: 'SESSION_PAUSED', remedy: 'a resume' },
  stopped: { code: 'SESSION_STOPPED', remedy: 'a resume' },
  recovery_required: { code: 'RECOVERY_REQUIRED', remedy: 'a recovery decision' },
};

/** The attention codes under which no queued turn starts, whatever the state. */
const HELD_BACK: { code: BlockedError['code']; remedy: string }[] = [
  { code: 'PROFILE_BLOCKED', remedy: 'its profile is unblocked or changed' },
  { code: 'CATALOG_MISMATCH', remedy: "the catalog's settings are restored or taken" },
  { code: 'BUDGET_EXCEEDED', remedy: 'its budget is raised' },
];

/** Every way into one of the above, or into `needs_input`, begins with one of these. */
const MAY_BLOCK = [
  'request.opened',
  'session.pause_requested',
  'recovery.required',
  'session.catalog_changed',
  'usage.budget_set',
];

/** A turn that waits for an answer writes little, so an interrupt of it is among the last events. */
const INTERRUPT_LOOKBACK = 100;

/**
 * The session's events. An event alone never proves a block, since it may be history or be undone in the same append.
 * So the session is read, and judged once the caller has had every event that it reflects.
 */
export async function* watch(
  client: Turnlog,
  session: Session,
  watched: Watched,
): AsyncGenerator<SessionEvent> {
  const { afterSeq, turnId, onRequest, keepWaiting } = watched;
  const ending = new AbortController();
  const { signal } = ending;
  const handling =
    onRequest && new RequestHandling(client, session.id, onRequest, (error) => ending.abort(error));

  async function judge(): Promise<void> {
    if (!keepWaiting && turnId !== undefined && turnId !== session.current_turn_id) {
      throwIfHalted(session, turnId);
      await throwIfHeldBack(client, session, turnId, signal);
    }
    if (keepWaiting && !handling) return;
    const held = await requestsInTheWay(client, session, turnId, signal);
    if (handling) held.forEach(({ request, line }) => handling.start(request, line));
    else
      await throwIfAsked(
        client,
        session,
        held.map(({ request }) => request),
        signal,
      );
  }

  const abort = (): void => ending.abort(watched.signal!.reason);
  watched.signal?.throwIfAborted();
  watched.signal?.addEventListener('abort', abort);
  try {
    if (afterSeq === session.next_seq - 1) await judge();
    for await (const event of client.sessions.events.stream(session.id, { ...watched, signal })) {
      if (event.type === 'request.resolved') handling?.stop(event.payload.request_id as string);
      yield event;
      if (event.seq >= session.next_seq && mayBlock(event, turnId))
        session = await client.sessions.get(session.id, { signal });
      if (event.seq === session.next_seq - 1) await judge();
    }
  } finally {
    watched.signal?.removeEventListener('abort', abort);
    handling?.stopAll();
  }
}

/** What a turn spends can hold back only the turns behind it. */
function mayBlock(event: SessionEvent, awaitedTurnId: string | undefined): boolean {
  return (
    MAY_BLOCK.includes(event.type) || (event.type === 'usage.reported' && event.turnId !== awaitedTurnId)
  );
}

async function throwIfHeldBack(
  client: Turnlog,
  session: Session,
  turnId: string,
  signal: AbortSignal,
): Promise<void> {
  const { id, attention } = session;
  const held = HELD_BACK.find(({ code }) => code === attention?.code);
  if (!held) return;
  // An unblock reaches the session a moment after it is answered.
  if (attention?.profile_id && !(await client.profiles.get(attention.profile_id, { signal })).blocked) return;
  throw new BlockedError(
    held.code,
    `Turn ${turnId} of session ${id} stays queued until ${held.remedy}.`,
    session,
  );
}

function throwIfHalted(session: Session, turnId: string): void {
  const { id, admission_state: state } = session;
  const halted = HALTED[state];
  if (!halted) return;
  const message = `Turn ${turnId} stays queued until ${halted.remedy}: the state of session ${id} is ${state}.`;
  throw new BlockedError(halted.code, message, session);
}

async function requestsInTheWay(
  client: Turnlog,
  session: Session,
  turnId: string | undefined,
  signal: AbortSignal,
): Promise<{ request: PendingRequest; line: string }[]> {
  if (session.pending_request_count === 0 || session.admission_state === 'stopping') return [];
  const lines = await client.sessions.requests.lines(session.id, { signal });
  // The list is newer than the session, so it may hold the requests of a later turn.
  return lines
    .map((line) => ({ request: JSON.parse(line) as PendingRequest, line }))
    .filter(({ request }) => turnId === undefined || Number(request.turn_id) <= Number(turnId));
}

async function throwIfAsked(
  client: Turnlog,
  session: Session,
  requests: PendingRequest[],
  signal: AbortSignal,
): Promise<void> {
  if (!requests[0]) return;
  const { turn_id, request_id } = requests[0];
  // An interrupted turn keeps its requests until its worker has stopped it, which takes no person.
  const afterSeq = Math.max(0, session.next_seq - 1 - INTERRUPT_LOOKBACK);
  for await (const { type, turnId } of client.sessions.events.list(session.id, { afterSeq, signal })) {
    if (type === 'turn.interrupt_requested' && turnId === turn_id) return;
  }
  const message = `Turn ${turn_id} of session ${session.id} waits for an answer to request ${request_id}.`;
  throw new BlockedError('NEEDS_INPUT', message, session, requests);
}
