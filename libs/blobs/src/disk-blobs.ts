import { randomUUID } from 'node:crypto';
import { mkdir, open, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type BlobFacts, BlobStore, BlobsUnavailable, type OpenBlob, type BlobSpace } from './blob-store.js';

const IS_HASH = /^[\da-f]{64}$/;

function nullIfMissing(cause: NodeJS.ErrnoException): null {
  if (cause.code === 'ENOENT') return null;
  throw new BlobsUnavailable(cause);
}

async function syncFolder(path: string): Promise<void> {
  const folder = await open(path);
  await folder.sync().finally(() => folder.close());
}

/** A blob is the file `<session>/<kind>/<sha256>`. */
export class DiskBlobs extends BlobStore {
  constructor(private readonly root: string) {
    super();
  }

  async get(space: BlobSpace, sha256: string): Promise<OpenBlob | null> {
    const file = await open(join(this.folderOf(space), sha256)).catch(nullIfMissing);
    return file && { bytes: (await file.stat()).size, body: file.createReadStream() };
  }

  async describe(space: BlobSpace, sha256: string): Promise<BlobFacts | null> {
    const stats = await stat(join(this.folderOf(space), sha256)).catch(nullIfMissing);
    return stats && { sha256, bytes: stats.size, storedAt: stats.mtimeMs };
  }

  async *list(space: BlobSpace): AsyncGenerator<BlobFacts> {
    for (const name of (await readdir(this.folderOf(space)).catch(nullIfMissing)) ?? []) {
      const facts = IS_HASH.test(name) && (await this.describe(space, name));
      if (facts) yield facts;
    }
  }

  async remove(space: BlobSpace, sha256: string): Promise<void> {
    await rm(join(this.folderOf(space), sha256)).catch(nullIfMissing);
  }

  async close(): Promise<void> {}

  protected async write(
    space: BlobSpace,
    sha256: string,
    _: number,
    body: AsyncIterable<Uint8Array>,
  ): Promise<void> {
    const folder = this.folderOf(space);
    const firstMade = await mkdir(folder, { recursive: true, mode: 0o700 });
    for (let made = folder; firstMade && made.length >= firstMade.length; made = dirname(made))
      await syncFolder(dirname(made));

    const draft = join(folder, `${randomUUID()}.part`);
    try {
      await writeFile(draft, body, { mode: 0o600, flush: true });
      await rename(draft, join(folder, sha256));
    } catch (error) {
      await rm(draft, { force: true });
      throw error;
    }
    await syncFolder(folder);
  }

  private folderOf({ sessionId, kind }: BlobSpace): string {
    return join(this.root, sessionId, kind);
  }
}
