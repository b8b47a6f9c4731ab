import { mkdtemp, readdir, rm, utimes, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DiskBlobs } from '@turnlog/blobs';
import { blobStoreContract } from './blob-store-contract.js';

describe('blobs on disk', () => {
  let folder: string;
  let blobs: DiskBlobs;

  beforeAll(async () => {
    folder = await mkdtemp(join(tmpdir(), 'turnlog-blobs-'));
    blobs = await DiskBlobs.open(join(folder, 'blobs'));
  });
  afterAll(() => rm(folder, { recursive: true }));

  blobStoreContract({
    blobs: () => blobs,
    async broken() {
      await writeFile(join(folder, 'file'), '');
      return new DiskBlobs(join(folder, 'file'));
    },
  });

  it("clears what a crash left, but not another node's upload", async () => {
    const drafts = join(folder, 'blobs', '.drafts');
    for (const name of ['old', 'new']) await writeFile(join(drafts, name), 'half');
    await utimes(join(drafts, 'old'), 0, 0);
    await DiskBlobs.open(join(folder, 'blobs'));
    expect(await readdir(drafts)).toEqual(['new']);
  });
});
