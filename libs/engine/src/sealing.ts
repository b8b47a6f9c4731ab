import { type Caller, type Draft, SYSTEM } from '@turnlog/domain';
import { eventId, eventIdPrefix, type IdempotencyStamp, StoredEvent } from '@turnlog/log';

/** The last event of a stream, as far as the next one depends on it. */
export interface StreamEnd {
  readonly seq: number;
  readonly hash: string;
  readonly createdAt: string;
}

export const EMPTY_STREAM: StreamEnd = { seq: 0, hash: '', createdAt: '' };

/** The digests of an `Idempotency-Key` and of the request that carried it. */
export type Idempotency = Omit<IdempotencyStamp, 'firstSeq'>;

/** Gives drafts their ids, seqs, time and place in the chain. */
export function seal(
  sessionId: string,
  end: StreamEnd,
  drafts: readonly Draft[],
  caller: Caller,
  idempotency?: Idempotency,
): StoredEvent[] {
  const time = new Date();
  const idPrefix = eventIdPrefix(time.getTime());
  const now = time.toISOString();
  // Clocks go back, and differ between nodes. Time within a stream does not.
  const createdAt = now < end.createdAt ? end.createdAt : now;
  const lastSeq = end.seq + drafts.length;

  let previous: StoredEvent | undefined;
  return drafts.map((draft, index) => {
    const seq = end.seq + 1 + index;
    const id = eventId(idPrefix, seq);
    const stamp = idempotency && seq === lastSeq ? { ...idempotency, firstSeq: end.seq + 1 } : undefined;
    if (previous && !stamp && areAlike(drafts[index - 1]!, draft))
      return (previous = previous.sealLike(id, draft.payloadJson));

    const { type, v = 1, payloadJson, actor, byEngine, turnId = null, batch } = draft;
    const author = byEngine ? SYSTEM : caller;
    const head = {
      id,
      sessionId,
      seq,
      type,
      v,
      actor: actor ?? author.actor,
      by: author.by,
      turnId,
      createdAt,
      batch,
      idempotency: stamp,
    };
    return (previous = StoredEvent.seal(head, payloadJson, (previous ?? end).hash));
  });
}

function areAlike(one: Draft, other: Draft): boolean {
  return (
    one.type === other.type &&
    one.v === other.v &&
    one.actor === other.actor &&
    one.byEngine === other.byEngine &&
    one.turnId === other.turnId &&
    one.batch === other.batch
  );
}
