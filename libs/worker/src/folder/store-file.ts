import { createHash } from 'node:crypto';
import { type BigIntStats, constants } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { MAX_BLOB_BYTES } from '@turnlog/sdk';
import { asFailure } from '../failures.js';
import { onDisk } from './disk-names.js';
import { isOmitted } from './manifest.js';
import { fingerprintOf } from './scan-index.js';
import { hasVanished } from './tree.js';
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
const PIECE_BYTES = 256 * 1024;
/** Its place may have been taken by a link or a FIFO since the scan. */
const AS_IT_IS = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/** Uploads what the server lacks of a file. Null if no file is there any longer. */
export async function storeFile(base: string, path: string, uploads: Uploads): Promise<StoredFile | null> {
  for (let tries = 0; tries < TRIES; tries++) {
    const file = await open(onDisk(base, path), AS_IT_IS).catch((error: unknown) =>
      hasVanished(error) ? null : Promise.reject(error),
    );
    if (!file) return null;
    try {
      const stats = await file.stat({ bigint: true });
      if (!stats.isFile()) return null;
      const blobs = isOmitted(path, Number(stats.size)) ? [] : await storeContent(file, stats, uploads);
      if (blobs) return { stats, blobs };
    } catch (error) {
      if (asFailure(error).code !== 'BLOB_MISMATCH') throw error;
    } finally {
      await file.close();
    }
  }
  throw new Error(`${JSON.stringify(path)} kept changing while it was read.`);
}

/** Takes only the bytes that were there at first, so a log may grow meanwhile. Null if those bytes changed. */
async function storeContent(
  file: FileHandle,
  before: BigIntStats,
  uploads: Uploads,
): Promise<string[] | null> {
  const parts = partsOf(Number(before.size));
  const blobs = await hashesOf(file, parts);
  if (!blobs) return null;
  const wasTouched = fingerprintOf(await file.stat({ bigint: true })) !== fingerprintOf(before);
  if (wasTouched && !isDeepStrictEqual(await hashesOf(file, parts), blobs)) return null;
  for (const [at, part] of parts.entries())
    await uploads.send(blobs[at]!, part.bytes, () => read(file, part));
  return blobs;
}

function partsOf(size: number): Part[] {
  return Array.from({ length: Math.ceil(size / MAX_BLOB_BYTES) || 1 }, (_, at) => {
    const start = at * MAX_BLOB_BYTES;
    return { start, bytes: Math.min(MAX_BLOB_BYTES, size - start) };
  });
}

/** Null if the file has become shorter. */
async function hashesOf(file: FileHandle, parts: readonly Part[]): Promise<string[] | null> {
  const hashes: string[] = [];
  for (const part of parts) {
    const hash = createHash('sha256');
    let left = part.bytes;
    for await (const piece of read(file, part)) {
      hash.update(piece);
      left -= piece.length;
    }
    if (left > 0) return null;
    hashes.push(hash.digest('hex'));
  }
  return hashes;
}

async function* read(file: FileHandle, { start, bytes }: Part): AsyncGenerator<Buffer> {
  for (let done = 0; done < bytes;) {
    const piece = Buffer.allocUnsafe(Math.min(PIECE_BYTES, bytes - done));
    const { bytesRead } = await file.read(piece, 0, piece.length, start + done);
    if (bytesRead === 0) return;
    done += bytesRead;
    yield piece.subarray(0, bytesRead);
  }
}
