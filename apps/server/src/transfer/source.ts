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

/** Is told what share of a step is done. */
export type Show = (share: number) => void;

/** Runs one step of a command, and may show how far it is. */
export type Progress = <Result>(label: string, step: (show: Show) => Promise<Result>) => Promise<Result>;

/** A whole log, in a store or a file, that gives the same events each time it is read. */
export interface Source {
  readonly name: string;
  /** The id of the log, if the source is a store. */
  readonly logId?: string;
  /** In commit order, a bounded page at a time. */
  pages(show: Show): AsyncIterable<readonly Chunk[]>;
  /** Once every page has passed through `chains`, throws if they lack anything that the source should hold. */
  requireWhole?(chains: Chains): void;
  /** These two also need every page to have passed through `chains`. */
  hasBlobs(chains: Chains): Promise<boolean>;
  /** Stores the blobs that the target lacks, and gives how many it then holds of this source. */
  copyBlobs(target: BlobStore, chains: Chains, show: Show): Promise<number>;
}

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
