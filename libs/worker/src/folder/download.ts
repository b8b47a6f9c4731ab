import { createHash } from 'node:crypto';
import type { BigIntStats } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { MAX_BLOB_BYTES } from '@turnlog/sdk';
import pLimit from 'p-limit';
import type { SessionFiles } from '../agent.js';
import { onDisk } from './disk-names.js';
import { type Entries, type FileEntry, readManifest } from './manifest.js';
import { OpenFile } from './open-file.js';
import { PERMISSIONS } from './tree.js';

type Body = AsyncIterable<Uint8Array>;
type Downloads = Pick<SessionFiles, 'get'>;

export async function downloadManifest(files: Downloads, sha256: string): Promise<Entries> {
  const subject = 'the manifest';
  return readManifest(
    await files.get(sha256, (body) => buffer(verified(body, sha256, MAX_BLOB_BYTES, subject))),
  );
}

/**
 * For blobs that are too large for a pack. Those asked for at one moment would first be looked for in one,
 * so each is asked for once the one before has begun. Their bodies still come side by side.
 */
export function withoutPacks(files: Downloads): Downloads {
  const inTurn = pLimit(1);
  return {
    async get(sha256, consume) {
      const letNextAsk = await new Promise<() => void>(
        (myTurn) => void inTurn(() => new Promise<void>((endTurn) => myTurn(endTurn))),
      );
      return files
        .get(sha256, (body) => {
          letNextAsk();
          return consume(body);
        })
        .finally(letNextAsk);
    },
  };
}

/** Fails if anything is at the path, so it never writes through a link, nor over a name in another case. */
export async function downloadFile(files: Downloads, base: string, entry: FileEntry): Promise<BigIntStats> {
  const subject = JSON.stringify(entry.path);
  let file: OpenFile | undefined;
  // Not before its content comes, since hundreds of small files wait for theirs at once.
  const opened = (): OpenFile => (file ??= new OpenFile(onDisk(base, entry.path), 'wx'));
  try {
    let size = 0;
    for (const sha256 of entry.blobs)
      size = await files.get(sha256, (body) =>
        opened().write(size, verified(body, sha256, entry.bytes - size, subject)),
      );
    if (size < entry.bytes) throw new Error(`The blobs of ${subject} are shorter than the manifest says.`);
    opened().chmod(entry.mode & PERMISSIONS);
    return opened().stats();
  } finally {
    file?.close();
  }
}

async function* verified(body: Body, sha256: string, maxBytes: number, subject: string): Body {
  const hash = createHash('sha256');
  let bytes = 0;
  for await (const piece of body) {
    if ((bytes += piece.length) > maxBytes) throw new Error(`Blob ${sha256} is too long for ${subject}.`);
    hash.update(piece);
    yield piece;
  }
  if (hash.digest('hex') !== sha256)
    throw new Error(`Blob ${sha256} of ${subject} is damaged: its content has another hash.`);
}
