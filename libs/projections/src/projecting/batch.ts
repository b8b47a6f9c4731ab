import { setImmediate } from 'node:timers/promises';
import { type Chunk, CHUNK_BYTES, type EventLog, eventsOf, type Position, sessionIdOf } from '@turnlog/log';
import type { Generation, Write } from '../generations/generation.js';
import { SessionFold } from './session-fold.js';
import { TABLES } from './tables.js';

// A batch ends at either, which bounds its memory and how long its transaction holds up reads.
const MAX_PAGES = 64;
const MAX_ROWS = 4000;

export interface Progress {
  readonly position: Position;
  readonly isEnd: boolean;
}

/** Folds what follows the checkpoint in memory, then writes the changed rows and the checkpoint together. */
export async function projectBatch(log: EventLog, generation: Generation, write: Write): Promise<Progress> {
  const checkpoint = await generation.db.checkpoint.findUniqueOrThrow({ where: { logId: log.id } });
  const from = checkpoint.position;
  const folds = new Map<string, SessionFold>();
  let progress: Progress = { position: from, isEnd: false };
  let lastChunk: Chunk | undefined;

  for (let pages = 0; !progress.isEnd && pages < MAX_PAGES && changedRows(folds) < MAX_ROWS; pages++) {
    const { chunks, ...next } = await log.readAll(progress.position, CHUNK_BYTES);
    await foldChunks(generation, folds, chunks);
    lastChunk = chunks.at(-1) ?? lastChunk;
    progress = next;
    if (!progress.isEnd) await setImmediate();
  }
  if (progress.position === from) return progress;

  const last = lastChunk && {
    stream: lastChunk.stream,
    seq: lastChunk.lastSeq,
    hash: eventsOf(lastChunk).at(-1)!.hash,
  };
  let { inputBytes } = checkpoint;
  for (const fold of folds.values())
    inputBytes += BigInt(fold.session!.inputBytes - fold.projectedInputBytes);
  await write({
    from,
    checkpoint: { ...checkpoint, position: progress.position, inputBytes, ...last },
    tables: TABLES.map(({ name, key, rows }) => ({
      name,
      key,
      rows: [...folds.values()].flatMap((fold) => rows(fold.session!, fold)),
    })),
  });
  return progress;
}

function changedRows(folds: Map<string, SessionFold>): number {
  let count = 0;
  for (const { turns, receipts, keys } of folds.values()) count += 1 + turns.size + receipts.size + keys.size;
  return count;
}

async function foldChunks(
  { db }: Generation,
  folds: Map<string, SessionFold>,
  chunks: readonly Chunk[],
): Promise<void> {
  const withRows: string[] = [];
  for (const { stream, firstSeq } of chunks) {
    const id = sessionIdOf(stream);
    if (id === undefined || folds.has(id)) continue;
    folds.set(id, new SessionFold());
    if (firstSeq > 1) withRows.push(id);
  }
  if (withRows.length > 0) {
    const rows = await db.session.findMany({
      where: { id: { in: withRows } },
      select: { id: true, state: true, hash: true },
    });
    for (const row of rows) folds.set(row.id, new SessionFold(row));
  }

  for (const chunk of chunks) folds.get(sessionIdOf(chunk.stream) ?? '')?.apply(chunk);
}
