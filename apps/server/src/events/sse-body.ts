import { setTimeout as sleep } from 'node:timers/promises';
import type { Chunk } from '@turnlog/log';
import type { Ticket } from '../http/ticket.js';
import { framesOf, SSE_KEEP_ALIVE } from './framing.js';

const MIN_PAUSE_MS = 250;
const PAUSE_JITTER_MS = 1000;

/** A stream that finds no memory for its next frames lets go of them, and reads them again after a pause. */
export async function* sseBody(
  chunks: AsyncIterable<Chunk>,
  followAfter: (seq: number) => Promise<AsyncIterable<Chunk> | null>,
  ticket: Ticket,
): AsyncGenerator<Buffer | string> {
  // Sends the headers at once, even if no event is due.
  yield SSE_KEEP_ALIVE;
  for (let rest: typeof chunks | null = chunks; rest;) {
    const sentSeq: number | undefined = yield* whileThereIsRoom(rest, ticket);
    if (sentSeq === undefined) return;
    // Takes the place of the last frames, which the sender would keep uncharged through the pause.
    yield SSE_KEEP_ALIVE;
    await sleep(MIN_PAUSE_MS + Math.random() * PAUSE_JITTER_MS);
    rest = await followAfter(sentSeq);
  }
}

/** Returns the seq that it came to, if it stopped early. */
async function* whileThereIsRoom(
  chunks: AsyncIterable<Chunk>,
  ticket: Ticket,
): AsyncGenerator<Buffer, number | undefined> {
  for await (const chunk of chunks) {
    const frames = framesOf(chunk);
    if (ticket.holdFrames(frames)) return chunk.firstSeq - 1;
    yield frames;
  }
  return undefined;
}
