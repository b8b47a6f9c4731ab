import { createHash } from 'node:crypto';
import type { Readable } from 'node:stream';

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

/** The bytes are not those that their hash or length announced. Nothing was stored. */
export class BlobMismatch extends Error {}

/** The store failed or did not answer. */
export class BlobsUnavailable extends Error {
  constructor(cause: unknown) {
    // Connecting to a name with several addresses fails with a code and no message.
    const { message, code } = Object(cause) as NodeJS.ErrnoException;
    super(`The blob store is unavailable: ${message || code || String(cause)}`, { cause });
  }
}

export function unavailable(cause: unknown): never {
  throw new BlobsUnavailable(cause);
}

/** Content-addressed bytes, streamed both ways. Every method fails with `BlobsUnavailable` when the store does. */
export abstract class BlobStore {
  /** Stores all of the blob or nothing, and resolves once it is durable. */
  async put(space: BlobSpace, sha256: string, bytes: number, body: AsyncIterable<Uint8Array>): Promise<void> {
    let mismatch: BlobMismatch | undefined;
    async function* source(): AsyncGenerator<Uint8Array> {
      try {
        yield* verified(body, sha256, bytes);
      } catch (cause) {
        throw (mismatch = new BlobMismatch((cause as Error).message, { cause }));
      }
    }
    await this.write(space, sha256, bytes, source()).catch((cause: unknown) => {
      throw mismatch ?? new BlobsUnavailable(cause);
    });
  }

  abstract get(space: BlobSpace, sha256: string): Promise<OpenBlob | null>;

  abstract describe(space: BlobSpace, sha256: string): Promise<BlobFacts | null>;

  abstract list(space: BlobSpace): AsyncIterable<BlobFacts>;

  /** Every session that has blobs, once. It may also name some that no longer have any. */
  abstract sessionIds(): AsyncIterable<string>;

  /** A blob that is not there is no error. */
  abstract remove(space: BlobSpace, sha256: string): Promise<void>;

  abstract close(): Promise<void>;

  /** Must store nothing if `body` fails, which it does before its last piece. */
  protected abstract write(
    space: BlobSpace,
    sha256: string,
    bytes: number,
    body: AsyncIterable<Uint8Array>,
  ): Promise<void>;
}

/** Holds the last piece back until all is checked, so that no receiver ever has the whole of a wrong blob. */
export async function* verified(
  body: AsyncIterable<Uint8Array>,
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
