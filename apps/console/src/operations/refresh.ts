import { queryClient } from '../client.js';

/** Loads these lists again, for every view that shows them. */
export async function refreshLists(...keys: string[]): Promise<void> {
  await Promise.all(keys.map((key) => queryClient.invalidateQueries({ queryKey: [key] })));
}
