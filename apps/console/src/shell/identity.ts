import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { Identity, Scope } from '@turnlog/sdk';
import { createContext, use } from 'react';
import { client, IDENTITY_KEY, isSignedOut, queryClient } from '../client.js';

export const IdentityContext = createContext<Identity | null>(null);

/** Null while nobody is signed in. */
export function useIdentityQuery(): UseQueryResult<Identity | null> {
  return useQuery({
    queryKey: IDENTITY_KEY,
    async queryFn() {
      const identity = await client.auth
        .me()
        .catch((error: unknown) => (isSignedOut(error) ? null : Promise.reject(error)));
      // Nothing that one person has loaded is shown to the next, who may have signed in from another tab.
      if (identity?.id !== queryClient.getQueryData<Identity | null>(IDENTITY_KEY)?.id)
        queryClient.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== IDENTITY_KEY[0] });
      return identity;
    },
  });
}

export function changeIdentity(): Promise<void> {
  return queryClient.invalidateQueries({ queryKey: IDENTITY_KEY });
}

export function useIdentity(): Identity {
  return use(IdentityContext)!;
}

export function useMay(scope: Scope): boolean {
  return useIdentity().scopes.includes(scope);
}
