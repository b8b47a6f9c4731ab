import { useEffect, useRef, useState, useSyncExternalStore } from 'react';
import { client, noticeFailure } from '../client.js';
import { isEngineEvent } from '../parts/events.js';
import { isRefusal, refreshSession } from './queries.js';
import { type Entry, entryOf } from './transcript/rows.js';

const REFRESH_GAP_MS = 200;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 4000;

export interface Connection {
  isReconnecting: boolean;
  /** Why the stream has ended for good. */
  refusal?: unknown;
}

const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

function onVisibilityChange(notify: () => void): () => void {
  document.addEventListener('visibilitychange', notify);
  return () => document.removeEventListener('visibilitychange', notify);
}

/** Refreshes at once, then at most once in each gap, and always after the last event. */
function refresher(id: string): (events: Entry[]) => Promise<void> {
  let stale: 'state' | 'all' | undefined;
  let isRunning = false;
  return async (events) => {
    // Content moves only the session's next seq.
    stale = events.some(isEngineEvent) ? 'all' : (stale ?? 'state');
    if (isRunning) return;
    isRunning = true;
    while (stale) {
      const part = stale === 'all' ? undefined : stale;
      stale = undefined;
      await refreshSession(id, part);
      await sleep(REFRESH_GAP_MS);
    }
    isRunning = false;
  };
}

/**
 * Follows a session from `startSeq`, and gives `onEvents` each later event once. Browsers allow six
 * connections to a host, so a hidden tab lets go of its own, and catches up when it is shown.
 */
export function useStream(id: string, startSeq: number, onEvents: (events: Entry[]) => void): Connection {
  const [connection, setConnection] = useState<Connection>({ isReconnecting: false });
  const isHidden = useSyncExternalStore(onVisibilityChange, () => document.hidden);
  const lastSeq = useRef(startSeq);

  useEffect(() => {
    if (isHidden) return;
    const stop = new AbortController();
    const { signal } = stop;
    const refreshAfter = refresher(id);

    async function follow(): Promise<void> {
      // It reconnects here, since the client does not tell when an outage is over.
      const options = { follow: true, afterSeq: lastSeq.current, maxReconnects: 0, signal };
      for await (const lines of client.sessions.events.lines(id, options)) {
        signal.throwIfAborted();
        const events = lines.map(entryOf);
        lastSeq.current += lines.length;
        onEvents(events);
        void refreshAfter(events);
      }
    }

    async function rideOutOutages(): Promise<void> {
      for (let failures = 0; !signal.aborted; failures++) {
        const startedAt = performance.now();
        try {
          if (failures > 0) {
            await client.sessions.get(id, { signal });
            void refreshSession(id);
          }
          setConnection({ isReconnecting: false });
          return await follow();
        } catch (error) {
          if (signal.aborted) return;
          noticeFailure(error);
          if (isRefusal(error)) return setConnection({ isReconnecting: false, refusal: error });
          setConnection({ isReconnecting: true });
          // A stream that held for a while makes this a new outage.
          if (performance.now() - startedAt > LAST_RETRY_MS) failures = 0;
          await sleep(Math.min(FIRST_RETRY_MS * 2 ** failures, LAST_RETRY_MS));
        }
      }
    }

    void rideOutOutages();
    return () => stop.abort();
  }, [id, isHidden, onEvents]);

  return connection;
}
