import { LRUCache } from 'lru-cache';
import type { Chunk } from './chunk.js';
import type { LogPage, Position } from './event-log.js';

const MAX_BYTES = 20 * 1024 * 1024;
/** Smaller ones cost little to read back, and more to keep. */
const MIN_CHUNK_BYTES = 8 * 1024;

/**
 * This process's large appends until a projector has had them, which spares reading them back.
 * For a store that numbers its appends one by one, so that a run of positions leaves none out.
 */
export class RecentAppends {
  private readonly chunks = new LRUCache<Position, Chunk>({
    maxSize: MAX_BYTES,
    sizeCalculation: ({ bytes }) => bytes.length,
  });
  /** Whether anyone reads on without an end, as a projector does. */
  private isFollowed = false;

  /** For an append that is committed. */
  remember(position: Position, chunk: Chunk): void {
    if (this.isFollowed && chunk.bytes.length >= MIN_CHUNK_BYTES) this.chunks.set(position, chunk);
  }

  /** The next page, if it is here. A cut is audited, so it comes from the store, as does the end of the log. */
  take(after: Position, maxBytes: number, through: Position | undefined): LogPage | undefined {
    if (through !== undefined) return undefined;
    this.isFollowed = true;
    const chunks: Chunk[] = [];
    let position = after;
    for (let size = 0, next; size < maxBytes && (next = this.chunks.peek(position + 1n));) {
      chunks.push(next);
      size += next.bytes.length;
      position++;
    }
    for (const oldest of this.chunks.rkeys()) {
      if (oldest > position) break;
      this.chunks.delete(oldest);
    }
    return chunks.length > 0 ? { chunks, position, isEnd: false } : undefined;
  }
}
