import {
  type Caller,
  decide,
  evolveAll,
  notFound,
  Refusal,
  type Session,
  type SessionCommand,
  isReferredTo,
  type SessionRef,
} from '@turnlog/domain';
import { MAX_APPEND_BYTES, type StoredEvent } from '@turnlog/log';
import { type KeyedRequest, keyedRequestOf } from '@turnlog/projections';
import { EMPTY_STREAM, type Idempotency, seal, type StreamEnd } from '../sealing.js';
import type { Snapshot } from './session-cache.js';

export interface SessionRequest {
  readonly ref: SessionRef;
  readonly command: SessionCommand;
  readonly caller: Caller;
  readonly idempotency?: Idempotency;
  /** Of the caller's span. */
  readonly traceParent?: string | null;
}

/** How a request stands once its group is committed: refused, recorded, or recorded by an earlier request. */
export type Verdict =
  Refusal | { events: readonly StoredEvent[]; session: Session } | { repeats: KeyedRequest };

function idempotencyConflict(): Refusal {
  return new Refusal(
    'IDEMPOTENCY_CONFLICT',
    'This Idempotency-Key was used for a request with another body.',
  );
}

/** Commands for one session, each decided on the state that the one before leaves, to go out as one append. */
export class CommandGroup {
  readonly events: StoredEvent[] = [];
  readonly verdicts: Verdict[] = [];
  session: Session | null;
  private end: StreamEnd;
  private bytes = 0;
  private keys: Map<string, KeyedRequest> | undefined;

  constructor({ session, hash }: Snapshot) {
    this.session = session;
    this.end = session ? { seq: session.lastSeq, hash, createdAt: session.updatedAt } : EMPTY_STREAM;
  }

  /** False if the request must wait for the next append. `earlier` is the stored request with its key, if any. */
  add(request: SessionRequest, earlier: KeyedRequest | null): boolean {
    const verdict = this.judge(request, earlier);
    if (verdict) this.verdicts.push(verdict);
    return verdict !== undefined;
  }

  private judge(
    { ref, command, caller, idempotency }: SessionRequest,
    stored: KeyedRequest | null,
  ): Verdict | undefined {
    if (command.type !== 'create' && !isReferredTo(this.session, ref))
      return notFound('Session', ref.sessionId);

    const earlier = idempotency && (stored ?? this.keys?.get(idempotency.key));
    if (earlier)
      return earlier.request === idempotency.request ? { repeats: earlier } : idempotencyConflict();

    const decision = decide(this.session, command, Date.now());
    if (decision instanceof Refusal) return decision;
    const events = seal(ref.sessionId, this.end, decision, caller, idempotency);
    const bytes = events.reduce((sum, event) => sum + event.storedBytes, 0);
    if (bytes > MAX_APPEND_BYTES) {
      const subject = 'message' in command ? 'message, escaped as JSON,' : 'The events';
      return new Refusal(
        'PAYLOAD_TOO_LARGE',
        `${subject} would take ${bytes} stored bytes; one append holds ${MAX_APPEND_BYTES}.`,
      );
    }
    if (this.bytes + bytes > MAX_APPEND_BYTES) return undefined;

    this.bytes += bytes;
    if (events.length > 0) this.record(events);
    return { events, session: this.session! };
  }

  private record(events: readonly StoredEvent[]): void {
    const last = events.at(-1)!;
    this.session = evolveAll(this.session, events);
    this.end = last;
    this.events.push(...events);
    const keyed = keyedRequestOf(last);
    if (keyed) (this.keys ??= new Map()).set(keyed.key, keyed);
  }
}
