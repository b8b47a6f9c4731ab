import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { BlobMismatch, type BlobStore, type OpenBlob, readManifest, verified } from '@turnlog/blobs';
import { sessionStream } from '@turnlog/log';
import { pMapIterable, pMapSkip } from 'p-map';
import type { BlobName } from './backup-format.js';
import { BLOBS_AT_ONCE, drain, SMALL_BLOB_BYTES } from './blob-flow.js';
import type { Chains } from './chains.js';
import { NamedBlobs } from './named-blobs.js';
import type { Show } from './source.js';

interface Content {
  readonly blob: BlobName;
  readonly bytes: number;
  /** Fails before its end if the bytes have another hash. */
  readonly body: AsyncIterable<Uint8Array>;
}

const nameOf = ({ sessionId, sha256 }: BlobName): string => `blob ${sha256} of session ${sessionId}`;

async function* checked(blob: BlobName, { bytes, body }: OpenBlob): AsyncGenerator<Uint8Array> {
  try {
    yield* verified(body, blob.sha256, bytes);
  } catch (cause) {
    const [fault, advice] =
      cause instanceof BlobMismatch
        ? ['is damaged', ' To go on without it, delete it and add --allow-missing-blobs.']
        : ['cannot be read', ''];
    throw new Error(`The stored ${nameOf(blob)} ${fault}: ${(cause as Error).message}${advice}`, { cause });
  }
}

/**
 * The blobs that go with a cut of a log: the files of its kept checkpoints, and all blobs of its sessions' events.
 * No other is read, so whatever else is pruned meanwhile does not matter.
 */
export class CutBlobs {
  readonly named = new NamedBlobs();
  missingCount = 0;

  /** `lacking` ends the sentence that reports a missing blob. */
  constructor(
    private readonly store: BlobStore | undefined,
    private readonly allowsMissing: boolean,
    private readonly lacking: string,
  ) {}

  async exist(chains: Chains): Promise<boolean> {
    return (await this.sessionIds(chains)).size > 0;
  }

  /** Each body must be read before the next is asked for. */
  async *contents(chains: Chains, show: Show): AsyncGenerator<Content> {
    const fetchIfSmall = async (blob: BlobName): Promise<[BlobName, Buffer?] | typeof pMapSkip> => {
      const stored = await this.open(blob);
      if (!stored) return pMapSkip;
      if (stored.bytes <= SMALL_BLOB_BYTES) return [blob, await buffer(checked(blob, stored))];
      // Left open, it could time out behind the others.
      stored.body.destroy();
      return [blob];
    };
    const fetched = pMapIterable(this.names(chains, show), fetchIfSmall, { concurrency: BLOBS_AT_ONCE });
    for await (const [blob, small] of fetched) {
      if (small) {
        yield { blob, bytes: small.length, body: Readable.from([small]) };
      } else {
        const stored = await this.open(blob);
        if (stored) yield { blob, bytes: stored.bytes, body: checked(blob, stored) };
      }
    }
  }

  async copyTo(target: BlobStore, chains: Chains, show: Show): Promise<number> {
    let count = 0;
    const copy = async (blob: BlobName): Promise<void> => {
      if (!(await target.describe(blob, blob.sha256))) {
        const stored = await this.open(blob);
        if (!stored) return;
        await target
          .put(blob, blob.sha256, stored.bytes, checked(blob, stored))
          .finally(() => stored.body.destroy());
      }
      count++;
    };
    await drain(pMapIterable(this.names(chains, show), copy, { concurrency: BLOBS_AT_ONCE }));
    return count;
  }

  /** One listing says which sessions have blobs, so the others cost nothing. */
  private async sessionIds(chains: Chains): Promise<Set<string>> {
    const ids = new Set(this.named.sessionIds());
    for await (const id of this.store?.sessionIds() ?? [])
      if (chains.ends.has(sessionStream(id))) ids.add(id);
    return ids;
  }

  private async *names(chains: Chains, show: Show): AsyncGenerator<BlobName> {
    const sessionIds = await this.sessionIds(chains);
    let done = 0;
    for (const sessionId of sessionIds) {
      for (const sha256 of await this.filesOf(sessionId)) yield { sessionId, kind: 'files', sha256 };
      const space = { sessionId, kind: 'events' } as const;
      const attachments = new Set(this.named.attachmentsOf(sessionId));
      for await (const { sha256 } of this.store?.list(space) ?? []) attachments.add(sha256);
      for (const sha256 of attachments) yield { ...space, sha256 };
      show(++done / sessionIds.size);
    }
  }

  private async filesOf(sessionId: string): Promise<Set<string>> {
    const hashes = new Set<string>();
    const kept = this.named.keptFilesOf(sessionId);
    for (const sha256 of new Set(kept.map(({ manifest }) => manifest))) {
      hashes.add(sha256);
      const manifest = { sessionId, kind: 'files', sha256 } as const;
      // A missing one is reported in its turn.
      const stored = await this.store?.get(manifest, sha256);
      if (!stored) continue;
      const content = await buffer(checked(manifest, stored));
      for (const part of (await readManifest(Readable.from([content]))).blobs) hashes.add(part);
    }
    for (const { outputs } of kept) if (outputs) hashes.add(outputs);
    return hashes;
  }

  private async open(blob: BlobName): Promise<OpenBlob | undefined> {
    const stored = await this.store?.get(blob, blob.sha256);
    if (stored) return stored;
    if (!this.allowsMissing) {
      throw new Error(
        `The log names ${nameOf(blob)}, but ${this.lacking} If it was pruned meanwhile, run this again. ` +
          'If it is lost, add --allow-missing-blobs.',
      );
    }
    this.missingCount++;
    return undefined;
  }
}
