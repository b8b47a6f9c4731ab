import {
  evolveAll,
  findTurn,
  isEngineEventType,
  receiptChangedBy,
  type Receipt,
  type Session,
  type Turn,
} from '@turnlog/domain';
import { type Chunk, eventsOf, type IdempotencyStamp, type StoredEvent } from '@turnlog/log';

/** A request that carried an `Idempotency-Key`, and the events that it recorded. */
export interface KeyedRequest extends IdempotencyStamp {
  readonly lastSeq: number;
}

export function keyedRequestOf({ idempotency, seq }: StoredEvent): KeyedRequest | undefined {
  return idempotency && { ...idempotency, lastSeq: seq };
}

/**
 * A session's row carried forward over later events, with the turns, receipts and keys that they changed.
 * The projector writes one out; a read that must be current lays one over the rows.
 */
export class SessionFold {
  session: Session | null;
  hash: string;
  /** The last seq that the rows already cover. */
  readonly projectedSeq: number;
  readonly projected: Session | null;
  hasEngineEvents = false;
  /** Set by the projector, if the session has an event that this build cannot fold. */
  stalledBy: string | undefined;
  readonly turns = new Map<number, Turn>();
  readonly receipts = new Map<number, Receipt>();
  readonly keys = new Map<string, KeyedRequest>();

  constructor(start?: { session: Session | null; hash: string }) {
    this.session = start?.session ?? null;
    this.hash = start?.hash ?? '';
    this.projectedSeq = this.lastSeq;
    this.projected = this.session;
  }

  get lastSeq(): number {
    return this.session?.lastSeq ?? 0;
  }

  apply(chunk: Chunk): void {
    if (chunk.firstSeq !== this.lastSeq + 1) {
      throw new Error(`${chunk.stream} goes from seq ${this.lastSeq} to ${chunk.firstSeq}.`);
    }
    const events = eventsOf(chunk);
    this.session = evolveAll(this.session, events, (session, event) => this.noteChanges(session, event));
    this.hash = events.at(-1)!.hash;
  }

  private noteChanges(session: Session, event: StoredEvent): void {
    const keyed = keyedRequestOf(event);
    if (keyed) this.keys.set(keyed.key, keyed);
    if (!isEngineEventType(event.type)) return;

    this.hasEngineEvents = true;
    const turn = findTurn(session, event.turnId);
    if (turn) this.turns.set(Number(turn.id), turn);
    const receipt = receiptChangedBy(session, event);
    if (receipt) this.receipts.set(receipt.seq, receipt);
  }
}
