import { setImmediate } from 'node:timers/promises';
import { Refusal } from '@turnlog/domain';
import {
  type Chunk,
  CHUNK_BYTES,
  type EventLog,
  FOLDED_SLICE_BYTES,
  giveWay,
  lastHashIn,
  type Position,
  sessionIdOf,
} from '@turnlog/log';
import type { Checkpoint } from '../generated/sqlite/client.js';
import type { Changes } from '../generations/changes.js';
import type { Generation } from '../generations/generation.js';
import { SessionFold } from './session-fold.js';
import { foldsOfRows } from './stored-folds.js';
import { TABLES } from './tables.js';
import { type Totals, totalsAfter } from './totals.js';

// A batch ends at either, which bounds its memory and how long it keeps other nodes waiting.
const MAX_MS = 400;
const MAX_ROWS = 3000;

type Folds = Map<string, SessionFold>;

export interface Progress {
  readonly position: Position;
  readonly eventCount: number;
  readonly isEnd: boolean;
  /** Why some session's rows have stopped following its events, if any have. */
  readonly stalledBy?: string;
}

export interface Reach {
  /** Where to stop, if not at the end of the log. */
  readonly through?: Position;
  /** No read waits for it, so it makes way for appends. */
  readonly isRebuilding: boolean;
}

export interface Batch {
  readonly changes: Changes;
  readonly progress: Progress;
  readonly folds: Folds;
}

/** Folds what follows a checkpoint, in memory. `before` is the batch that led to it, if that is not written yet. */
export async function foldBatch(
  log: EventLog,
  generation: Generation,
  checkpoint: Checkpoint,
  { through, isRebuilding, before }: Reach & { before?: Folds },
): Promise<Batch> {
  const folds: Folds = new Map();
  let { position, eventCount } = checkpoint;
  let isEnd = false;
  let lastChunk: Chunk | undefined;

  const deadline = performance.now() + MAX_MS;
  do {
    const slice = isRebuilding ? await giveWay(FOLDED_SLICE_BYTES) : CHUNK_BYTES;
    const page = await log.readAll(position, slice, through);
    await loadFolds(generation, folds, page.chunks, before);
    if (checkpoint.stalledBy) await markStalled(generation, folds);
    for (const chunk of page.chunks) foldChunk(folds, chunk);
    eventCount += BigInt(page.chunks.reduce((sum, { firstSeq, lastSeq }) => sum + lastSeq - firstSeq + 1, 0));
    lastChunk = page.chunks.at(-1) ?? lastChunk;
    ({ position, isEnd } = page);
    if (!isEnd && !isRebuilding) await setImmediate();
  } while (!isEnd && performance.now() < deadline && changedRows(folds) < MAX_ROWS);

  const folded = [...folds.values()].filter(({ session }) => session);
  const totals = folded.reduce<Totals>(
    (sum, fold) => totalsAfter(sum, fold.projected, fold.session!),
    checkpoint,
  );
  const stalled = [...folds].flatMap(([sessionId, { stalledBy: reason }]) =>
    reason ? [{ sessionId, reason }] : [],
  );
  const stalledBy = checkpoint.stalledBy ?? stalled[0]?.reason ?? null;
  const last = lastChunk && {
    stream: lastChunk.stream,
    seq: lastChunk.lastSeq,
    hash: lastHashIn(lastChunk.bytes),
  };
  const tables = TABLES.map(({ name, key, rows }) => ({
    name,
    key,
    rows: folded.flatMap((fold) => rows(fold.session!, fold)),
  }));
  return {
    folds,
    progress: { position, eventCount: Number(eventCount), isEnd, stalledBy: stalledBy ?? undefined },
    changes: {
      from: checkpoint.position,
      checkpoint: { ...checkpoint, ...totals, position, eventCount, stalledBy, ...last },
      tables: [...tables, { name: 'Stalled', key: ['sessionId'], rows: stalled }],
    },
  };
}

function changedRows(folds: Folds): number {
  let count = 0;
  for (const { turns, receipts, keys } of folds.values()) count += 1 + turns.size + receipts.size + keys.size;
  return count;
}

async function loadFolds(
  { db }: Generation,
  folds: Folds,
  chunks: readonly Chunk[],
  before?: Folds,
): Promise<void> {
  const withRows: string[] = [];
  for (const { stream, firstSeq } of chunks) {
    const id = sessionIdOf(stream);
    if (id === undefined || folds.has(id)) continue;
    const unwritten = before?.get(id);
    folds.set(id, new SessionFold(unwritten));
    if (firstSeq > 1 && !unwritten) withRows.push(id);
  }
  if (withRows.length === 0) return;
  for (const [index, fold] of (await foldsOfRows(db, withRows)).entries()) folds.set(withRows[index]!, fold);
}

async function markStalled({ db }: Generation, folds: Folds): Promise<void> {
  for (const { sessionId, reason } of await db.stalled.findMany({
    where: { sessionId: { in: [...folds.keys()] } },
  })) {
    folds.get(sessionId)!.stalledBy = reason;
  }
}

/** An event from a later build stops its own session's rows, before that event, and no other's. */
function foldChunk(folds: Folds, chunk: Chunk): void {
  const fold = folds.get(sessionIdOf(chunk.stream) ?? '');
  if (!fold || fold.stalledBy) return;
  try {
    fold.apply(chunk);
  } catch (error) {
    if (!(error instanceof Refusal && error.code === 'UNKNOWN_EVENT')) throw error;
    fold.stalledBy = error.message;
  }
}
