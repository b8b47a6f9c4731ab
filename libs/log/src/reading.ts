import { type Chunk, eventsOf } from './chunk.js';
import { type LogPage, type Position, type ReadableLog, START } from './event-log.js';
import type { StoredEvent } from './line.js';
import { CHUNK_BYTES, COPIED_SLICE_BYTES, giveWay } from './pace.js';

/** A stream from a seq onward, one chunk in memory at a time. */
export async function* readChunks(
  log: ReadableLog,
  stream: string,
  afterSeq: number,
  throughSeq = Infinity,
): AsyncGenerator<Chunk> {
  for (let seq = afterSeq, maxBytes = CHUNK_BYTES; seq < throughSeq;) {
    const chunk = await log.read(stream, { afterSeq: seq, throughSeq, maxBytes });
    if (!chunk) return;
    yield chunk;
    seq = chunk.lastSeq;
    // An embedded store answers at once, so a long read would never let the event loop turn.
    if (chunk.bytes.length > maxBytes / 8 && seq < throughSeq) maxBytes = await giveWay(COPIED_SLICE_BYTES);
  }
}

/**
 * All streams in commit order, a page at a time, as they stood at `through`. Whatever is written meanwhile,
 * a cut at a position from `end` holds every append before it whole and nothing of any later one.
 */
export async function* readCut(log: ReadableLog, through: Position, after = START): AsyncGenerator<LogPage> {
  for (let position = after, maxBytes = CHUNK_BYTES; position < through;) {
    const page = await log.readAll(position, maxBytes, through);
    yield page;
    if (page.isEnd) return;
    position = page.position;
    maxBytes = await giveWay(COPIED_SLICE_BYTES);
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
