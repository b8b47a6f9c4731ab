import {
  Command,
  CommandHandler,
  type ICommandHandler,
  type IQueryHandler,
  Query,
  QueryHandler,
} from '@nestjs/cqrs';
import {
  BlobMismatch,
  type BlobSpace,
  BlobStore,
  IS_HASH,
  type NewBlob,
  type OpenBlob,
} from '@turnlog/blobs';
import { invalidField, type LeaseClaim, notFound, Refusal } from '@turnlog/domain';
import { SessionCache } from '../sessions/session-cache.js';

/** A larger file is stored in parts. It is also the most that an output may take. */
export const MAX_BLOB_BYTES = 100 * 1024 * 1024;

/** The blobs of one kind, as the worker that holds their session names them. */
interface LeasedSpace extends BlobSpace {
  readonly lease: LeaseClaim;
}

/** What that worker may read. */
interface LeasedReader {
  open(sha256: string): Promise<OpenBlob>;
  /** Leaves out those that are missing or larger. */
  getSmall(hashes: readonly string[], maxBytes: number): Promise<Map<string, Buffer>>;
}

function asHash(sha256: string): string {
  if (!IS_HASH.test(sha256)) throw invalidField('sha256', 'must be 64 hexadecimal digits in lower case.');
  return sha256;
}

export class StoreBlobsCommand extends Command<void> {
  constructor(
    readonly space: LeasedSpace,
    readonly blobs: readonly NewBlob[],
  ) {
    super();
  }
}

@CommandHandler(StoreBlobsCommand)
export class StoreBlobsHandler implements ICommandHandler<StoreBlobsCommand> {
  constructor(
    private readonly cache: SessionCache,
    private readonly blobs: BlobStore,
  ) {}

  async execute({ space, blobs }: StoreBlobsCommand): Promise<void> {
    for (const { sha256, bytes } of blobs) {
      if (bytes > MAX_BLOB_BYTES)
        throw new Refusal('PAYLOAD_TOO_LARGE', `The blob is over the limit of ${MAX_BLOB_BYTES} bytes.`);
      asHash(sha256);
    }
    await this.cache.heldSession(space.sessionId, space.lease);
    await this.blobs.putAll(space, blobs).catch((error: unknown) => {
      throw error instanceof BlobMismatch ? new Refusal('BLOB_MISMATCH', error.message) : error;
    });
  }
}

export class ReadLeasedBlobsQuery extends Query<LeasedReader> {
  constructor(readonly space: LeasedSpace) {
    super();
  }
}

@QueryHandler(ReadLeasedBlobsQuery)
export class ReadLeasedBlobsHandler implements IQueryHandler<ReadLeasedBlobsQuery> {
  constructor(
    private readonly cache: SessionCache,
    private readonly blobs: BlobStore,
  ) {}

  async execute({ space }: ReadLeasedBlobsQuery): Promise<LeasedReader> {
    await this.cache.heldSession(space.sessionId, space.lease);
    return {
      open: async (sha256) => {
        const open = await this.blobs.get(space, asHash(sha256));
        if (!open) throw notFound('Blob', sha256);
        return open;
      },
      getSmall: (hashes, maxBytes) => this.blobs.getSmall(space, hashes.map(asHash), maxBytes),
    };
  }
}
