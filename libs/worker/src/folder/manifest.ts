import { createHash } from 'node:crypto';
import { posix, sep } from 'node:path';
import { MAX_BLOB_BYTES, MAX_MANIFEST_ENTRIES, type ManifestEntry } from '@turnlog/sdk';
import { bytesOf, nameOf } from './disk-names.js';
import { inSlices } from './pacing.js';

export type FileEntry = Extract<ManifestEntry, { type: 'file' }>;
/** By path, a folder before its content. */
export type Entries = Map<string, ManifestEntry>;

export const TOP_FOLDERS = ['workspace', 'home'];
const SHA256 = /^[\da-f]{64}$/;

/** An output that is too large is listed, but not stored. */
export const isOmitted = (path: string, bytes: number): boolean =>
  bytes > MAX_BLOB_BYTES && path.startsWith('workspace/out/');

export const blobsOf = (entries: Entries): string[] =>
  [...entries.values()].flatMap((entry) => (entry.type === 'file' ? entry.blobs : []));

export async function writeManifest(entries: Entries): Promise<{ sha256: string; content: Buffer }> {
  const hash = createHash('sha256');
  const lines: string[] = [];
  await inSlices(entries.values(), (entry) => {
    // Some readers of lines take these two for line ends.
    const line = `${JSON.stringify(entry).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029')}\n`;
    hash.update(line);
    lines.push(line);
  });
  const content = Buffer.from(lines.join(''));
  if (content.length > MAX_BLOB_BYTES) throw new Error(`The list of files is over ${MAX_BLOB_BYTES} bytes.`);
  return { sha256: hash.digest('hex'), content };
}

/** Every entry that it gives lies in a folder that came before it, and so inside the top folders. */
export async function readManifest(content: Buffer): Promise<Entries> {
  const entries: Entries = new Map();
  const lines = content.toString().split('\n', MAX_MANIFEST_ENTRIES + 2);
  await inSlices(lines.entries(), ([at, line]) => {
    if (at >= MAX_MANIFEST_ENTRIES && (line || at > MAX_MANIFEST_ENTRIES))
      throw new Error(`The manifest has more than ${MAX_MANIFEST_ENTRIES} entries.`);
    if (!line) return;
    const entry = entryIn(line);
    if (!entry) throw new Error(`Line ${at + 1} of the manifest is no valid entry.`);
    const fault = faultOfPlace(entry, entries);
    if (fault) throw new Error(`The manifest's path ${JSON.stringify(entry.path)} ${fault}.`);
    entries.set(entry.path, entry);
  });
  return entries;
}

function entryIn(line: string): ManifestEntry | undefined {
  try {
    const entry = JSON.parse(line) as ManifestEntry;
    return typeof entry.path === 'string' && hasItsFields(entry) ? entry : undefined;
  } catch {
    return undefined;
  }
}

const isCount = (value: number): boolean => Number.isSafeInteger(value) && value >= 0;

function hasItsFields(entry: ManifestEntry): boolean {
  if (entry.type === 'link') return typeof entry.target === 'string';
  if (entry.type === 'folder') return isCount(entry.mode);
  const { type, path, mode, bytes, blobs } = entry;
  return (
    type === 'file' &&
    isCount(mode) &&
    isCount(bytes) &&
    blobs.every((blob) => typeof blob === 'string' && SHA256.test(blob)) &&
    (blobs.length > 0 || isOmitted(path, bytes))
  );
}

function faultOfPlace({ type, path }: ManifestEntry, earlier: Entries): string | undefined {
  if (earlier.has(path)) return 'comes twice';
  if (TOP_FOLDERS.includes(path)) return type === 'folder' ? undefined : 'must be a folder';
  const [top = '', ...names] = path.split('/');
  if (!TOP_FOLDERS.includes(top) || !names.every(isPlainName))
    return 'is not a plain path in workspace or home';
  const parent = posix.dirname(path);
  return parent === top || earlier.get(parent)?.type === 'folder' ? undefined : 'is not in a listed folder';
}

/** One step down, and spelt in the one way that a scan would spell it. */
function isPlainName(name: string): boolean {
  if (['', '.', '..'].includes(name) || name.includes(sep) || name.includes('\0')) return false;
  return nameOf(Buffer.from(bytesOf(name))) === name;
}
