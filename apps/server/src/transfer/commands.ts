/** Commands for the server's host. They open the stores themselves, since no route serves credential hashes. */
import { resolve } from 'node:path';
import type { BlobStore } from '@turnlog/blobs';
import {
  type BlobPlace,
  blobPlaceOf,
  describeBlobs,
  openBlobs,
  openBlobsToRead,
} from '../start/open-blobs.js';
import { describeLog, openExistingLog } from '../start/open-log.js';
import { readNamedStores, type StoreSettings } from '../start/settings.js';
import { readBlobUrl, readLogUrl } from '../start/store-urls.js';
import { BackupFile } from './backup-file.js';
import { CutBlobs } from './cut-blobs.js';
import { fill, type Filled, type Totals } from './fill.js';
import { LogCut } from './log-cut.js';
import type { Progress } from './source.js';
import { writeBackup } from './write-backup.js';

/** The names hold no password. */
interface Route {
  readonly from: string;
  readonly to: string;
}

/** A mistyped URL must not become a folder, with a password in its name. One letter and a colon is a drive. */
const MEANT_AS_URL = /^[a-z][\w+.-]+:|:\/\/|\bpassword=/i;

const NAME_THE_BLOB_STORE = "Set the server's TURNLOG_BLOB_URL or TURNLOG_DATABASE_URL.";

export interface TransferOptions {
  readonly data?: string;
  readonly allowMissingBlobs?: boolean;
}

interface Gaps {
  /** The blobs that the log names and its blob store lacks. */
  readonly missingCount: number;
}

export function backUp(
  file: string,
  options: TransferOptions,
  progress: Progress,
): Promise<Route & Totals & Gaps> {
  return withCut(readNamedStores(options.data, process.env), options, async (cut) => {
    const totals = await writeBackup(file, cut, progress);
    return { from: cut.name, to: file, ...totals, missingCount: cut.blobs.missingCount };
  });
}

export async function restore(
  file: string,
  { data }: TransferOptions,
  progress: Progress,
): Promise<Route & Filled> {
  keepFilesPrivate();
  const stores = readNamedStores(data, process.env);
  const target = { ...stores, openBlobs: opener(blobPlaceOf(stores), NAME_THE_BLOB_STORE) };
  return {
    from: file,
    to: describeLog(target),
    ...(await fill(target, await BackupFile.open(file), progress)),
  };
}

export function copyLog(
  options: TransferOptions & { readonly to: string; readonly blobsTo?: string },
  progress: Progress,
): Promise<Route & Filled & Gaps & { hasGrown: boolean; blobStore: string | undefined }> {
  const { to, blobsTo } = options;
  const log = MEANT_AS_URL.test(to.trim())
    ? { dataDir: '', logUrl: readLogUrl('--to', to.trim()) }
    : { dataDir: resolve(to), logUrl: undefined };
  const source = readNamedStores(options.data, process.env);
  const url = readBlobUrl('--blobs-to', blobsTo?.trim());
  // Where a server with the same settings and the new log would look.
  const blobs = url ? { url, setting: '--blobs-to' } : blobPlaceOf({ ...source, ...log });
  const isShared = blobs !== undefined && blobs.url === blobPlaceOf(source)?.url;
  const target = isShared ? log : { ...log, openBlobs: opener(blobs, 'Name one with --blobs-to.') };

  return withCut(source, options, async (cut) => ({
    from: cut.name,
    to: describeLog(target),
    ...(await fill(target, cut, progress)),
    blobStore: blobs && describeBlobs(blobs),
    missingCount: cut.blobs.missingCount,
    hasGrown: await cut.hasGrown(),
  }));
}

function opener(place: BlobPlace | undefined, advice: string): () => Promise<BlobStore> {
  return async () => {
    if (place) return openBlobs(place);
    throw new Error(
      `The source has blobs, and a log on EventStoreDB needs another store for them. ${advice}`,
    );
  };
}

async function withCut<Result>(
  stores: StoreSettings,
  { allowMissingBlobs = false }: TransferOptions,
  work: (cut: LogCut) => Promise<Result>,
): Promise<Result> {
  keepFilesPrivate();
  const log = await openExistingLog(stores);
  const place = blobPlaceOf(stores);
  let store: BlobStore | undefined;
  try {
    store = place && (await openBlobsToRead(place));
    const lacking = place
      ? `${describeBlobs(place)} does not have it.`
      : `no store is named. ${NAME_THE_BLOB_STORE}`;
    const blobs = new CutBlobs(store, allowMissingBlobs, lacking);
    return await work(await LogCut.of(log, describeLog(stores), blobs));
  } finally {
    await log.close();
    await store?.close();
  }
}

function keepFilesPrivate(): void {
  process.umask(0o077);
}
