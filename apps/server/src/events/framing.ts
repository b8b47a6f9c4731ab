/** Stored lines become a page or SSE frames by copying bytes. Nothing here parses JSON. */
import type { EventPage } from '@turnlog/engine';
import { type Chunk, NEWLINE } from '@turnlog/log';

const COMMA = 0x2c;
const PAGE_START = Buffer.from('{"items":[');

export function pageBody({ chunks, nextCursor }: EventPage): Buffer {
  const pageEnd = Buffer.from(`${chunks.length === 0 ? ']' : ''},"nextCursor":${nextCursor}}`);
  const body = Buffer.concat([PAGE_START, ...chunks.map(({ bytes }) => bytes), pageEnd]);
  let lastBreak = -1;
  for (let at = body.indexOf(NEWLINE); at !== -1; at = body.indexOf(NEWLINE, at))
    body[(lastBreak = at)] = COMMA;
  if (lastBreak !== -1) body.write(']', lastBreak);
  return body;
}

export async function* ndjsonBody(chunks: AsyncIterable<Chunk>): AsyncGenerator<Buffer> {
  for await (const { bytes } of chunks) yield bytes;
}

/** Live readers of a session are handed the same chunk, so it is framed once for all of them. */
const framesByChunk = new WeakMap<Chunk, Buffer>();

function framesOf(chunk: Chunk): Buffer {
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

export async function* sseBody(chunks: AsyncIterable<Chunk>): AsyncGenerator<Buffer | string> {
  // Sends the headers at once, even if no event is due.
  yield SSE_KEEP_ALIVE;
  for await (const chunk of chunks) yield framesOf(chunk);
}
