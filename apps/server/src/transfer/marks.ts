/** A store is marked before a restore or a copy writes to it, and again once all of it has been read back. */
import {
  chunkOf,
  type EventLog,
  eventId,
  eventIdPrefix,
  eventsOf,
  type ReadableLog,
  readChunks,
  StoredEvent,
  TRANSFERS_STREAM,
} from '@turnlog/log';
import { StartError } from '../start/start-error.js';

type Step = 'transfer.started' | 'transfer.finished';

export async function lastMark(log: ReadableLog): Promise<StoredEvent | undefined> {
  let last: StoredEvent | undefined;
  for await (const chunk of readChunks(log, TRANSFERS_STREAM, 0)) last = eventsOf(chunk).at(-1);
  return last;
}

export const isUnfinished = (last: StoredEvent | undefined): boolean => last?.type === 'transfer.started';

export function requireFinished(last: StoredEvent | undefined, logName: string): void {
  if (!isUnfinished(last)) return;
  throw new StartError(
    `${logName} holds an unfinished restore or copy. Run the same turnlog restore or copy-log again to finish it.`,
  );
}

/** Fails with `SeqConflict` if another transfer has begun since `last`, whose end this one must not announce. */
export async function mark(log: EventLog, last: StoredEvent | undefined, type: Step): Promise<StoredEvent> {
  const time = new Date(Math.max(Date.now(), last ? Date.parse(last.createdAt) : 0));
  const seq = (last?.seq ?? 0) + 1;
  const head = {
    id: eventId(eventIdPrefix(time.getTime()), seq),
    sessionId: TRANSFERS_STREAM,
    seq,
    type,
    v: 1,
    actor: { kind: 'system', id: 'system' },
    by: 'system',
    turnId: null,
    createdAt: time.toISOString(),
  };
  const event = StoredEvent.seal(head, '{}', last?.hash ?? '');
  await log.append(chunkOf(TRANSFERS_STREAM, [event]));
  return event;
}
