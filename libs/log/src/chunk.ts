import { NEWLINE, StoredEvent } from './line.js';

/** Consecutive events of one stream, as NDJSON: every line ends in a newline. */
export interface Chunk {
  readonly stream: string;
  readonly firstSeq: number;
  readonly lastSeq: number;
  readonly bytes: Buffer;
}

export interface Range {
  readonly afterSeq: number;
  /** The last seq wanted. The end of the stream, unless set. */
  readonly throughSeq?: number;
  /** A range larger than this is cut to this size or less, but the chunk always holds one event. */
  readonly maxBytes: number;
  /** Keep the newest events when cutting. Needs `throughSeq`, at or before the end of the stream. */
  readonly keepNewest?: boolean;
}

export function chunkOf(stream: string, events: readonly StoredEvent[]): Chunk {
  let text = '';
  for (const { line } of events) text += `${line}\n`;
  return { stream, firstSeq: events[0]!.seq, lastSeq: events.at(-1)!.seq, bytes: Buffer.from(text) };
}

export function eventsOf({ bytes }: Chunk): StoredEvent[] {
  const events: StoredEvent[] = [];
  // Decoding line by line keeps one wide character, or one kept hash, from costing the whole chunk.
  for (let start = 0; start < bytes.length;) {
    const end = bytes.indexOf(NEWLINE, start);
    events.push(StoredEvent.parse(bytes.toString('utf8', start, end), events.at(-1)));
    start = end + 1;
  }
  return events;
}

/** Chunks that lie side by side, as a store read them, are not copied: the garbage would cost full collections. */
export function joinChunks(chunks: readonly Chunk[]): Buffer {
  const pieces = chunks.map(({ bytes }) => bytes);
  const { buffer, byteOffset } = pieces[0]!;
  let length = 0;
  for (const piece of pieces) {
    if (piece.buffer !== buffer || piece.byteOffset !== byteOffset + length) return Buffer.concat(pieces);
    length += piece.length;
  }
  return Buffer.from(buffer, byteOffset, length);
}

/** The part of a chunk that a range asks for, without copying. The two must overlap. */
export function cutChunk(
  chunk: Chunk,
  { afterSeq, throughSeq = Infinity, maxBytes, keepNewest }: Range,
): Chunk {
  const { bytes } = chunk;
  let { firstSeq, lastSeq } = chunk;
  let start = 0;
  let end = bytes.length;
  const dropFirst = (): void => {
    start = bytes.indexOf(NEWLINE, start) + 1;
    firstSeq++;
  };
  const dropLast = (): void => {
    end = bytes.lastIndexOf(NEWLINE, end - 2) + 1;
    lastSeq--;
  };

  while (firstSeq <= afterSeq) dropFirst();
  while (lastSeq > throughSeq) dropLast();
  while (end - start > maxBytes && firstSeq < lastSeq) (keepNewest ? dropFirst : dropLast)();
  return end - start === bytes.length
    ? chunk
    : { stream: chunk.stream, firstSeq, lastSeq, bytes: bytes.subarray(start, end) };
}
