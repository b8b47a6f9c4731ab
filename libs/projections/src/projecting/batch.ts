import { setImmediate } from 'node:timers/promises';
import { type Chunk, CHUNK_BYTES, type EventLog, eventsOf, type Position, sessionIdOf } from '@turnlog/log';
import type { Generation } from '../generations/generation.js';
import { SessionFold } from './session-fold.js';
import { TABLES } from './tables.js';

// A batch ends at either, which bounds its memory and how long its transaction holds up reads.
const MAX_PAGES = 64;
const MAX_ROWS = 4000;
const ROWS_PER_STATEMENT = 250;

export interface Progress {
  readonly position: Position;
  readonly isEnd: boolean;
}

/** Folds what follows the checkpoint in memory, then writes the changed rows and the checkpoint together. */
export async function projectBatch(log: EventLog, generation: Generation, from: Position): Promise<Progress> {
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
  await generation.db.$transaction(
    async (transaction) => {
      const { count } = await transaction.checkpoint.updateMany({
        where: { logId: log.id, position: from },
        data: { position: progress.position, ...last },
      });
      if (count !== 1) throw new Error('The checkpoint moved while this batch was folded.');
      for (const { name, key, rows } of TABLES) {
        const changed = Array.from(folds.values()).flatMap((fold) => rows(fold.session!, fold));
        for (let start = 0; start < changed.length; start += ROWS_PER_STATEMENT) {
          await generation.upsert(transaction, name, key, changed.slice(start, start + ROWS_PER_STATEMENT));
        }
      }
    },
    { timeout: 60_000 },
  );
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
