import { join } from 'node:path';
import { type BlobStore, DiskBlobs } from '@turnlog/blobs';
import type { StoreSettings } from './settings.js';

export async function openBlobs({ dataDir }: StoreSettings): Promise<BlobStore> {
  return new DiskBlobs(join(dataDir, 'blobs'));
}
