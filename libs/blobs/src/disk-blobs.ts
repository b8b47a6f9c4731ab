import { randomUUID } from 'node:crypto';
import {
  access,
  constants,
  type FileHandle,
  mkdir,
  open,
  readdir,
  rename,
  rm,
  stat,
  writeFile,
} from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { aFewAtOnce } from './a-few-at-once.js';
import {
  ABANDONED_AFTER_MS,
  type BlobFacts,
  type BlobSpace,
  BlobStore,
  type CheckedBlob,
  IS_HASH,
  type OpenBlob,
} from './blob-store.js';
import { throwUnavailable } from './errors.js';

const DRAFTS = '.drafts';
const DESCRIBED_AT_ONCE = 64;
const SWEEP_EVERY_MS = 3_600_000;

function nullIfMissing(cause: NodeJS.ErrnoException): null {
  return cause.code === 'ENOENT' ? null : throwUnavailable(cause);
}

async function syncFolder(path: string): Promise<void> {
  const folder = await open(path);
  await folder.sync().finally(() => folder.close());
}

async function makeDurably(folder: string): Promise<void> {
  const firstMade = await mkdir(folder, { recursive: true, mode: 0o700 });
  for (let made = folder; firstMade && made.length >= firstMade.length; made = dirname(made))
    await syncFolder(dirname(made));
}

/** All are written before any is synced, so that the first sync takes care of what the files share. */
async function writeDurably(drafts: readonly (CheckedBlob & { path: string })[]): Promise<void> {
  const files: FileHandle[] = [];
  try {
    await aFewAtOnce(drafts, async ({ path, body }) => {
      const file = await open(path, 'w', 0o600);
      files.push(file);
      await writeFile(file, body);
    });
    await aFewAtOnce(files, (file) => file.sync());
  } finally {
    await Promise.all(files.map((file) => file.close()));
  }
}

/** A blob is the file `<session>/<kind>/<sha256>`, and a file in `.drafts` until it is whole. */
export class DiskBlobs extends BlobStore {
  private making: Promise<unknown> = Promise.resolve();
  private sweptAt = 0;

  constructor(private readonly root: string) {
    super();
  }

  /** Creates the folder, and fails if it cannot be written to. */
  static async open(root: string): Promise<DiskBlobs> {
    const blobs = new DiskBlobs(root);
    await blobs.make(root);
    await access(root, constants.W_OK);
    await blobs.sweep();
    return blobs;
  }

  async get(space: BlobSpace, sha256: string): Promise<OpenBlob | null> {
    const file = await open(join(this.folderOf(space), sha256)).catch(nullIfMissing);
    if (!file) return null;
    const { size } = await file
      .stat()
      .catch((cause: unknown) => file.close().then(() => throwUnavailable(cause)));
    return { bytes: size, body: file.createReadStream() };
  }

  async describe(space: BlobSpace, sha256: string): Promise<BlobFacts | null> {
    const stats = await stat(join(this.folderOf(space), sha256)).catch(nullIfMissing);
    return stats && { sha256, bytes: stats.size, storedAt: stats.mtimeMs };
  }

  async *list(space: BlobSpace): AsyncGenerator<BlobFacts> {
    const names = (await readdir(this.folderOf(space)).catch(nullIfMissing)) ?? [];
    for (let at = 0; at < names.length; at += DESCRIBED_AT_ONCE) {
      const hashes = names.slice(at, at + DESCRIBED_AT_ONCE).filter((name) => IS_HASH.test(name));
      for (const facts of await Promise.all(hashes.map((sha256) => this.describe(space, sha256))))
        if (facts) yield facts;
    }
  }

  async *sessionIds(): AsyncGenerator<string> {
    for (const entry of (await readdir(this.root, { withFileTypes: true }).catch(nullIfMissing)) ?? [])
      if (!entry.isFile() && entry.name !== DRAFTS) yield entry.name;
  }

  async remove(space: BlobSpace, sha256: string): Promise<void> {
    await rm(join(this.folderOf(space), sha256)).catch(nullIfMissing);
  }

  async close(): Promise<void> {}

  protected async write(space: BlobSpace, blobs: readonly CheckedBlob[]): Promise<void> {
    const folder = this.folderOf(space);
    await this.make(folder);
    await mkdir(join(this.root, DRAFTS), { recursive: true, mode: 0o700 });
    if (Date.now() - this.sweptAt > SWEEP_EVERY_MS) await this.sweep();

    const drafts = blobs.map((blob) => ({ ...blob, path: join(this.root, DRAFTS, randomUUID()) }));
    try {
      await writeDurably(drafts);
      await aFewAtOnce(drafts, ({ path, sha256 }) => rename(path, join(folder, sha256)));
    } catch (error) {
      await aFewAtOnce(drafts, ({ path }) => rm(path, { force: true }));
      throw error;
    }
    await syncFolder(folder);
  }

  /** A stream would cost several times as much as the reading. */
  protected override async readSmall(
    space: BlobSpace,
    sha256: string,
    maxBytes: number,
  ): Promise<Buffer | null> {
    const file = await open(join(this.folderOf(space), sha256)).catch(nullIfMissing);
    if (!file) return null;
    const { buffer, bytesRead } = await file
      .read(Buffer.allocUnsafe(maxBytes + 1))
      .finally(() => file.close())
      .catch(throwUnavailable);
    return bytesRead > maxBytes ? null : buffer.subarray(0, bytesRead);
  }

  /** One at a time, or a write could find a folder that another has made and not yet synced. */
  private make(folder: string): Promise<void> {
    const made = this.making.then(() => makeDurably(folder));
    this.making = made.catch(() => {});
    return made;
  }

  /** Goes by age, since other nodes may be writing here. */
  private async sweep(): Promise<void> {
    this.sweptAt = Date.now();
    for (const name of (await readdir(join(this.root, DRAFTS)).catch(nullIfMissing)) ?? []) {
      const draft = join(this.root, DRAFTS, name);
      const stats = await stat(draft).catch(nullIfMissing);
      if (stats && stats.mtimeMs < this.sweptAt - ABANDONED_AFTER_MS) await rm(draft, { force: true });
    }
  }

  private folderOf({ sessionId, kind }: BlobSpace): string {
    return join(this.root, sessionId, kind);
  }
}
