import { setImmediate as nextTurn } from 'node:timers/promises';
import { MAX_PACKED_BLOB_BYTES, MAX_PACKED_BLOBS } from '@turnlog/sdk';
import pMap from 'p-map';

const SLICE_MS = 10;
const LARGE_AT_ONCE = 16;
/** Enough to fill one pack while another is under way. */
const SMALL_AT_ONCE = 2 * MAX_PACKED_BLOBS;

/** Small files that are sent or asked for at the same moment share a request. */
export const isSmall = (bytes: number): boolean => bytes <= MAX_PACKED_BLOB_BYTES;

/** Runs synchronous steps in slices, between which heartbeats and other sessions get their turn. */
export async function inSlices<Item>(
  items: Iterable<Item>,
  step: (item: Item) => void,
  signal?: AbortSignal,
): Promise<void> {
  let sliceEnd = performance.now() + SLICE_MS;
  for (const item of items) {
    step(item);
    if (performance.now() < sliceEnd) continue;
    await nextTurn();
    signal?.throwIfAborted();
    sliceEnd = performance.now() + SLICE_MS;
  }
}

/** Starts no more after a failure, and rejects only once nothing touches the disk any longer. */
export async function transferEach<File extends { readonly bytes: number }>(
  files: readonly File[],
  transfer: (file: File) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const failures: unknown[] = [];
  const step = async (file: File): Promise<void> => {
    if (failures.length > 0 || signal.aborted) return;
    // Work that needs no network would otherwise never give way.
    await nextTurn();
    await transfer(file).catch((error) => failures.push(error));
  };
  const small = files.filter(({ bytes }) => isSmall(bytes));
  const large = files.filter(({ bytes }) => !isSmall(bytes));
  await pMap(small, step, { concurrency: SMALL_AT_ONCE });
  await pMap(large, step, { concurrency: LARGE_AT_ONCE });
  signal.throwIfAborted();
  if (failures.length > 0) throw failures[0];
}
