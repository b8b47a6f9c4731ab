import { readlinkSync } from 'node:fs';
import { MAX_MANIFEST_ENTRIES } from '@turnlog/sdk';
import { nameOf, onDisk } from './disk-names.js';
import { type Entries, type FileEntry, TOP_FOLDERS } from './manifest.js';
import { inSlices, transferEach } from './pacing.js';
import type { ScanIndex } from './scan-index.js';
import { type StoredFile, storeFile } from './store-file.js';
import { type Found, modeOf, unlessVanished, walk } from './tree.js';
import type { Uploads } from './uploads.js';

export interface SnapshotContext {
  readonly base: string;
  readonly index: ScanIndex;
  readonly uploads: Uploads;
}

const CACHES = ['home/.cache', 'home/.npm'];
const MAX_SCANS = 3;

/** Lists a session's folders, and uploads the content that the server lacks. */
export async function takeSnapshot(context: SnapshotContext, signal: AbortSignal): Promise<Entries> {
  const { base, index, uploads } = context;
  for (let scans = 1; ; scans++) {
    await index.readClock();
    const { entries, unread } = await scan(context, signal);
    const listed = entries.size;
    const store = async ({ path }: FileEntry): Promise<void> => {
      const stored = await storeFile(base, path, uploads, signal);
      if (!stored) return void entries.delete(path);
      entries.set(path, fileEntry(path, stored));
      index.note(path, stored.stats, stored.blobs);
    };
    await transferEach(unread, store, signal);
    // A file that vanished may have moved to where the scan had already been.
    if (entries.size < listed && scans < MAX_SCANS) continue;
    index.keepOnly(entries);
    return entries;
  }
}

async function scan(
  { base, index, uploads }: SnapshotContext,
  signal: AbortSignal,
): Promise<{ entries: Entries; unread: FileEntry[] }> {
  const entries: Entries = new Map();
  const unread: FileEntry[] = [];
  const list = ({ path, stats }: Found): void => {
    if (stats.isDirectory()) entries.set(path, { type: 'folder', path, mode: modeOf(stats) });
    else if (TOP_FOLDERS.includes(path)) throw new Error(`The session's ${path} is no longer a folder.`);
    else if (stats.isSymbolicLink()) {
      const target = unlessVanished(() => readlinkSync(onDisk(base, path), 'buffer'));
      if (target) entries.set(path, { type: 'link', path, target: nameOf(target) });
    } else if (stats.isFile()) {
      const blobs = index.blobsOf(path, stats);
      const entry = fileEntry(path, { stats, blobs: blobs ?? [] });
      if (!blobs?.every((blob) => uploads.has(blob))) unread.push(entry);
      entries.set(path, entry);
    }
    if (entries.size > MAX_MANIFEST_ENTRIES)
      throw new Error(`The session has more than ${MAX_MANIFEST_ENTRIES} files, folders and links.`);
  };
  await inSlices(walk(base, TOP_FOLDERS, CACHES), list, signal);
  return { entries, unread };
}

function fileEntry(path: string, { stats, blobs }: StoredFile): FileEntry {
  return { type: 'file', path, mode: modeOf(stats), bytes: Number(stats.size), blobs };
}
