import pMap from 'p-map';

const AT_ONCE = 16;

/** Starts no more after a failure, and rejects only once all that had started has ended. */
export async function aFewAtOnce<Item>(
  items: Iterable<Item>,
  work: (item: Item) => Promise<unknown>,
): Promise<void> {
  const failures: unknown[] = [];
  await pMap(items, (item) => failures.length > 0 || work(item).catch((error) => failures.push(error)), {
    concurrency: AT_ONCE,
  });
  if (failures.length > 0) throw failures[0];
}
