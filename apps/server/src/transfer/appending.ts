import {
  type Chunk,
  chunkOf,
  type EventLog,
  eventsOf,
  joinChunks,
  MAX_APPEND_BYTES,
  type StoredEvent,
} from '@turnlog/log';
import pMap from 'p-map';

const STREAMS_AT_ONCE = 16;

/**
 * Appends in the given order, where the store can keep it among appends that share a commit. Elsewhere that
 * would cost a round trip for each, and only the order within each stream is kept, which is all that folds need.
 */
export async function appendAll(log: EventLog, chunks: readonly Chunk[]): Promise<void> {
  if (log.keepsCallOrder) {
    await Promise.all(chunks.flatMap(fitting).map((chunk) => log.append(chunk)));
    return;
  }
  const appendRun = async (run: Chunk): Promise<void> => {
    for (const piece of fitting(run)) await log.append(piece);
  };
  await pMap(joinedByStream(chunks), appendRun, { concurrency: STREAMS_AT_ONCE });
}

function joinedByStream(chunks: readonly Chunk[]): Chunk[] {
  const runs = new Map<string, Chunk[]>();
  for (const chunk of chunks) {
    const run = runs.get(chunk.stream);
    if (run) run.push(chunk);
    else runs.set(chunk.stream, [chunk]);
  }
  return [...runs.values()].map((run) => ({
    ...run[0]!,
    lastSeq: run.at(-1)!.lastSeq,
    bytes: joinChunks(run),
  }));
}

/** The chunk in pieces that each fit one append. */
function fitting(chunk: Chunk): Chunk[] {
  // A line holds its type, so it counts for less than three times its length.
  if (3 * chunk.bytes.length <= MAX_APPEND_BYTES) return [chunk];
  const pieces: StoredEvent[][] = [];
  let room = 0;
  for (const event of eventsOf(chunk)) {
    const { storedBytes } = event;
    if (storedBytes > room) {
      pieces.push([]);
      room = MAX_APPEND_BYTES;
    }
    pieces.at(-1)!.push(event);
    room -= storedBytes;
  }
  return pieces.map((events) => chunkOf(chunk.stream, events));
}
