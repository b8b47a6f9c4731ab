/** The one writer of restores and copies. It only ever appends what the target lacks. */
import type { BlobStore } from '@turnlog/blobs';
import { type Chunk, cutChunk, type EventLog, type ReadableLog, SeqConflict, START } from '@turnlog/log';
import { lockDataFolder } from '../start/data-folder.js';
import { describeLog, openLogToFill, openLogToRead } from '../start/open-log.js';
import type { LogPlace } from '../start/settings.js';
import { appendAll } from './appending.js';
import { Chains } from './chains.js';
import { pagesOf } from './log-cut.js';
import { isUnfinished, lastMark, mark } from './marks.js';
import type { Progress, Show, Source } from './source.js';

export interface Totals {
  readonly eventCount: number;
  readonly streamCount: number;
  readonly blobCount: number;
}

export interface Filled extends Totals {
  /** The events that the target did not hold before. */
  readonly addedCount: number;
}

export interface Target extends LogPlace {
  /** Called only if the source has blobs. Absent if they are where they belong already. */
  openBlobs?(): Promise<BlobStore>;
}

/** Enough to spread the cost of a sync. */
const BATCH_BYTES = 2 * 1024 * 1024;

/** What a target has been seen to hold. */
class Holdings extends Chains {
  private position = START;

  async readOn(log: ReadableLog, show?: Show): Promise<void> {
    const end = await log.end();
    for await (const page of pagesOf(log, this.position, end, show))
      for (const chunk of page) this.extend(chunk);
    this.position = end;
  }
}

const inUse = (name: string): string => `A server or another command is using ${name}. Stop it first.`;

/** Makes the target hold what the source holds. Whatever refuses it does so before the first write. */
export async function fill(place: Target, source: Source, progress: Progress): Promise<Filled> {
  const name = describeLog(place);
  const held = new Holdings(name);
  const existing = await openLogToRead(place);
  let unlock: (() => void) | undefined;
  let log: EventLog | undefined;
  let blobs: BlobStore | undefined;
  try {
    if (existing && existing.id === source.logId)
      throw new Error(
        `${name} is the log that is to be copied, or a clone of its store. Name another target.`,
      );
    if (place.logUrl === undefined) unlock = lockDataFolder(place, inUse(name));
    if (existing) await progress('Reading the target', (show) => held.readOn(existing, show));
    const wanted = await progress('Checking the source', (show) => survey(source, held, name, show));
    const { eventCount } = wanted;
    const addedCount = eventCount - held.eventCount;
    const filled = { eventCount, streamCount: wanted.ends.size, addedCount, blobCount: 0 };
    if (place.openBlobs && (await source.hasBlobs(wanted))) blobs = await place.openBlobs();
    const copyBlobs = async (): Promise<void> => {
      if (blobs)
        filled.blobCount = await progress('Writing blobs', (show) => source.copyBlobs(blobs!, wanted, show));
    };

    if (existing && addedCount === 0 && !isUnfinished(await lastMark(existing))) {
      await copyBlobs();
    } else {
      log = await openLogToFill(place);
      await complete(log, name, { source, held, wanted, copyBlobs }, progress);
    }
    return filled;
  } catch (error) {
    throw error instanceof SeqConflict ? new Error(inUse(name), { cause: error }) : error;
  } finally {
    await existing?.close();
    await log?.close();
    await blobs?.close();
    unlock?.();
  }
}

/** Checks the source, and that the target holds a prefix of it: an equal hash proves all events up to it equal. */
async function survey(source: Source, held: Chains, targetName: string, show: Show): Promise<Chains> {
  const wanted = new Chains(source.name);
  const proved = new Set<string>();
  for await (const page of source.pages(show)) {
    for (const chunk of page) {
      const end = held.endOf(chunk.stream);
      wanted.extend(
        chunk,
        ({ seq, hash }) => seq === end.seq && hash === end.hash && proved.add(chunk.stream),
      );
    }
  }
  source.requireWhole?.(wanted);
  for (const [stream, { seq }] of held.ends) {
    if (proved.has(stream)) continue;
    throw new Error(
      `${targetName} holds events that ${source.name} does not, such as seq ${seq} of ${stream}. ` +
        'Nothing was written. Name an empty target.',
    );
  }
  return wanted;
}

async function complete(
  log: EventLog,
  name: string,
  {
    source,
    held,
    wanted,
    copyBlobs,
  }: { source: Source; held: Holdings; wanted: Chains; copyBlobs(): Promise<void> },
  progress: Progress,
): Promise<void> {
  // A store that nodes share has no lock to take.
  const surveyedCount = held.eventCount;
  await held.readOn(log);
  if (held.eventCount !== surveyedCount) throw new Error(inUse(name));

  const started = await mark(log, await lastMark(log), 'transfer.started');
  // First, since a live source prunes them.
  await copyBlobs();
  await progress('Writing', (show) => appendMissing(log, source, held, show));
  await progress('Reading back', (show) => held.readOn(log, show));
  for (const streams of [wanted.ends.keys(), held.ends.keys()]) {
    for (const stream of streams) {
      const [found, expected] = [held.endOf(stream), wanted.endOf(stream)];
      if (found.hash === expected.hash) continue;
      throw new Error(
        `${name} does not read back as ${source.name}: ${stream} ends at seq ${found.seq} with another hash ` +
          `than the source has at seq ${expected.seq}. One of the two was changed meanwhile.`,
      );
    }
  }
  await mark(log, started, 'transfer.finished');
}

async function appendMissing(log: EventLog, source: Source, held: Chains, show: Show): Promise<void> {
  const batch: Chunk[] = [];
  let bytes = 0;
  for await (const page of source.pages(show)) {
    for (const chunk of page) {
      const afterSeq = held.endOf(chunk.stream).seq;
      if (chunk.lastSeq <= afterSeq) continue;
      batch.push(cutChunk(chunk, { afterSeq, maxBytes: Infinity }));
    }
    // A chunk keeps its whole page in memory.
    if (batch.length > 0) for (const chunk of page) bytes += chunk.bytes.length;
    if (bytes < BATCH_BYTES) continue;
    await appendAll(log, batch.splice(0));
    bytes = 0;
  }
  await appendAll(log, batch);
}
