import { setImmediate as nextTurn } from 'node:timers/promises';
import pMap from 'p-map';

const SLICE_MS = 10;
const AT_ONCE = 16;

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
export async function aFewAtOnce<Item>(
  items: Iterable<Item>,
  work: (item: Item) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const failures: unknown[] = [];
  await pMap(
    items,
    async (item) => {
      if (failures.length > 0 || signal.aborted) return;
      // Work that needs no network would otherwise never give way.
      await nextTurn();
      await work(item).catch((error) => failures.push(error));
    },
    { concurrency: AT_ONCE },
  );
  signal.throwIfAborted();
  if (failures.length > 0) throw failures[0];
}
