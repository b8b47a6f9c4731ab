import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { aFewAtOnce } from './a-few-at-once.js';
import { BlobMismatch, BlobsUnavailable, throwUnavailable } from './errors.js';
import { verified } from './verified.js';

/** `files` are named by checkpoints, and pruned with them. `events` are named by events, and stay. */
export const BLOB_KINDS = ['files', 'events'] as const;

export const IS_HASH = /^[\da-f]{64}$/;

/** No upload takes this long, so what one has left by then is from a crash. */
export const ABANDONED_AFTER_MS = 24 * 3_600_000;

/** Blobs belong to one session, so knowing a hash gives no access to another's. */
export interface BlobSpace {
  readonly sessionId: string;
  readonly kind: (typeof BLOB_KINDS)[number];
}

export interface BlobFacts {
  readonly sha256: string;
  readonly bytes: number;
  /** Milliseconds since the epoch, rounded up by a coarser clock. Storing a blob again renews it. */
  readonly storedAt: number;
}

export interface OpenBlob {
  readonly bytes: number;
  /** Must be read to its end, or destroyed. */
  readonly body: Readable;
}

export interface NewBlob {
  readonly sha256: string;
  readonly bytes: number;
  readonly body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

/** Its body fails before the last piece if it has another hash or length. */
export interface CheckedBlob extends NewBlob {
  readonly body: AsyncIterable<Uint8Array>;
}

/** Content-addressed bytes, streamed both ways. Every method fails with `BlobsUnavailable` when the store does. */
export abstract class BlobStore {
  /** Stores all of the blob or nothing, and resolves once it is durable. */
  put(space: BlobSpace, sha256: string, bytes: number, body: AsyncIterable<Uint8Array>): Promise<void> {
    return this.putAll(space, [{ sha256, bytes, body }]);
  }

  /** As `put` for each, but they share what makes them durable. After a failure some may have been stored. */
  async putAll(space: BlobSpace, blobs: readonly NewBlob[]): Promise<void> {
    let mismatch: BlobMismatch | undefined;
    async function* source({ sha256, bytes, body }: NewBlob): AsyncGenerator<Uint8Array> {
      try {
        yield* verified(body, sha256, bytes);
      } catch (cause) {
        throw (mismatch = new BlobMismatch((cause as Error).message, { cause }));
      }
    }
    const checked = blobs.map((blob) => ({ ...blob, body: source(blob) }));
    await this.write(space, checked).catch((cause: unknown) => {
      throw mismatch ?? new BlobsUnavailable(cause);
    });
  }

  /** The content of those blobs that are there and have at most `maxBytes`, by hash. */
  async getSmall(
    space: BlobSpace,
    hashes: readonly string[],
    maxBytes: number,
  ): Promise<Map<string, Buffer>> {
    const found = new Map<string, Buffer>();
    await aFewAtOnce(new Set(hashes), async (sha256) => {
      const content = await this.readSmall(space, sha256, maxBytes);
      if (content) found.set(sha256, content);
    });
    return found;
  }

  abstract get(space: BlobSpace, sha256: string): Promise<OpenBlob | null>;

  abstract describe(space: BlobSpace, sha256: string): Promise<BlobFacts | null>;

  abstract list(space: BlobSpace): AsyncIterable<BlobFacts>;

  /** Every session that has blobs, once. It may also name some that no longer have any. */
  abstract sessionIds(): AsyncIterable<string>;

  /** A blob that is not there is no error. */
  abstract remove(space: BlobSpace, sha256: string): Promise<void>;

  abstract close(): Promise<void>;

  /** Must store nothing of a blob whose body fails. A hash may come twice. */
  protected abstract write(space: BlobSpace, blobs: readonly CheckedBlob[]): Promise<void>;

  protected async readSmall(space: BlobSpace, sha256: string, maxBytes: number): Promise<Buffer | null> {
    const blob = await this.get(space, sha256);
    if (blob && blob.bytes <= maxBytes) return buffer(blob.body).catch(throwUnavailable);
    blob?.body.destroy();
    return null;
  }
}
