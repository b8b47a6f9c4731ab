import type { Refusal } from '@turnlog/domain';
import { type Chunk, CHUNK_BYTES } from '@turnlog/log';

/** Told how many bytes a read will have in memory at a time. A refusal ends the read. */
export type Hold = (bytes: number) => Refusal | undefined;

/** A long read asks for a full chunk from its first on, so that it is refused rather than cut halfway. */
export async function* holding(
  chunks: AsyncIterable<Chunk>,
  throughSeq: number,
  hold: Hold,
): AsyncGenerator<Chunk> {
  for await (const chunk of chunks) {
    const refusal = hold(Math.max(chunk.bytes.length, chunk.lastSeq < throughSeq ? CHUNK_BYTES : 0));
    if (refusal) throw refusal;
    yield chunk;
  }
}
