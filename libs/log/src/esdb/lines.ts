/** A line is the data of one event, byte for byte. Seq 1 is revision 0. */
import { hash } from 'node:crypto';
import { ulidToUUID } from 'ulid';
import { type Chunk, eventsOf } from '../chunk.js';
import { NEWLINE } from '../line.js';
import type { NewEvent, RecordedEvent } from './messages.js';

/** The hex digits at the end of an event's id that are its seq. */
const SEQ_DIGITS = 10;
const LINE_START = /^\{"id":"\w+","sessionId":"[^"]*","seq":(\d+),/;
const LINE_START_BYTES = 200;
const LINE_END = Buffer.of(NEWLINE);

/**
 * The server takes an append for a resend if its ids are there already, whatever its data, and even if they
 * are only the start of an earlier append. So each UUID is the event's ULID with a digest of the whole chunk
 * mixed into the seq, and only the very same chunk has the same ids.
 */
export function newEventsOf(chunk: Chunk): NewEvent[] {
  const digest = BigInt(`0x${hash('sha256', chunk.bytes).slice(0, SEQ_DIGITS)}`);
  return eventsOf(chunk).map(({ head, seq, type, line }) => {
    const ending = (digest ^ BigInt(seq)).toString(16).padStart(SEQ_DIGITS, '0');
    const uuid = ulidToUUID(head.id).toLowerCase().slice(0, -SEQ_DIGITS) + ending;
    return { uuid, type, json: Buffer.from(line) };
  });
}

/** Whether the event is a line in its right place. No other was ever acknowledged by this adapter. */
export function isLine({ data, revision }: RecordedEvent): boolean {
  const seq = LINE_START.exec(data.toString('latin1', 0, LINE_START_BYTES))?.[1];
  return Number(seq) === revision + 1 && !data.includes(NEWLINE);
}

export const lineBytes = ({ data }: RecordedEvent): number => data.length + LINE_END.length;

/** The events must be consecutive. */
export function chunkFrom(stream: string, events: readonly RecordedEvent[]): Chunk {
  return {
    stream,
    firstSeq: events[0]!.revision + 1,
    lastSeq: events.at(-1)!.revision + 1,
    bytes: Buffer.concat(events.flatMap(({ data }) => [data, LINE_END])),
  };
}
