import {
  Command,
  CommandHandler,
  type ICommandHandler,
  type IQueryHandler,
  Query,
  QueryHandler,
} from '@nestjs/cqrs';
import { BlobMismatch, type BlobSpace, BlobStore, IS_HASH, type OpenBlob } from '@turnlog/blobs';
import { invalidField, type LeaseClaim, notFound, Refusal } from '@turnlog/domain';
import { SessionCache } from '../sessions/session-cache.js';

/** A larger file is stored in parts. It is also the most that an output may take. */
export const MAX_BLOB_BYTES = 100 * 1024 * 1024;

/** A blob as the worker that holds its session names it. */
export interface LeasedBlob extends BlobSpace {
  readonly sha256: string;
  readonly lease: LeaseClaim;
}

async function admit(cache: SessionCache, { sessionId, lease, sha256 }: LeasedBlob): Promise<void> {
  if (!IS_HASH.test(sha256)) throw invalidField('sha256', 'must be 64 hexadecimal digits in lower case.');
  await cache.heldSession(sessionId, lease);
}

export class StoreBlobCommand extends Command<void> {
  constructor(
    readonly blob: LeasedBlob,
    readonly bytes: number,
    readonly body: AsyncIterable<Uint8Array>,
  ) {
    super();
  }
}

@CommandHandler(StoreBlobCommand)
export class StoreBlobHandler implements ICommandHandler<StoreBlobCommand> {
  constructor(
    private readonly cache: SessionCache,
    private readonly blobs: BlobStore,
  ) {}

  async execute({ blob, bytes, body }: StoreBlobCommand): Promise<void> {
    if (bytes > MAX_BLOB_BYTES)
      throw new Refusal('PAYLOAD_TOO_LARGE', `The blob is over the limit of ${MAX_BLOB_BYTES} bytes.`);
    await admit(this.cache, blob);
    await this.blobs.put(blob, blob.sha256, bytes, body).catch((error: unknown) => {
      throw error instanceof BlobMismatch ? new Refusal('BLOB_MISMATCH', error.message) : error;
    });
  }
}

export class OpenLeasedBlobQuery extends Query<OpenBlob> {
  constructor(readonly blob: LeasedBlob) {
    super();
  }
}

@QueryHandler(OpenLeasedBlobQuery)
export class OpenLeasedBlobHandler implements IQueryHandler<OpenLeasedBlobQuery> {
  constructor(
    private readonly cache: SessionCache,
    private readonly blobs: BlobStore,
  ) {}

  async execute({ blob }: OpenLeasedBlobQuery): Promise<OpenBlob> {
    await admit(this.cache, blob);
    const open = await this.blobs.get(blob, blob.sha256);
    if (!open) throw notFound('Blob', blob.sha256);
    return open;
  }
}
