import { exportedIdOf, type StreamEnd } from '@turnlog/audit';
import { type Chunk, lastHashIn } from '@turnlog/log';

const HASH_BYTES = 32;

/**
 * Where each stream of an export ends so far. It is overwritten in place: with many streams taking turns,
 * a new object or string for each chunk would live long enough to swell the old generation of the heap.
 */
export class StreamEnds {
  private readonly slots = new Map<string, number>();
  private readonly lastSeqs: number[] = [];
  private hashes = Buffer.alloc(HASH_BYTES);

  advance({ stream, lastSeq, bytes }: Chunk): void {
    const slot = this.slots.get(stream) ?? this.add(stream);
    this.lastSeqs[slot] = lastSeq;
    this.hashes.write(lastHashIn(bytes), slot * HASH_BYTES, HASH_BYTES, 'hex');
  }

  *[Symbol.iterator](): Iterator<StreamEnd> {
    for (const [stream, slot] of this.slots) {
      const hash = this.hashes.toString('hex', slot * HASH_BYTES, (slot + 1) * HASH_BYTES);
      yield { sessionId: exportedIdOf(stream)!, lastSeq: this.lastSeqs[slot]!, hash };
    }
  }

  private add(stream: string): number {
    const slot = this.slots.size;
    const { length } = this.hashes;
    if (slot * HASH_BYTES === length) this.hashes = Buffer.concat([this.hashes], 2 * length);
    this.slots.set(stream, slot);
    return slot;
  }
}
