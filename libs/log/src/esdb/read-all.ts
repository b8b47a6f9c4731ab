import { type LogPage, type Position, START } from '../event-log.js';
import type { Connection } from './connection.js';
import { Damage } from './failures.js';
import { chunkFrom, isLine, lineBytes } from './lines.js';
import { eventIn, placeOf, readAll, type RecordedEvent } from './messages.js';
import type { StreamNames } from './stream-names.js';

// A page also ends at either of these, however little of what it passed over is the log's own.
const MAX_EVENTS = 2048;
const MAX_FOREIGN_BYTES = 4 * 1024 * 1024;

/** It reads `$all` unfiltered, so its position is always that of an event which it has seen. */
export async function readPage(
  connection: Connection,
  names: StreamNames,
  after: Position,
  maxBytes: number,
  through?: Position,
): Promise<LogPage> {
  const runs: { stream: string; events: RecordedEvent[] }[] = [];
  let position = after;
  let count = 0;
  let ownBytes = 0;
  let foreignBytes = 0;
  let isFull = false;
  let isPastEnd = false;

  await connection.read(readAll(placeOf(after), 'forwards', MAX_EVENTS), (response) => {
    const event = eventIn(response);
    if (!event) return undefined;
    count++;
    if (event.place.commit <= after) return undefined;
    isPastEnd = through !== undefined && event.place.commit > through;
    if (isPastEnd) return 'enough';
    position = event.place.commit;

    const stream = names.streamOf(event.streamName);
    if (stream === undefined || !isLine(event)) {
      foreignBytes += event.data.length;
      isFull = foreignBytes >= MAX_FOREIGN_BYTES;
    } else {
      const run = runs.at(-1);
      if (run?.stream === stream && run.events.at(-1)!.revision + 1 === event.revision)
        run.events.push(event);
      else runs.push({ stream, events: [event] });
      ownBytes += lineBytes(event);
      isFull = ownBytes >= maxBytes;
    }
    return isFull ? 'enough' : undefined;
  });

  // Past its end the store answers as if nothing were new, and would hide all that is written up to there.
  if (count === 0 && after > (await readEnd(connection))) {
    throw new Damage(`The store ends before position ${after}, as if restored from a backup.`);
  }
  const chunks = runs.map(({ stream, events }) => chunkFrom(stream, events));
  return { chunks, position, isEnd: isPastEnd || (!isFull && count < MAX_EVENTS) };
}

/** The position of the store's last event, whoever wrote it. */
export async function readEnd(connection: Connection): Promise<Position> {
  let end = START;
  await connection.read(readAll('end', 'backwards', 1), (response) => {
    end = eventIn(response)?.place.commit ?? end;
  });
  return end;
}
