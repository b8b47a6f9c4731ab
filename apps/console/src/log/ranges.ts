import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { SessionEvent } from '@turnlog/sdk';
import { useEffect } from 'react';
import { client, queryClient } from '../client.js';
import { splitLine } from '../parts/events.js';

export interface Place {
  sessionId: string;
  lastSeq: number;
  /** The selected event. */
  seq: number;
}

/** The payload stays in the line, since parsing would round its numbers. */
export interface Entry extends Omit<SessionEvent, 'payload'> {
  line: string;
  preview: string;
}

export const RANGE_SIZE = 50;
const PREVIEW_LENGTH = 200;

export const rangeOf = (seq: number): number => Math.floor((seq - 1) / RANGE_SIZE);

function entryOf(line: string): Entry {
  const { head, payload } = splitLine(line);
  const fields = JSON.parse(`${head}0}`) as Omit<SessionEvent, 'payload'>;
  return { ...fields, line, preview: payload.slice(0, PREVIEW_LENGTH) };
}

/** One range of the log, held only while it is on show. The last one grows by the events that it lacks. */
export function useRange({ sessionId, lastSeq }: Place, range: number): UseQueryResult<Entry[]> {
  const before = range * RANGE_SIZE;
  const throughSeq = Math.min(before + RANGE_SIZE, lastSeq);
  const queryKey = ['log', sessionId, range];
  const query = useQuery({
    queryKey,
    staleTime: Infinity,
    gcTime: 0,
    structuralSharing: false,
    queryFn: async ({ signal }) => {
      const entries = [...(queryClient.getQueryData<Entry[]>(queryKey) ?? [])];
      const options = { afterSeq: before + entries.length, throughSeq, signal, maxReconnects: 3 };
      for await (const lines of client.sessions.events.lines(sessionId, options))
        entries.push(...lines.map(entryOf));
      if (before + entries.length < throughSeq)
        throw new Error(`The log ends before seq ${throughSeq}. Reload the page.`);
      return entries;
    },
  });

  const { data, error, isFetching, refetch } = query;
  const held = data?.length;
  const isBehind = held !== undefined && before + held < throughSeq && !isFetching && !error;
  useEffect(() => {
    if (isBehind) void refetch({ cancelRefetch: false });
  }, [isBehind, held, refetch]);
  return query;
}
