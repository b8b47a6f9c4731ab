import { setImmediate } from 'node:timers/promises';
import { Refusal } from '@turnlog/domain';
import { type Chunk, CHUNK_BYTES, type EventLog, eventsOf, type Position, sessionIdOf } from '@turnlog/log';
import type { Generation, Write } from '../generations/generation.js';
import { SessionFold } from './session-fold.js';
import { TABLES } from './tables.js';
import { type Totals, totalsAfter } from './totals.js';

// A batch ends at either, which bounds its memory and how long its transaction holds up reads.
const MAX_PAGES = 64;
const MAX_ROWS = 4000;

export interface Progress {
  readonly position: Position;
  readonly eventCount: number;
  readonly isEnd: boolean;
  /** Why some session's rows have stopped following its events, if any have. */
  readonly stalledBy?: string;
}

/** Folds what follows the checkpoint in memory, then writes the changed rows and the checkpoint together. */
export async function projectBatch(
  log: EventLog,
  generation: Generation,
  write: Write,
  through?: Position,
): Promise<Progress> {
  const checkpoint = await generation.db.checkpoint.findUniqueOrThrow({ where: { logId: log.id } });
  const folds = new Map<string, SessionFold>();
  let { position, eventCount } = checkpoint;
  let isEnd = false;
  let lastChunk: Chunk | undefined;

  for (let pages = 0; !isEnd && pages < MAX_PAGES && changedRows(folds) < MAX_ROWS; pages++) {
    const page = await log.readAll(position, CHUNK_BYTES, through);
    await loadFolds(generation, folds, page.chunks);
    if (checkpoint.stalledBy) await markStalled(generation, folds);
    for (const chunk of page.chunks) foldChunk(folds, chunk);
    eventCount += BigInt(page.chunks.reduce((sum, { firstSeq, lastSeq }) => sum + lastSeq - firstSeq + 1, 0));
    lastChunk = page.chunks.at(-1) ?? lastChunk;
    ({ position, isEnd } = page);
    if (!isEnd) await setImmediate();
  }

  const folded = [...folds.values()].filter(({ session }) => session);
  const totals = folded.reduce<Totals>(
    (sum, fold) => totalsAfter(sum, fold.projected, fold.session!),
    checkpoint,
  );
  const stalled = [...folds].filter(([, fold]) => fold.stalledBy);
  const stalledBy = checkpoint.stalledBy ?? stalled[0]?.[1].stalledBy ?? null;
  const last = lastChunk && {
    stream: lastChunk.stream,
    seq: lastChunk.lastSeq,
    hash: eventsOf(lastChunk).at(-1)!.hash,
  };
  if (position !== checkpoint.position) {
    await write({
      from: checkpoint.position,
      checkpoint: { ...checkpoint, ...totals, position, eventCount, stalledBy, ...last },
      tables: [
        ...TABLES.map(({ name, key, rows }) => ({
          name,
          key,
          rows: folded.flatMap((fold) => rows(fold.session!, fold)),
        })),
        {
          name: 'Stalled',
          key: ['sessionId'],
          rows: stalled.map(([sessionId, fold]) => ({ sessionId, reason: fold.stalledBy! })),
        },
      ],
    });
  }
  return { position, eventCount: Number(eventCount), isEnd, stalledBy: stalledBy ?? undefined };
}

function changedRows(folds: Map<string, SessionFold>): number {
  let count = 0;
  for (const { turns, receipts, keys } of folds.values()) count += 1 + turns.size + receipts.size + keys.size;
  return count;
}

async function loadFolds(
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
  if (withRows.length === 0) return;
  const rows = await db.session.findMany({
    where: { id: { in: withRows } },
    select: { id: true, state: true, hash: true },
  });
  for (const row of rows) folds.set(row.id, new SessionFold(row));
}

async function markStalled({ db }: Generation, folds: Map<string, SessionFold>): Promise<void> {
  for (const { sessionId, reason } of await db.stalled.findMany({
    where: { sessionId: { in: [...folds.keys()] } },
  })) {
    folds.get(sessionId)!.stalledBy = reason;
  }
}

/** An event from a later build stops its own session's rows, before that event, and no other's. */
function foldChunk(folds: Map<string, SessionFold>, chunk: Chunk): void {
  const fold = folds.get(sessionIdOf(chunk.stream) ?? '');
  if (!fold || fold.stalledBy) return;
  try {
    fold.apply(chunk);
  } catch (error) {
    if (!(error instanceof Refusal && error.code === 'UNKNOWN_EVENT')) throw error;
    fold.stalledBy = error.message;
  }
}
