import type { Range } from '../chunk.js';
import { MIN_LINE_BYTES } from '../line.js';
import type { Connection } from './connection.js';
import { missingEvents } from './failures.js';
import { isLine, lineBytes } from './lines.js';
import { eventIn, readStream, type RecordedEvent } from './messages.js';

/** The lines of a range, oldest first. Where the store hides or has lost one of them, it fails. */
export async function readRange(
  connection: Connection,
  name: string,
  { afterSeq, throughSeq = Infinity, maxBytes, keepNewest }: Range,
): Promise<RecordedEvent[]> {
  const count = Math.min(throughSeq - afterSeq, Math.ceil(maxBytes / MIN_LINE_BYTES) || 1);
  if (count <= 0) return [];
  const request = keepNewest
    ? readStream(name, throughSeq - 1, 'backwards', count)
    : readStream(name, afterSeq, 'forwards', count);

  const events: RecordedEvent[] = [];
  let nextSeq = keepNewest ? throughSeq : afterSeq + 1;
  let lastSeq = 0;
  let bytes = 0;
  let isMissing = false;
  await connection.read(request, (response) => {
    isMissing ||= response.hasStreamNotFound();
    if (response.hasLastStreamPosition()) lastSeq = Number(response.getLastStreamPosition()) + 1;
    const event = eventIn(response);
    if (!event) return undefined;
    if (event.revision + 1 !== nextSeq || !isLine(event)) throw missingEvents(name, nextSeq);
    bytes += lineBytes(event);
    if (bytes > maxBytes && events.length > 0) return 'enough';
    events.push(event);
    nextSeq += keepNewest ? -1 : 1;
    return undefined;
  });

  // A truncated stream just seems to end, and a deleted one never to have been written.
  const endedEarly = events.length < count && bytes <= maxBytes && (keepNewest || nextSeq <= lastSeq);
  if (isMissing ? await isDeleted(connection, name) : endedEarly) throw missingEvents(name, nextSeq);
  return keepNewest ? events.reverse() : events;
}

/** The newest event of any stream, or undefined if the stream was never written. */
export async function readNewest(connection: Connection, name: string): Promise<RecordedEvent | undefined> {
  let newest: RecordedEvent | undefined;
  await connection.read(readStream(name, 'end', 'backwards', 1), (response) => {
    newest ??= eventIn(response);
  });
  return newest;
}

/** A soft delete is a truncation, kept in the stream's metadata. */
export async function isDeleted(connection: Connection, name: string): Promise<boolean> {
  const metadata = await readNewest(connection, `$$${name}`);
  return metadata?.data.includes('"$tb"') ?? false;
}
