/** What the server says of one session. The page's stream refreshes it. */
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { type Output, type Session, type SessionUsage, TurnlogError } from '@turnlog/sdk';
import { client, collect, queryClient } from '../client.js';

type Part = 'state' | 'requests' | 'usage' | 'outputs';

const RETRY_MS = 3000;

const keyOf = (id: string, part?: Part): string[] => ['live session', id, ...(part ? [part] : [])];

/** The server has said no, and asking again would not help. */
export const isRefusal = (error: unknown): boolean =>
  error instanceof TurnlogError && !error.retryable && error.status !== null && error.status < 500;

function usePart<Data>(
  id: string,
  part: Part,
  read: (options: { signal: AbortSignal }) => Promise<Data>,
): UseQueryResult<Data> {
  return useQuery({
    queryKey: keyOf(id, part),
    queryFn: ({ signal }) => read({ signal }),
    // The stream starts where the session ends, which an answer from an earlier visit would not tell.
    gcTime: 0,
    refetchInterval: ({ state: { error } }) => (error && !isRefusal(error) ? RETRY_MS : false),
  });
}

export const useSession = (id: string): UseQueryResult<Session> =>
  usePart(id, 'state', (options) => client.sessions.get(id, options));
export const useRequestLines = (id: string): UseQueryResult<string[]> =>
  usePart(id, 'requests', (options) => client.sessions.requests.lines(id, options));
export const useUsage = (id: string): UseQueryResult<SessionUsage> =>
  usePart(id, 'usage', (options) => client.sessions.usage(id, options));
export const useOutputs = (id: string): UseQueryResult<Output[]> =>
  usePart(id, 'outputs', (options) => collect(client.sessions.outputs.list(id, options)));

/** Every part, unless one is named. */
export async function refreshSession(id: string, part?: Part): Promise<void> {
  const filter = { queryKey: keyOf(id, part) };
  // A first read that is under way would be joined, though it may be older than the change.
  await queryClient.cancelQueries(filter);
  await queryClient.invalidateQueries(filter);
}
