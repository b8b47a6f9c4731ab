/** How blobs pass from one place to another: a few at a time, in bounded memory. */

export const BLOBS_AT_ONCE = 16;
/** Up to this size, a blob may wait in memory for its turn. */
export const SMALL_BLOB_BYTES = 1024 * 1024;

/** Runs through all items, and keeps none. */
export async function drain(items: AsyncIterable<unknown>): Promise<void> {
  for await (const _ of items);
}
