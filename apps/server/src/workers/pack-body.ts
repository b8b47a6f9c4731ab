import { buffer } from 'node:stream/consumers';
import { invalidField, Refusal } from '@turnlog/domain';
import type { NewBlob } from '@turnlog/blobs';
import { MAX_PACK_BYTES, MAX_PACKED_BLOB_BYTES, MAX_PACKED_BLOBS, unpack } from '@turnlog/sdk';

const tooLarge = (message: string): Refusal => new Refusal('PAYLOAD_TOO_LARGE', message);

/** The blobs of an uploaded pack that is `bytes` long. */
export async function readPackBody(bytes: number, body: AsyncIterable<Uint8Array>): Promise<NewBlob[]> {
  if (bytes > MAX_PACK_BYTES) throw tooLarge(`The pack is over the limit of ${MAX_PACK_BYTES} bytes.`);
  const packed = await buffer(body).catch(() => Promise.reject(invalidField('body', 'was cut short.')));
  const blobs: NewBlob[] = [];
  try {
    for (const [sha256, content] of unpack(packed)) {
      if (content.length > MAX_PACKED_BLOB_BYTES)
        throw tooLarge(`A blob in a pack is over the limit of ${MAX_PACKED_BLOB_BYTES} bytes.`);
      if (blobs.push({ sha256, bytes: content.length, body: [content] }) > MAX_PACKED_BLOBS)
        throw tooLarge(`The pack has more than ${MAX_PACKED_BLOBS} blobs.`);
    }
  } catch (error) {
    throw error instanceof SyntaxError ? invalidField('body', `is not whole. ${error.message}`) : error;
  }
  return blobs;
}
