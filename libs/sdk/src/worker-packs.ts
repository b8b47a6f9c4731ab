/** A pack is small blobs in a row: each is its hash in 64 digits, its length in 4 bytes, big-endian, and its content. */

export const MAX_PACKED_BLOBS = 128;
export const MAX_PACKED_BLOB_BYTES = 32 * 1024;

const HASH_BYTES = 64;
const HEAD_BYTES = HASH_BYTES + 4;

export const MAX_PACK_BYTES = MAX_PACKED_BLOBS * (HEAD_BYTES + MAX_PACKED_BLOB_BYTES);

export type PackedBlob = readonly [sha256: string, content: Uint8Array];

export function pack(blobs: readonly PackedBlob[]): Uint8Array {
  const packed = new Uint8Array(blobs.reduce((sum, [, content]) => sum + HEAD_BYTES + content.length, 0));
  const [view, encoder] = [new DataView(packed.buffer), new TextEncoder()];
  let at = 0;
  for (const [sha256, content] of blobs) {
    encoder.encodeInto(sha256, packed.subarray(at, at + HASH_BYTES));
    view.setUint32(at + HASH_BYTES, content.length);
    packed.set(content, at + HEAD_BYTES);
    at += HEAD_BYTES + content.length;
  }
  return packed;
}

/** Throws a `SyntaxError` where the pack ends within a blob. It checks no hash and no limit. */
export function* unpack(packed: Uint8Array): Generator<PackedBlob> {
  const [view, decoder] = [new DataView(packed.buffer, packed.byteOffset), new TextDecoder()];
  for (let at = 0; at < packed.length;) {
    const start = at + HEAD_BYTES;
    const end = start > packed.length ? start : start + view.getUint32(at + HASH_BYTES);
    if (end > packed.length) throw new SyntaxError(`The pack ends within the blob at byte ${at}.`);
    yield [decoder.decode(packed.subarray(at, at + HASH_BYTES)), packed.subarray(start, end)];
    at = end;
  }
}
