import { hash } from 'node:crypto';
import { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { Injectable } from '@nestjs/common';
import {
  BadManifest,
  type BlobSpace,
  BlobStore,
  type Manifest,
  type Output,
  readManifest,
  throwUnavailable,
} from '@turnlog/blobs';
import {
  type CheckpointFiles,
  currentFiles,
  filesKeptBesideNext,
  invalidField,
  type NewCheckpointFiles,
  type Refusal,
  type Session,
} from '@turnlog/domain';
import pMap from 'p-map';

/** With more new blobs than this, one listing is cheaper than asking for each. */
const MAX_ASKED_FOR = 200;
const AT_ONCE = 16;

const badManifest = (cause: string): Refusal => invalidField('checkpoint_manifest', cause);

export const filesOf = (sessionId: string): BlobSpace => ({ sessionId, kind: 'files' });

/** What checkpoints hold, read from their manifests in the blob store. */
@Injectable()
export class CheckpointStore {
  constructor(private readonly blobs: BlobStore) {}

  /** What to record of a session's next checkpoint. Refuses one that could not be restored. */
  async admit(session: Session, manifest: string | undefined): Promise<NewCheckpointFiles> {
    const current = currentFiles(session);
    const files =
      manifest === undefined
        ? null
        : manifest === current?.manifest
          ? current
          : await this.check(session, manifest);

    const sizes = new Map<string | null, number>();
    for (const kept of [...filesKeptBesideNext(session), ...(files ? [files] : [])]) {
      // A list that the store has lost must not keep every later turn from ending.
      for (const { sha256, bytes } of (await this.outputsOf(session.id, kept)) ?? [])
        if (sha256) sizes.set(sha256, bytes);
    }
    return { files, keptOutputBytes: [...sizes.values()].reduce((sum, bytes) => sum + bytes, 0) };
  }

  /** Null if the store no longer has the list. */
  async outputsOf(sessionId: string, { outputs }: CheckpointFiles): Promise<Output[] | null> {
    if (outputs === null) return [];
    const list = await this.blobs.get(filesOf(sessionId), outputs);
    return list && ((await json(list.body).catch(throwUnavailable)) as Output[]);
  }

  /** Null if the store no longer has the manifest. */
  async manifestOf(sessionId: string, sha256: string): Promise<Manifest | null> {
    const stored = await this.blobs.get(filesOf(sessionId), sha256);
    return (
      stored &&
      readManifest(stored.body).catch((error: unknown) => {
        if (error instanceof BadManifest) throw badManifest(error.message);
        return throwUnavailable(error);
      })
    );
  }

  private async check(session: Session, sha256: string): Promise<CheckpointFiles> {
    const manifest = await this.manifestOf(session.id, sha256);
    if (!manifest) throw badManifest('has not been uploaded.');
    const current = currentFiles(session);
    const inherited = current && (await this.manifestOf(session.id, current.manifest));
    const added = [...manifest.blobs].filter((each) => !inherited?.blobs.has(each));

    const sizes = await this.sizesOf(filesOf(session.id), added);
    const missing = added.find((each) => !sizes.has(each));
    if (missing) throw badManifest(`names blob ${missing}, which has not been uploaded.`);
    const missized = manifest.outputs.find(
      (output) => (sizes.get(output.sha256!) ?? output.bytes) !== output.bytes,
    );
    if (missized)
      throw badManifest(`gives output ${JSON.stringify(missized.path)} another size than its blob.`);
    return { manifest: sha256, outputs: await this.storeList(session.id, manifest.outputs) };
  }

  private async sizesOf(space: BlobSpace, hashes: readonly string[]): Promise<Map<string, number>> {
    const sizes = new Map<string, number>();
    const found =
      hashes.length > MAX_ASKED_FOR
        ? this.blobs.list(space)
        : await pMap(hashes, (each) => this.blobs.describe(space, each), { concurrency: AT_ONCE });
    for await (const facts of found) if (facts) sizes.set(facts.sha256, facts.bytes);
    return sizes;
  }

  /** Apart from the manifest, so that listing and counting outputs costs the same in a large workspace. */
  private async storeList(sessionId: string, outputs: readonly Output[]): Promise<string | null> {
    if (outputs.length === 0) return null;
    const list = Buffer.from(JSON.stringify(outputs));
    const sha256 = hash('sha256', list);
    await this.blobs.put(filesOf(sessionId), sha256, list.length, Readable.from([list]));
    return sha256;
  }
}
