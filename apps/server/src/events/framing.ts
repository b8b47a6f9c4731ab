/** Stored lines become a page or SSE frames by copying bytes. Nothing here parses JSON. */
import type { EventPage } from '@turnlog/engine';
import { type Chunk, NEWLINE } from '@turnlog/log';

const COMMA = 0x2c;
const CLOSE_BRACKET = 0x5d;

export async function* pageBody({ chunks, lastSeq }: EventPage): AsyncGenerator<Buffer | string> {
  // Each chunk is held back until the next is there, since the last one ends in a bracket and not a comma.
  let held: Chunk | undefined;
  for await (const chunk of chunks) {
    yield held?.bytes ?? '{"items":[';
    const { bytes } = (held = chunk);
    for (let at = bytes.indexOf(NEWLINE); at !== -1; at = bytes.indexOf(NEWLINE, at)) bytes[at] = COMMA;
  }
  yield held?.bytes.fill(CLOSE_BRACKET, held.bytes.length - 1) ?? '{"items":[]';
  yield `,"nextCursor":${held && held.lastSeq < lastSeq ? held.lastSeq : null}}`;
}

export async function* ndjsonBody(chunks: AsyncIterable<Chunk>): AsyncGenerator<Buffer> {
  for await (const { bytes } of chunks) yield bytes;
}

/** Live readers of a session are handed the same chunk, so it is framed once for all of them. */
const framesByChunk = new WeakMap<Chunk, Buffer>();

export function framesOf(chunk: Chunk): Buffer {
  if (chunk.bytes.length === 0) return chunk.bytes;
  let frames = framesByChunk.get(chunk);
  if (!frames) {
    // Latin-1 maps each byte to itself, which leaves UTF-8 untouched.
    const lines = chunk.bytes.toString('latin1', 0, chunk.bytes.length - 1).split('\n');
    frames = Buffer.from(
      lines.map((line, index) => `id: ${chunk.firstSeq + index}\ndata: ${line}\n\n`).join(''),
      'latin1',
    );
    framesByChunk.set(chunk, frames);
  }
  return frames;
}

export const SSE_KEEP_ALIVE = ': keep-alive\n\n';
