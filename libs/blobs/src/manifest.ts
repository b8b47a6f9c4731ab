import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { IS_HASH } from './blob-store.js';

/** A file under `out/`. One that was too large to upload has no hash. */
export interface Output {
  readonly path: string;
  readonly bytes: number;
  readonly sha256: string | null;
  readonly omitted: boolean;
}

/** What the server needs of a manifest. The rest of it is for workers. */
export interface Manifest {
  readonly blobs: Set<string>;
  readonly outputs: Output[];
}

const MAX_MANIFEST_ENTRIES = 200_000;
const OUTPUTS_FOLDER = 'workspace/out/';

/** Its message goes on from the manifest's name. */
export class BadManifest extends Error {}

export async function readManifest(body: Readable): Promise<Manifest> {
  const manifest: Manifest = { blobs: new Set(), outputs: [] };
  let count = 0;
  try {
    for await (const line of createInterface({ input: body, crlfDelay: Infinity })) {
      if (++count > MAX_MANIFEST_ENTRIES)
        throw new BadManifest(`has more than ${MAX_MANIFEST_ENTRIES} entries.`);
      if (line && !addEntry(manifest, line)) throw new BadManifest(`has no valid entry in line ${count}.`);
    }
  } finally {
    body.destroy();
  }
  return manifest;
}

function addEntry({ blobs, outputs }: Manifest, line: string): boolean {
  const { type, path, bytes, blobs: parts } = parsed(line);
  if (typeof path !== 'string' || !isPlain(path)) return false;
  if (type !== 'file') return true;
  if (!Number.isSafeInteger(bytes) || (bytes as number) < 0 || !Array.isArray(parts)) return false;
  if (!parts.every((part) => typeof part === 'string' && IS_HASH.test(part))) return false;
  for (const part of parts as string[]) blobs.add(part);
  if (!path.startsWith(OUTPUTS_FOLDER)) return parts.length > 0;

  const [sha256 = null] = parts as string[];
  outputs.push({ path: path.slice(OUTPUTS_FOLDER.length), bytes: bytes as number, sha256, omitted: !sha256 });
  return parts.length <= 1;
}

function isPlain(path: string): boolean {
  return path.split('/').every((name) => !['', '.', '..'].includes(name));
}

function parsed(line: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(line)) as Record<string, unknown>;
  } catch {
    return {};
  }
}
