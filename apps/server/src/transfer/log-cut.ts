import type { BlobStore } from '@turnlog/blobs';
import {
  type Chunk,
  eventsOf,
  type Position,
  type ReadableLog,
  readCut,
  START,
  type StoredEvent,
  TRANSFERS_STREAM,
} from '@turnlog/log';
import type { Chains } from './chains.js';
import type { CutBlobs } from './cut-blobs.js';
import { requireFinished } from './marks.js';
import type { Show, Source } from './source.js';

/** Everything between two positions but the store's own marks, which go to `onMark`. */
export async function* pagesOf(
  log: ReadableLog,
  after: Position,
  through: Position,
  show?: Show,
  onMark?: (mark: StoredEvent) => void,
): AsyncGenerator<readonly Chunk[]> {
  for await (const { chunks, position } of readCut(log, through, after)) {
    const marks = chunks.findLast(({ stream }) => stream === TRANSFERS_STREAM);
    if (marks) onMark?.(eventsOf(marks).at(-1)!);
    const page = chunks.filter(({ stream }) => stream !== TRANSFERS_STREAM);
    if (page.length > 0) yield page;
    show?.(Number(position - after) / Number(through - after));
  }
}

/** A log as it stood at one moment, whatever a server writes to it meanwhile. */
export class LogCut implements Source {
  readonly logId: string;
  private hasBeenRead = false;

  private constructor(
    readonly name: string,
    private readonly log: ReadableLog,
    private readonly through: Position,
    readonly blobs: CutBlobs,
  ) {
    this.logId = log.id;
  }

  static async of(log: ReadableLog, name: string, blobs: CutBlobs): Promise<LogCut> {
    return new LogCut(name, log, await log.end(), blobs);
  }

  async *pages(show: Show): AsyncGenerator<readonly Chunk[]> {
    // The mark that counts is the last within the cut: a copy into this log may begin or end at any time.
    let last: StoredEvent | undefined;
    for await (const page of pagesOf(this.log, START, this.through, show, (mark) => (last = mark))) {
      yield page;
      // Only now has the reader checked its chains.
      if (!this.hasBeenRead) for (const chunk of page) this.blobs.named.note(chunk);
    }
    this.hasBeenRead = true;
    requireFinished(last, this.name);
  }

  hasBlobs(chains: Chains): Promise<boolean> {
    return this.blobs.exist(chains);
  }

  copyBlobs(target: BlobStore, chains: Chains, show: Show): Promise<number> {
    return this.blobs.copyTo(target, chains, show);
  }

  async hasGrown(): Promise<boolean> {
    return !(await pagesOf(this.log, this.through, await this.log.end()).next()).done;
  }
}
