import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import { Turnlog, TurnlogError } from '@turnlog/sdk';

/** It holds no key: the login is a cookie that no script can read. */
export const client = new Turnlog({ url: location.origin, maxRetries: 1 });

export const IDENTITY_KEY = ['identity'];

export const isSignedOut = (error: unknown): boolean => error instanceof TurnlogError && error.status === 401;

/** A login that has ended leads to the sign-in form, whichever call finds it out. */
export function noticeFailure(error: unknown): void {
  if (isSignedOut(error) && queryClient.getQueryData(IDENTITY_KEY))
    void queryClient.invalidateQueries({ queryKey: IDENTITY_KEY });
}

export const queryClient = new QueryClient({
  queryCache: new QueryCache({ onError: noticeFailure }),
  mutationCache: new MutationCache({ onError: noticeFailure }),
  // The client retries by itself, and a server on this machine works with no network.
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});

/** The items of one of the client's lists, up to a count. */
export async function collect<Item>(items: AsyncIterable<Item>, most = Infinity): Promise<Item[]> {
  const collected: Item[] = [];
  for await (const item of items) if (collected.push(item) >= most) break;
  return collected;
}
