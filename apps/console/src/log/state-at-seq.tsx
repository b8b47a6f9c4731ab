import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { Session } from '@turnlog/sdk';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { client } from '../client.js';
import { SessionBadges } from '../parts/labels.js';
import { Loaded } from '../parts/states.js';
import type { Place } from './ranges.js';

const REST_MS = 120;
const LONGEST_WAIT_MS = 1500;

/** The seq once it has come to rest, and now and then while it never does. */
function useRested(seq: number): number {
  const [rested, setRested] = useState(seq);
  const movingSince = useRef<number>(undefined);
  useEffect(() => {
    movingSince.current ??= Date.now();
    const timer = setTimeout(
      () => {
        movingSince.current = undefined;
        setRested(seq);
      },
      Math.min(REST_MS, movingSince.current + LONGEST_WAIT_MS - Date.now()),
    );
    return () => clearTimeout(timer);
  }, [seq]);
  return rested;
}

export function StateAtSeq({ sessionId, seq }: Place): ReactNode {
  const atSeq = useRested(seq);
  const query = useQuery({
    queryKey: ['state at seq', sessionId, atSeq],
    staleTime: Infinity,
    gcTime: 10_000,
    placeholderData: keepPreviousData,
    queryFn: async ({ signal }) => {
      const at = (each: number): Promise<Session> => client.sessions.get(sessionId, { atSeq: each, signal });
      const [after, before] = await Promise.all([at(atSeq), atSeq > 1 ? at(atSeq - 1) : undefined]);
      return { after, before };
    },
  });
  const shownSeq = query.data ? query.data.after.next_seq - 1 : seq;

  return (
    <section className="stack" aria-label="State" aria-busy={shownSeq !== seq}>
      <div className="row">
        <h2>State after event {shownSeq}</h2>
        {query.data && <SessionBadges session={query.data.after} />}
        {shownSeq !== seq && <span className="muted small">Updating…</span>}
      </div>
      <Loaded query={query}>{(states) => <Members {...states} />}</Loaded>
    </section>
  );
}

/** Those that the event changed come first. */
function Members({ after, before }: { after: Session; before?: Session }): ReactNode {
  const members = (Object.keys(after) as (keyof Session)[]).map((name) => {
    const [value, was] = [after, before ?? after].map((state) => JSON.stringify(state[name]));
    return { name, value, was, isChanged: value !== was };
  });
  return (
    <dl className="log-members log-state">
      {members
        .sort((one, other) => Number(other.isChanged) - Number(one.isChanged))
        .map(({ name, value, was, isChanged }) => (
          <div key={name} className={isChanged ? 'changed' : undefined}>
            <dt>{name}</dt>
            <dd>
              {value}
              {isChanged && <span className="muted"> was {was}</span>}
            </dd>
          </div>
        ))}
    </dl>
  );
}
