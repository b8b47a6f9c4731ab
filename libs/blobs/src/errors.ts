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

export function throwUnavailable(cause: unknown): never {
  throw new BlobsUnavailable(cause);
}
