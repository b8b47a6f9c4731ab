import { createHash } from 'node:crypto';
import { BlobMismatch } from './errors.js';

/** Holds the last piece back until all is checked, so that no receiver ever has the whole of a wrong blob. */
export async function* verified(
  body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  sha256: string,
  bytes: number,
): AsyncGenerator<Uint8Array> {
  const hash = createHash('sha256');
  let length = 0;
  let last: Uint8Array | undefined;
  for await (const piece of body) {
    if (piece.length === 0) continue;
    length += piece.length;
    if (length > bytes) break;
    if (last) yield last;
    hash.update((last = piece));
  }
  if (length !== bytes) throw new BlobMismatch(`Blob ${sha256} is not ${bytes} bytes long.`);
  if (hash.digest('hex') !== sha256) throw new BlobMismatch(`The bytes of blob ${sha256} have another hash.`);
  if (last) yield last;
}
