import { setImmediate } from 'node:timers/promises';

/** Large enough to spread the cost of a read, small enough not to hold up other requests. */
export const CHUNK_BYTES = 512 * 1024;

/** Where a page of events or of turns stops. */
export const MAX_PAGE_BYTES = 8 * 1024 * 1024;

/** What a long read gets through in about half a millisecond. */
export const FOLDED_SLICE_BYTES = 24 * 1024;
export const COPIED_SLICE_BYTES = 96 * 1024;

const QUIET_AFTER_MS = 50;
const MAX_WAIT_MS = 2;

// The event loop is the process's, so these are too.
let appendsUnderWay = 0;
let lastAppendAt = -Infinity;
const waiting = new Set<() => void>();

/** Has long reads make way for an append, which would otherwise wait for one of their slices at each of its steps. */
export async function withRightOfWay<Result>(append: Promise<Result>): Promise<Result> {
  appendsUnderWay++;
  try {
    return await append;
  } finally {
    lastAppendAt = performance.now();
    if (--appendsUnderWay === 0) for (const wake of waiting) wake();
  }
}

function appendsEnded(): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(wake, MAX_WAIT_MS);
    function wake(): void {
      clearTimeout(timer);
      waiting.delete(wake);
      resolve();
    }
    waiting.add(wake);
  });
}

/**
 * Lets the event loop turn between two slices of a long read, and gives the size of the next: large while nobody
 * appends, and else small. It grows with the time that others took, so no load starves a read.
 */
export async function giveWay(smallSlice: number): Promise<number> {
  const began = performance.now();
  await setImmediate();
  if (appendsUnderWay > 0) {
    await appendsEnded();
    // The append's answer leaves first.
    await setImmediate();
  } else if (began - lastAppendAt > QUIET_AFTER_MS) return CHUNK_BYTES;
  return Math.min(CHUNK_BYTES, Math.round(smallSlice * Math.max(1, performance.now() - began)));
}
