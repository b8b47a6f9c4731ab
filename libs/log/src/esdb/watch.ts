import { setTimeout as sleep } from 'node:timers/promises';
import type { Growth, Position } from '../event-log.js';
import { type Connection, WentQuiet } from './connection.js';
import { isLine } from './lines.js';
import { checkpointIn, eventIn, placeOf, subscribeToAll } from './messages.js';
import type { StreamNames } from './stream-names.js';

const RETRY_MS = 250;

/**
 * Tells of every line after a position, until the signal aborts. A subscription can stay open and deliver
 * nothing, which looks the same as an idle log, so every one that goes quiet is replaced.
 */
export async function watchFrom(
  connection: Connection,
  names: StreamNames,
  after: Position,
  listener: (grown: readonly Growth[]) => void,
  signal: AbortSignal,
): Promise<void> {
  let place = placeOf(after);
  const lastSeqs = new Map<string, number>();
  const tell = (): void => {
    const grown = Array.from(lastSeqs, ([stream, lastSeq]) => ({ stream, lastSeq }));
    lastSeqs.clear();
    if (!signal.aborted) listener(grown);
  };

  while (!signal.aborted) {
    const ending = await connection
      .read(subscribeToAll(place, names.pattern), (response) => {
        // Events and checkpoints come in one order here, so no checkpoint overtakes an event.
        const event = eventIn(response);
        place = event?.place ?? checkpointIn(response) ?? place;
        const stream = event && isLine(event) && names.streamOf(event.streamName);
        if (!stream) return;
        if (lastSeqs.size === 0) setImmediate(tell);
        lastSeqs.set(stream, event.revision + 1);
      })
      .catch((error: unknown) => error);
    if (!(ending instanceof WentQuiet)) await sleep(RETRY_MS, undefined, { signal }).catch(() => {});
  }
}
