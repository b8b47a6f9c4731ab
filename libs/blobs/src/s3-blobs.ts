import { Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import type { ListObjectsV2Output, S3 } from '@aws-sdk/client-s3';
import { aFewAtOnce } from './a-few-at-once.js';
import {
  type BlobFacts,
  type BlobSpace,
  BlobStore,
  type CheckedBlob,
  IS_HASH,
  type OpenBlob,
} from './blob-store.js';
import { throwUnavailable } from './errors.js';
import type { S3Address } from './s3-url.js';

/** A blob up to this size is held in memory, which lets the client send it again. */
const RESENDABLE_BYTES = 256 * 1024;

const ignore = (): void => {};

const nullOn =
  (name: string) =>
  (cause: Error): null =>
    cause.name === name ? null : throwUnavailable(cause);

/** S3 cuts times to the second, and a blob must never seem older than it is. */
const endOfSecond = (time: Date): number => Math.floor(time.getTime() / 1000) * 1000 + 999;

/** A blob is the object `<prefix><session>/<kind>/<sha256>`. */
export class S3Blobs extends BlobStore {
  private constructor(
    private readonly s3: S3,
    private readonly address: S3Address,
    private readonly patienceMs: number,
  ) {
    super();
  }

  /** Fails unless the bucket can be listed. `patienceMs` bounds a call with no body, and a silence within one. */
  static async open(address: S3Address, patienceMs = 20_000): Promise<S3Blobs> {
    const { env } = process;
    // Its notice about the Node versions of later releases is for whoever upgrades it.
    env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
    const sdk = await import('@aws-sdk/client-s3');
    const s3 = new sdk.S3({
      region: address.region,
      endpoint: address.endpoint,
      forcePathStyle: Boolean(address.endpoint || env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL),
      // Blobs are checked by their own hash, and many compatible stores refuse trailing checksums.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      expectContinueHeader: false,
      maxAttempts: 3,
      // Every failure reaches the caller.
      logger: { debug: ignore, info: ignore, warn: ignore, error: ignore },
      requestHandler: {
        connectionTimeout: 3000,
        socketTimeout: patienceMs,
        // With no cap on sockets, slow downloads keep no other call waiting.
        httpAgent: new HttpAgent({ keepAlive: true }),
        httpsAgent: new HttpsAgent({ keepAlive: true }),
      },
    });
    const blobs = new S3Blobs(s3, address, patienceMs);
    try {
      await s3.listObjectsV2({ Bucket: address.bucket, Prefix: address.prefix, MaxKeys: 1 }, blobs.inTime());
      return blobs;
    } catch (cause) {
      s3.destroy();
      throw (cause as Error).name === 'AbortError' ? new Error('it does not answer.', { cause }) : cause;
    }
  }

  async get(space: BlobSpace, sha256: string): Promise<OpenBlob | null> {
    const object = await this.s3.getObject(this.objectOf(space, sha256)).catch(nullOn('NoSuchKey'));
    // It can fail before anyone reads it, and whoever then does is still told.
    return object && { bytes: object.ContentLength!, body: (object.Body as Readable).on('error', ignore) };
  }

  async describe(space: BlobSpace, sha256: string): Promise<BlobFacts | null> {
    const head = await this.s3
      .headObject(this.objectOf(space, sha256), this.inTime())
      .catch(nullOn('NotFound'));
    return head && { sha256, bytes: head.ContentLength!, storedAt: endOfSecond(head.LastModified!) };
  }

  async *list(space: BlobSpace): AsyncGenerator<BlobFacts> {
    const folder = this.objectOf(space, '').Key;
    for await (const { Contents = [] } of this.pagesOf(folder)) {
      for (const { Key, Size, LastModified } of Contents) {
        const sha256 = Key!.slice(folder.length);
        if (IS_HASH.test(sha256)) yield { sha256, bytes: Size!, storedAt: endOfSecond(LastModified!) };
      }
    }
  }

  async *sessionIds(): AsyncGenerator<string> {
    const { prefix } = this.address;
    for await (const { CommonPrefixes = [] } of this.pagesOf(prefix))
      for (const { Prefix } of CommonPrefixes) yield Prefix!.slice(prefix.length, -1);
  }

  async remove(space: BlobSpace, sha256: string): Promise<void> {
    await this.s3.deleteObject(this.objectOf(space, sha256), this.inTime()).catch(nullOn('NoSuchKey'));
  }

  async close(): Promise<void> {
    this.s3.destroy();
  }

  protected write(space: BlobSpace, blobs: readonly CheckedBlob[]): Promise<void> {
    return aFewAtOnce(blobs, (blob) => this.writeObject(space, blob));
  }

  private async writeObject(space: BlobSpace, { sha256, bytes, body }: CheckedBlob): Promise<void> {
    const object = { ...this.objectOf(space, sha256), ContentLength: bytes };
    if (bytes <= RESENDABLE_BYTES) {
      await this.s3.putObject({ ...object, Body: await buffer(body) }, this.inTime());
      return;
    }
    // The client does not watch a stream for errors. S3 drops a request that ends short of its length.
    const request = new AbortController();
    const stream = Readable.from(body, { objectMode: false }).on('error', () => request.abort());
    try {
      await this.s3.putObject({ ...object, Body: stream }, { abortSignal: request.signal });
    } catch (error) {
      request.abort();
      stream.destroy();
      throw error;
    }
  }

  private async *pagesOf(folder: string): AsyncGenerator<ListObjectsV2Output> {
    const listing = { Bucket: this.address.bucket, Prefix: folder, Delimiter: '/' };
    let token: string | undefined;
    do {
      const page = await this.s3
        .listObjectsV2({ ...listing, ContinuationToken: token }, this.inTime())
        .catch(throwUnavailable);
      yield page;
      token = page.NextContinuationToken;
    } while (token);
  }

  private objectOf({ sessionId, kind }: BlobSpace, sha256: string): { Bucket: string; Key: string } {
    return { Bucket: this.address.bucket, Key: `${this.address.prefix}${sessionId}/${kind}/${sha256}` };
  }

  private inTime(): { abortSignal: AbortSignal } {
    return { abortSignal: AbortSignal.timeout(this.patienceMs) };
  }
}
