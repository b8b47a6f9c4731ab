/** Lists that many views need for names and choices. A change invalidates them by their one-word key. */
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { Agent, ApiKey, Profile, Project, Repository, User } from '@turnlog/sdk';
import { client, collect } from '../client.js';
import { useIdentity, useMay } from '../shell/identity.js';

function useList<Item>(key: string, list: () => AsyncIterable<Item>, enabled = true): UseQueryResult<Item[]> {
  return useQuery({ queryKey: [key], queryFn: () => collect(list()), staleTime: 30_000, enabled });
}

export const useProjects = (): UseQueryResult<Project[]> => useList('projects', () => client.projects.list());
export const useProfiles = (): UseQueryResult<Profile[]> => useList('profiles', () => client.profiles.list());
export const useAgents = (): UseQueryResult<Agent[]> => useList('agents', () => client.agents.list());
export const useKeys = (): UseQueryResult<ApiKey[]> => useList('keys', () => client.apiKeys.list());
export const useUsers = (): UseQueryResult<User[]> =>
  useList('users', () => client.users.list(), useMay('admin'));
export const useRepositories = (): UseQueryResult<Repository[]> =>
  useList('repositories', () => client.repositories.list());

/** Gives the name of a user or key by its id, as far as the person who is signed in may know it. */
export function useNames(): (id: string) => string | undefined {
  const { user } = useIdentity();
  const known = [...(useUsers().data ?? [user]), ...(useKeys().data ?? [])];
  return (id) => known.find((each) => each?.id === id)?.name;
}
