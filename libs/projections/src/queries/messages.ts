import { currentPayload, type EnginePayloads, type Turn } from '@turnlog/domain';
import {
  type Chunk,
  COPIED_SLICE_BYTES,
  cutChunk,
  type EventLog,
  giveWay,
  NEWLINE,
  sessionStream,
  StoredEvent,
} from '@turnlog/log';

/** Reading past more events than this costs more than another read. */
const MAX_GAP = 32;
/** However little a read brings, it takes about as long as copying this much. */
const READ_BYTES = 16 * 1024;

/**
 * The messages of turns that are in order. Those that lie close together share a read, and only one read is held
 * at a time: a store hands over whole appends, which can be far larger than the message in them.
 */
export async function readMessages(
  log: EventLog,
  sessionId: string,
  turns: readonly Turn[],
): Promise<string[]> {
  const seqs = turns.map(({ messageSeq }) => messageSeq);
  const messages: string[] = [];
  let chunk: Chunk | undefined;
  let slice = COPIED_SLICE_BYTES;
  for (const [index, seq] of seqs.entries()) {
    if (!chunk || chunk.lastSeq < seq) {
      // An embedded store answers at once, so a long page would never let the event loop turn.
      if (slice <= 0) slice = await giveWay(COPIED_SLICE_BYTES);
      const range = { afterSeq: seq - 1, throughSeq: endOfRun(seqs, index), maxBytes: COPIED_SLICE_BYTES };
      chunk = (await log.read(sessionStream(sessionId), range))!;
      slice -= Math.max(READ_BYTES, chunk.bytes.length);
    }
    chunk = cutChunk(chunk, { afterSeq: seq - 1, maxBytes: Infinity });
    messages.push(firstMessageOf(chunk));
  }
  return messages;
}

export async function readMessage(log: EventLog, sessionId: string, turn: Turn): Promise<string> {
  return (await readMessages(log, sessionId, [turn]))[0]!;
}

function endOfRun(seqs: readonly number[], start: number): number {
  let end = start;
  while ((seqs[end + 1] ?? Infinity) - seqs[end]! <= MAX_GAP) end++;
  return seqs[end]!;
}

function firstMessageOf({ bytes }: Chunk): string {
  const queued = StoredEvent.parse(bytes.toString('utf8', 0, bytes.indexOf(NEWLINE)));
  return (currentPayload(queued) as EnginePayloads['turn.queued']).message;
}
