import { createHash } from 'node:crypto';
import { type BigIntStats, constants } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { MAX_BLOB_BYTES } from '@turnlog/sdk';
import { asFailure } from '../failures.js';
import { onDisk } from './disk-names.js';
import { isOmitted } from './manifest.js';
import { OpenFile } from './open-file.js';
import { isSmall } from './pacing.js';
import { fingerprintOf } from './scan-index.js';
import { unlessVanished } from './tree.js';
import type { Uploads } from './uploads.js';

export interface StoredFile {
  /** From before it was read. */
  readonly stats: BigIntStats;
  readonly blobs: string[];
}

interface Part {
  readonly start: number;
  readonly bytes: number;
}

const TRIES = 4;
/** Its place may have been taken by a link or a FIFO since the scan. */
const AS_IT_IS = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/** Uploads what the server lacks of a file. Null if no file is there any longer. */
export async function storeFile(
  base: string,
  path: string,
  uploads: Uploads,
  signal: AbortSignal,
): Promise<StoredFile | null> {
  for (let tries = 0; tries < TRIES; tries++) {
    const file = unlessVanished(() => new OpenFile(onDisk(base, path), AS_IT_IS));
    if (!file) return null;
    try {
      const stats = file.stats();
      if (!stats.isFile()) return null;
      const blobs = isOmitted(path, Number(stats.size))
        ? []
        : await storeContent(file, stats, uploads, signal);
      if (blobs) return { stats, blobs };
    } catch (error) {
      if (asFailure(error).code !== 'BLOB_MISMATCH') throw error;
    } finally {
      file.close();
    }
  }
  throw new Error(`${JSON.stringify(path)} kept changing while it was read.`);
}

/** Takes only the bytes that were there at first, so a log may grow meanwhile. Null if those bytes changed. */
async function storeContent(
  file: OpenFile,
  before: BigIntStats,
  uploads: Uploads,
  signal: AbortSignal,
): Promise<string[] | null> {
  const parts = partsOf(Number(before.size));
  const blobs = await hashesOf(file, parts, signal);
  if (!blobs) return null;
  const wasTouched = fingerprintOf(file.stats()) !== fingerprintOf(before);
  if (wasTouched && !isDeepStrictEqual(await hashesOf(file, parts, signal), blobs)) return null;
  if (isSmall(Number(before.size))) {
    // Hundreds of these wait for the server at once, so they wait in memory and not as open files.
    const { bytes } = parts[0]!;
    const pieces: Buffer[] = [];
    for await (const piece of file.read(0, bytes)) pieces.push(piece);
    file.close();
    await uploads.send(blobs[0]!, bytes, async function* () {
      yield* pieces;
    });
    return blobs;
  }
  for (const [at, part] of parts.entries()) {
    signal.throwIfAborted();
    await uploads.send(blobs[at]!, part.bytes, () => file.read(part.start, part.bytes));
  }
  return blobs;
}

function partsOf(size: number): Part[] {
  return Array.from({ length: Math.ceil(size / MAX_BLOB_BYTES) || 1 }, (_, at) => {
    const start = at * MAX_BLOB_BYTES;
    return { start, bytes: Math.min(MAX_BLOB_BYTES, size - start) };
  });
}

/** Null if the file has become shorter. */
async function hashesOf(
  file: OpenFile,
  parts: readonly Part[],
  signal: AbortSignal,
): Promise<string[] | null> {
  const hashes: string[] = [];
  for (const part of parts) {
    signal.throwIfAborted();
    const hash = createHash('sha256');
    let left = part.bytes;
    for await (const piece of file.read(part.start, part.bytes)) {
      hash.update(piece);
      left -= piece.length;
    }
    if (left > 0) return null;
    hashes.push(hash.digest('hex'));
  }
  return hashes;
}
