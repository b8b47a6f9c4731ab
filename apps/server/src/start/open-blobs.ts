import { join, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import {
  type BlobStore,
  createBlobTables,
  DiskBlobs,
  hasBlobTables,
  parseS3Url,
  PostgresBlobs,
  S3Blobs,
} from '@turnlog/blobs';
import { createPool, describeDatabase, exclusively } from '@turnlog/log';
import type pg from 'pg';
import type { StoreSettings } from './settings.js';
import { blamingSetting } from './start-error.js';
import { isPostgres } from './store-urls.js';

export interface BlobPlace {
  readonly url: string;
  /** What named it, for messages. */
  readonly setting: string;
}

/** Nodes that share a log share their blobs. Undefined if the log is on EventStoreDB and no other store is named. */
export function blobPlaceOf({ blobUrl, logUrl, databaseUrl, dataDir }: StoreSettings): BlobPlace | undefined {
  if (blobUrl) return { url: blobUrl, setting: 'TURNLOG_BLOB_URL' };
  if (!logUrl) return { url: pathToFileURL(join(dataDir, 'blobs')).href, setting: 'The data folder' };
  if (isPostgres(logUrl)) return { url: logUrl, setting: 'TURNLOG_LOG_URL' };
  return databaseUrl ? { url: databaseUrl, setting: 'TURNLOG_DATABASE_URL' } : undefined;
}

const isS3 = (url: string): boolean => url.startsWith('s3:');
const folderOf = (url: string): string => resolve(fileURLToPath(url));

/** Names a blob store for a message, without any password. */
export function describeBlobs({ url }: BlobPlace): string {
  if (isPostgres(url)) return describeDatabase(url);
  return isS3(url) ? url.split('?')[0]! : folderOf(url);
}

function poolFor(url: string): pg.Pool {
  // Refuses a URL so malformed that the driver's own error could show a part of the password.
  describeDatabase(url);
  return createPool(url, 'turnlog blobs', 4);
}

export function openBlobs({ url, setting }: BlobPlace): Promise<BlobStore> {
  return blamingSetting(setting, async () => {
    if (!isPostgres(url)) return isS3(url) ? S3Blobs.open(parseS3Url(url)) : DiskBlobs.open(folderOf(url));
    const pool = poolFor(url);
    await exclusively(pool, 'turnlog.setup', createBlobTables);
    return new PostgresBlobs(pool);
  });
}

/** Creates nothing. Undefined for a database that has never held blobs. */
export function openBlobsToRead({ url, setting }: BlobPlace): Promise<BlobStore | undefined> {
  return blamingSetting(setting, async () => {
    if (!isPostgres(url)) return isS3(url) ? S3Blobs.open(parseS3Url(url)) : new DiskBlobs(folderOf(url));
    const pool = poolFor(url);
    if (await hasBlobTables(pool)) return new PostgresBlobs(pool);
    await pool.end();
    return undefined;
  });
}
