import type { BlobStore } from '@turnlog/blobs';
import type { Chunk } from '@turnlog/log';
import type { Chains } from './chains.js';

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
