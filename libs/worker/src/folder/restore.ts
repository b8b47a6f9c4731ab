import { type BigIntStats, chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { ManifestEntry } from '@turnlog/sdk';
import type { AgentSession } from '../agent.js';
import { bytesOf, onDisk } from './disk-names.js';
import { downloadFile, withoutPacks } from './download.js';
import { type Entries, type FileEntry, TOP_FOLDERS } from './manifest.js';
import { inSlices, isSmall, transferEach } from './pacing.js';
import type { ScanIndex } from './scan-index.js';
import { type Found, modeOf, OWNER_ONLY, PERMISSIONS, removeTrees } from './tree.js';

/**
 * Makes the session's folders equal to a manifest, keeping the files that already are.
 * No link exists until all else is written, so nothing can be written through one.
 */
export async function restore(
  base: string,
  listed: Entries,
  index: ScanIndex,
  { files, signal }: Pick<AgentSession, 'files' | 'signal'>,
): Promise<void> {
  const tops = TOP_FOLDERS.map((path) => [path, { type: 'folder', path, mode: OWNER_ONLY }] as const);
  const entries: Entries = new Map([...tops, ...listed]);

  const kept = new Set<string>();
  await removeTrees(base, TOP_FOLDERS, (found) => {
    if (isAsListed(found, entries.get(found.path), index)) kept.add(found.path);
    return kept.has(found.path);
  });
  index.keepOnly(kept);

  const missing = [...entries.values()].filter(({ path }) => !kept.has(path));
  const folders = missing.filter((entry) => entry.type === 'folder');
  await inSlices(folders, ({ path }) => mkdirSync(onDisk(base, path), OWNER_ONLY), signal);

  const written = new Map<FileEntry, BigIntStats>();
  const stored = missing.filter((entry) => entry.type === 'file').filter(({ blobs }) => blobs.length > 0);
  const largeFiles = withoutPacks(files);
  const download = async (entry: FileEntry): Promise<void> => {
    written.set(entry, await downloadFile(isSmall(entry.bytes) ? files : largeFiles, base, entry));
  };
  await transferEach(stored, download, signal);

  const links = missing.filter((entry) => entry.type === 'link');
  await inSlices(links, ({ path, target }) => symlinkSync(bytesOf(target), onDisk(base, path)), signal);

  // Last, and from the inside out, since a folder's mode may forbid all of the above.
  const innermostFirst = [...entries.values()].filter((entry) => entry.type === 'folder').toReversed();
  await inSlices(
    innermostFirst,
    ({ path, mode }) => chmodSync(onDisk(base, path), mode & PERMISSIONS),
    signal,
  );

  await index.readClock();
  await inSlices(written, ([{ path, blobs }, stats]) => index.note(path, stats, blobs), signal);
}

function isAsListed({ path, stats }: Found, entry: ManifestEntry | undefined, index: ScanIndex): boolean {
  if (entry?.type === 'folder') return stats.isDirectory();
  return (
    entry?.type === 'file' &&
    stats.isFile() &&
    Number(stats.size) === entry.bytes &&
    modeOf(stats) === (entry.mode & PERMISSIONS) &&
    isDeepStrictEqual(index.blobsOf(path, stats), entry.blobs)
  );
}
