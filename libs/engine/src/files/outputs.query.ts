import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import { BlobStore, IS_HASH, type OpenBlob, type Output } from '@turnlog/blobs';
import { currentFiles, keptFiles, notFound, Refusal, type SessionRef } from '@turnlog/domain';
import { SessionCache } from '../sessions/session-cache.js';
import { CheckpointStore, filesOf } from './checkpoint-store.js';

function lost(what: string): Refusal {
  return new Refusal('BLOB_LOST', `The log names ${what}, but the blob store does not have it.`);
}

/** The files under `out/` in the last checkpoint. */
export class ListOutputsQuery extends Query<Output[]> {
  constructor(readonly ref: SessionRef) {
    super();
  }
}

@QueryHandler(ListOutputsQuery)
export class ListOutputsHandler implements IQueryHandler<ListOutputsQuery> {
  constructor(
    private readonly cache: SessionCache,
    private readonly checkpoints: CheckpointStore,
  ) {}

  async execute({ ref }: ListOutputsQuery): Promise<Output[]> {
    const files = currentFiles(await this.cache.currentSession(ref));
    const outputs = files ? await this.checkpoints.outputsOf(ref.sessionId, files) : [];
    if (!outputs) throw lost('a list of outputs');
    return outputs;
  }
}

/** A blob that an event names, or an output of a kept checkpoint. The rest of a workspace may hold secrets. */
export class OpenBlobQuery extends Query<OpenBlob> {
  constructor(
    readonly ref: SessionRef,
    readonly sha256: string,
  ) {
    super();
  }
}

@QueryHandler(OpenBlobQuery)
export class OpenBlobHandler implements IQueryHandler<OpenBlobQuery> {
  constructor(
    private readonly cache: SessionCache,
    private readonly checkpoints: CheckpointStore,
    private readonly blobs: BlobStore,
  ) {}

  async execute({ ref, sha256 }: OpenBlobQuery): Promise<OpenBlob> {
    const session = await this.cache.currentSession(ref);
    if (!IS_HASH.test(sha256)) throw notFound('Blob', sha256);
    for (const files of keptFiles(session).reverse()) {
      if (!(await this.checkpoints.outputsOf(session.id, files))?.some((each) => each.sha256 === sha256))
        continue;
      const output = await this.blobs.get(filesOf(session.id), sha256);
      if (!output) throw lost(`blob ${sha256}`);
      return output;
    }
    const blob = await this.blobs.get({ sessionId: session.id, kind: 'events' }, sha256);
    if (!blob) throw notFound('Blob', sha256);
    return blob;
  }
}
