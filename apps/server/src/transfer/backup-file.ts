import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { isDeepStrictEqual } from 'node:util';
import { BlobMismatch, type BlobStore, verified } from '@turnlog/blobs';
import { type Chunk, objectIn, requireKnownFormat } from '@turnlog/log';
import { pMapIterable } from 'p-map';
import tar from 'tar-stream';
import {
  type BlobName,
  blobNamedBy,
  BLOBS_FOLDER,
  BlobTally,
  decodePart,
  HEADER,
  HEADER_ENTRY,
  isSerial,
  MANIFEST_ENTRY,
  manifestOf,
  MAX_PART_BYTES,
  partEntry,
} from './backup-format.js';
import { BLOBS_AT_ONCE, drain, SMALL_BLOB_BYTES } from './blob-flow.js';
import { type Chains, damaged } from './chains.js';
import type { Show, Source } from './source.js';

type Entry = tar.Extract extends AsyncIterable<infer Each> ? Each : never;

const READ_BYTES = 512 * 1024;

/** A backup as a source of events and blobs. */
export class BackupFile implements Source {
  private manifest: unknown;
  private blobs = new BlobTally();
  private isChecked = false;
  private isRecognised = false;

  private constructor(
    readonly name: string,
    private readonly size: number,
  ) {}

  /** Refuses a file that does not begin as a backup that this build can read. */
  static async open(path: string): Promise<BackupFile> {
    const stats = await stat(path).catch((cause: Error) => {
      throw unreadable(path, cause);
    });
    if (!stats.isFile())
      throw new Error(`${path} is not a regular file, which a restore has to read more than once.`);
    const backup = new BackupFile(path, stats.size);
    const pages = backup.pages(() => {});
    await pages.next();
    await pages.return(undefined);
    return backup;
  }

  async *pages(show: Show): AsyncGenerator<readonly Chunk[]> {
    let hasHeader = false;
    let partCount = 0;
    const blobs = new BlobTally();
    this.manifest = undefined;
    for await (const entry of this.entries(show)) {
      const { name } = entry.header;
      if (!hasHeader) {
        if (name !== HEADER_ENTRY) throw this.foreign();
        this.recognise(objectIn(await this.contentOf(entry)));
        hasHeader = true;
      } else if (this.manifest) {
        throw damaged(this.name, `${name} follows its manifest`);
      } else if (name === MANIFEST_ENTRY) {
        this.manifest = objectIn(await this.contentOf(entry));
      } else if (name.startsWith(BLOBS_FOLDER)) {
        // They follow the log, and are checked again as they are stored.
        if (this.isChecked) return;
        await this.checkBlob(entry);
        blobs.add(name);
      } else if (blobs.count > 0) {
        throw damaged(this.name, `${name} follows its blobs`);
      } else if (name === partEntry(++partCount)) {
        const chunks = decodePart(await this.contentOf(entry));
        if (!chunks) throw damaged(this.name, `${name} is not a part of a log`);
        yield chunks;
      } else {
        throw damaged(this.name, `it has ${name} where ${partEntry(partCount)} belongs`);
      }
    }
    if (!this.manifest) throw hasHeader ? this.cutOff() : this.foreign();
    this.blobs = blobs;
  }

  requireWhole(chains: Chains): void {
    if (!isDeepStrictEqual(this.manifest, manifestOf(chains, this.blobs)))
      throw damaged(this.name, 'its events and blobs are not those that its manifest lists');
    this.isChecked = true;
  }

  async hasBlobs(): Promise<boolean> {
    return this.blobs.count > 0;
  }

  async copyBlobs(target: BlobStore, _: Chains, show: Show): Promise<number> {
    const store = async (blob: BlobName, bytes: number, body: AsyncIterable<Buffer>): Promise<void> => {
      if (!(await target.describe(blob, blob.sha256))) await target.put(blob, blob.sha256, bytes, body);
    };
    // The file is read in order, so only blobs that are small enough to hold are stored side by side.
    async function* smallBlobs(file: BackupFile): AsyncGenerator<[BlobName, Buffer]> {
      for await (const entry of file.entries(show)) {
        const { name, size = 0 } = entry.header;
        if (name.startsWith(BLOBS_FOLDER)) {
          const blob = file.blobIn(entry);
          if (size <= SMALL_BLOB_BYTES) yield [blob, await buffer(entry)];
          else await store(blob, size, entry as AsyncIterable<Buffer>);
        }
        entry.resume();
      }
    }
    await drain(
      pMapIterable(smallBlobs(this), ([blob, bytes]) => store(blob, bytes.length, Readable.from([bytes])), {
        concurrency: BLOBS_AT_ONCE,
      }),
    );
    return this.blobs.count;
  }

  private blobIn({ header: { name, type } }: Entry): BlobName {
    const blob = type === 'file' && blobNamedBy(name);
    if (!blob) throw damaged(this.name, `${name} is not a blob`);
    return blob;
  }

  private async checkBlob(entry: Entry): Promise<void> {
    const { name, size = 0 } = entry.header;
    const pieces = verified(entry as AsyncIterable<Buffer>, this.blobIn(entry).sha256, size);
    try {
      await drain(pieces);
    } catch (cause) {
      throw cause instanceof BlobMismatch
        ? damaged(this.name, `${name} has another hash`)
        : this.explain(cause as Error);
    }
  }

  private async *entries(show: Show): AsyncGenerator<Entry> {
    const file = createReadStream(this.name, { highWaterMark: READ_BYTES });
    const archive = tar.extract();
    file.on('error', (error) => archive.destroy(error)).pipe(archive);
    try {
      for await (const entry of archive) {
        yield entry;
        show(file.bytesRead / this.size);
      }
    } catch (cause) {
      throw this.explain(cause as Error);
    } finally {
      file.destroy();
    }
  }

  private async contentOf(entry: Entry): Promise<Buffer> {
    const { name, size = 0 } = entry.header;
    if (size > MAX_PART_BYTES) throw damaged(this.name, `${name} is too large`);
    return buffer(entry).catch((cause: Error) => Promise.reject(this.explain(cause)));
  }

  private recognise({ format, version, log_format_version: logVersion }: Record<string, unknown>): void {
    if (format !== HEADER.format || !isSerial(version)) throw this.foreign();
    if (version > HEADER.version) {
      throw new Error(
        `${this.name} has backup version ${version}, and this build reads up to ${HEADER.version}. Upgrade Turnlog.`,
      );
    }
    if (!isSerial(logVersion)) throw damaged(this.name, 'its header names no log format');
    requireKnownFormat(logVersion, `The log in ${this.name}`);
    this.isRecognised = true;
  }

  /** Why the file could not be read as a tar. */
  private explain(cause: NodeJS.ErrnoException): Error {
    if (cause.syscall) return unreadable(this.name, cause);
    if (!this.isRecognised) return this.foreign();
    return cause.message === 'Unexpected end of data'
      ? this.cutOff()
      : damaged(this.name, 'the header of a tar entry cannot be read');
  }

  private foreign(): Error {
    return new Error(
      `${this.name} is not a Turnlog backup, which is an uncompressed tar that begins with ${HEADER_ENTRY}.`,
    );
  }

  private cutOff(): Error {
    return new Error(`${this.name} is cut off: it lacks its end.`);
  }
}

const unreadable = (path: string, cause: Error): Error =>
  new Error(`${path} cannot be read: ${cause.message}`, { cause });
