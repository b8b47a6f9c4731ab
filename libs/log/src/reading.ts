import { setImmediate } from 'node:timers/promises';
import { type Chunk, eventsOf } from './chunk.js';
import { type LogPage, type Position, type ReadableLog, START } from './event-log.js';
import type { StoredEvent } from './line.js';

/** Large enough to spread the cost of a read, small enough not to hold up other requests. */
export const CHUNK_BYTES = 512 * 1024;

/** A stream from a seq onward, one chunk in memory at a time. */
export async function* readChunks(
  log: ReadableLog,
  stream: string,
  afterSeq: number,
  throughSeq = Infinity,
): AsyncGenerator<Chunk> {
  for (let seq = afterSeq; seq < throughSeq;) {
    const chunk = await log.read(stream, { afterSeq: seq, throughSeq, maxBytes: CHUNK_BYTES });
    if (!chunk) return;
    yield chunk;
    seq = chunk.lastSeq;
    // An embedded store answers at once, so a long read would never let the event loop turn.
    if (chunk.bytes.length > CHUNK_BYTES / 8) await setImmediate();
  }
}

/**
 * All streams in commit order, a page at a time, as they stood at `through`. Whatever is written meanwhile,
 * a cut at a position from `end` holds every append before it whole and nothing of any later one.
 */
export async function* readCut(log: ReadableLog, through: Position, after = START): AsyncGenerator<LogPage> {
  for (let position = after; position < through;) {
    const page = await log.readAll(position, CHUNK_BYTES, through);
    yield page;
    if (page.isEnd) return;
    position = page.position;
    await setImmediate();
  }
}

export async function readEvent(
  log: ReadableLog,
  stream: string,
  seq: number,
): Promise<StoredEvent | undefined> {
  const chunk = await log.read(stream, { afterSeq: seq - 1, throughSeq: seq, maxBytes: CHUNK_BYTES });
  return chunk ? eventsOf(chunk)[0] : undefined;
}
